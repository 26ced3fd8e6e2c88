"""Reads a crawl's files into shards of payloads."""
