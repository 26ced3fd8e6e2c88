"""Whether curation helped: one small language model, trained on each asset and scored on a target text."""
