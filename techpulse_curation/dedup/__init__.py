"""Finds exact, near and semantic duplicates, within a crawl and against the earlier ones."""
