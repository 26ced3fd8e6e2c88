"""Repeated passages: runs of words that an earlier document holds, and keeps."""
