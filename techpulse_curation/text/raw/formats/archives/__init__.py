"""Zip and tar."""
