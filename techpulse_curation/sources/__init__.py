"""Finds the files that inputs stand for: on disk, in S3, on the web, or in a public archive."""
