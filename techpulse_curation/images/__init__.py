"""The pipeline for pictures. Only the code that handles pixels imports Pillow, which is in the `images` extra."""
