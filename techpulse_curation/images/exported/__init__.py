"""Writes the pictures as a dataset."""
