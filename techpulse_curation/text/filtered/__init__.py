"""Measures each text, and drops those that break a rule."""
