"""Mixes exported crawls into a shuffled, split and tokenized release."""
