"""The two kinds of picture. The child process needs them, and must not load the schema's imports."""

PHOTO, GRAPHIC = "photo", "graphic"
