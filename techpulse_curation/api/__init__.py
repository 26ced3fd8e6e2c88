"""The library: `Store`, which does all that the commands do."""
