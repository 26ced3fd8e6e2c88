"""Seeded fuzzing of the parsers and patterns that see crawled text."""
