"""Gives each picture its caption."""
