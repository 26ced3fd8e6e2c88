"""Measures the pipeline for pictures."""
