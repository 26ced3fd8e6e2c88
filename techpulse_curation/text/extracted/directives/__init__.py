"""Markdown and reStructuredText, without what only their site generator reads."""
