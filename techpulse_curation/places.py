"""Where things are by default, and places to write to as users type them."""

import re
from os import PathLike
from pathlib import Path

from techpulse_curation.errors import UserError

STORE_VARIABLE = "TECHPULSE_STORE"
DEFAULT_STORE = "techpulse-store"
DEFAULT_LABELS = "labels.jsonl"
BROWSER_VARIABLE = "TECHPULSE_BROWSER_URL"
BROWSER_PORT = 3001

_MISTYPED_URI = re.compile(r"\s+\w+://|[A-Za-z][\w+.-]+:[/\\](?!/)|(?i:s3|gs|gcs|az|abfs|hf|file|https?)(?::(?!//)|//)")


def refuse_mistyped(location: str, what: str) -> None:
    """Any of these is a valid name for a local folder, and so would be written without a word."""
    if not location.strip():
        raise UserError(f"{what} is empty; write . for the working folder")
    if _MISTYPED_URI.match(location):
        start = re.split("[:/]", location.strip())[0]
        raise UserError(f"{what} begins like a URI; write {start}://…, or ./{start}… for a local path")


def expanded(location: str | PathLike[str]) -> Path:
    """With a home folder in place of `~` or `~NAME`."""
    try:
        return Path(location).expanduser()
    except RuntimeError:
        raise UserError(f"{location} begins with an unknown user's home; write ./{location} for a local path") from None


def local_file(out: Path) -> Path:
    if ":/" in out.as_posix() and not out.drive:
        raise UserError("--out takes a local file")
    return expanded(out)
