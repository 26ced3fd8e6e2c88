"""Reads pictures, and joins them to their captions and to the pages that show them."""
