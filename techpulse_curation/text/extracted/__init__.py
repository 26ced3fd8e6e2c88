"""Turns payloads into clean text in the wanted languages."""
