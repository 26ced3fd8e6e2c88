"""A pod for each asset."""
