"""The text pipeline. `pipeline.py` lists it, and each asset has a folder or a file."""
