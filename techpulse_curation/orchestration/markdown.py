"""Dagster renders descriptions as Markdown, and a message may quote the name of a delivered file."""

import re

_LINK_OR_TAG = re.compile(r"[\[<@]|://|www\.", re.IGNORECASE)


def inert(message: str) -> str:
    """As it is, unless Markdown could make a link or an image of it. Escaping would leave a bare address a link."""
    line = " ".join(message.split())
    return f"~~~\n{line.lstrip('~')}\n~~~" if _LINK_OR_TAG.search(line) else line
