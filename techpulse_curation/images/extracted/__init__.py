"""Decodes each picture once, and measures all that later assets need."""
