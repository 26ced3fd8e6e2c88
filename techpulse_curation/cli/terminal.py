"""Data goes to stdout; progress and warnings go to stderr."""

import json
import sys
from typing import Any


def printable(text: str) -> str:
    """Escapes control characters, with which a crawled URL could take over the terminal."""
    return "".join(each if each.isprintable() else each.encode("unicode_escape").decode() for each in text)


def show(*lines: str) -> None:
    for line in lines:
        print(printable(line))


def show_json(value: Any) -> None:
    print(json.dumps(value, indent=2))


def note(message: str) -> None:
    print(printable(message), file=sys.stderr)


def warn(message: str) -> None:
    note(f"warning: {message}")
