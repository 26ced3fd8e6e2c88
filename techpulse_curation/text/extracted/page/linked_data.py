"""What a page says about itself in JSON-LD."""

import json
import re
from collections.abc import Iterable, Iterator
from typing import Any

_DATE = re.compile(r'"datePublished"\s*:\s*"([^"]{8,60})"')
_HOLDERS = ("@graph", "mainEntity", "mainEntityOfPage")
_MAX_DEPTH, _MOST_VALUES = 6, 30
_DECODER = json.JSONDecoder(strict=False)  # Many sites leave line breaks unescaped.


class LinkedData:
    def __init__(self, scripts: Iterable[str]) -> None:
        self._scripts = list(scripts)
        self._things = [thing for script in self._scripts for thing in _things(_parsed(script))]
        self.types = {kind for thing in self._things for kind in _listed(thing.get("@type")) if isinstance(kind, str)}

    def dates(self) -> Iterator[str]:
        """Also of a script that is not valid JSON."""
        return (stated[1] for script in self._scripts if (stated := _DATE.search(script)))

    def values(self, key: str, *fields: str) -> list[str]:
        """Of the first thing that has any. Each is a text, a thing with one of `fields`, or a reference to one."""
        for thing in self._things:
            if key in thing and (
                found := [text for each in _listed(thing[key])[:_MOST_VALUES] if (text := self._text(each, fields))]
            ):
                return found
        return []

    def body(self) -> str:
        """The text of an article, or of a thread's first post."""
        found = self.values("articleBody") or ("DiscussionForumPosting" in self.types and self.values("text"))
        return found[0] if found else ""

    def _text(self, value: Any, fields: tuple[str, ...]) -> str | None:
        if isinstance(value, dict):
            named = [value, *(thing for thing in self._things[:100] if thing.get("@id", 0) == value.get("@id"))]
            value = next((each[field] for field in fields for each in named if field in each), None)
        # JSON can spell half of a UTF-16 pair, which UTF-8 cannot.
        return value.strip().encode(errors="replace").decode() if isinstance(value, str) else None


def _parsed(script: str) -> Any:
    """A script may be wrapped in a comment, or end with a semicolon."""
    try:
        return _DECODER.raw_decode(
            script[script.index("{") if "CDATA[" in script[:40] or "<!--" in script[:40] else 0 :].lstrip()
        )[0]
    except (ValueError, RecursionError):
        return None


def _things(value: Any, depth: int = 0) -> Iterator[dict[str, Any]]:
    """Those that the page is about, and not the ones that it only lists."""
    for thing in _listed(value) if depth < _MAX_DEPTH else ():
        if isinstance(thing, dict):
            yield thing
            for holder in _HOLDERS:
                if holder in thing:
                    yield from _things(thing[holder], depth + 1)


def _listed(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [value]
