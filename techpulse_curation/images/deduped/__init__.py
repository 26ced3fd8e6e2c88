"""Finds copies by their thumbnails, and verifies each on its pixels."""
