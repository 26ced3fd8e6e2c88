"""Judges pictures by their measurements, their hosts and what models say of them."""
