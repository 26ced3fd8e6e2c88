"""Fetches many small files from many hosts, politely, and without trusting their addresses or their servers."""
