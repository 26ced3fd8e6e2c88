"""`techpulse train`: fits the built-in model's heads."""
