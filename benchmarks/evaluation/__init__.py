"""Whether `techpulse evaluate` can be trusted, and what it says of our recipe."""
