"""The weights that ship in the package. They are plain arrays, so loading them runs no code."""

import hashlib
from functools import cache
from pathlib import Path

WEIGHTS = Path(__file__).parent / "weights"


@cache
def revision_of(*files: Path) -> str:
    """A hash of files that do not change while the program runs."""
    return hashlib.sha256(b"".join(file.read_bytes() for file in files)).hexdigest()[:12]
