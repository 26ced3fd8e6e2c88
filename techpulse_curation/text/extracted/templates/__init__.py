"""Finds and removes the text that recurs across many different pages of one host."""
