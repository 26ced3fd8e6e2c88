"""Models that several media use: their files, their weights, and endpoints."""
