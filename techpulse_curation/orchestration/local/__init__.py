"""Dagster on this machine: a run in this process, the store's own instance, and the UI."""
