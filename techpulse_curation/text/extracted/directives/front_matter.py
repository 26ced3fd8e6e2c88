"""The fields at the top of a file, and the title and date among them."""

import re
import tomllib
from collections.abc import Mapping
from contextlib import suppress
from typing import Any

import yaml

from techpulse_curation.times import AmbiguousDate, iso_date

MAX_CHARACTERS = 2**16

_FENCED = re.compile(
    r"\ufeff?\s*+(?P<mark>---|\+\+\+)[ \t]*+\r?\n(?P<fields>(?:.*+\n)*?)(?:(?P=mark)|\.\.\.)[ \t]*+(?:\r?\n|\Z)"
)
# Pelican, MultiMarkdown and the PEPs begin as an e-mail does.
_HEADER = re.compile(r"\ufeff?(?P<fields>(?:[A-Za-z][\w-]*+:(?: .*+|\r?)\n(?:[ \t]++\S.*+\n)*+){2,}+)\r?\n")
_FIELD = re.compile(r"""^([A-Za-z_][\w-]*+)[ \t]*+[:=](?!\S) *+["']?(.*)""", re.M)
_OTHER_LINE = re.compile(r"\s*+$|[\s#\[\]-]")
_BLANK_LINES = re.compile(r"(?:[ \t]*+\r?\n)*+")
# A series of YAML documents also begins with `---`, and its keys are others.
_USUAL = frozenset({"title", "date", "layout", "slug", "permalink", "sidebar_position", "sidebar_label"})
_DATES = ("date", "published", "pubdate", "publishdate", "publishedat", "datepublished", "created", "createdat")
_PATHS = ("path", "permalink", "url", "slug")
_DAY_IN_PATH = re.compile(r"(?:^|/)((?:19|20)\d\d[-/]\d\d[-/]\d\d)(?:[-/_.]|$)")


def split(text: str, *, is_named: bool) -> tuple[dict[str, Any], str]:
    """The fields, and the text after them. A text that no name calls markup must have one of the usual fields."""
    fields = None
    if found := _FENCED.match(text, 0, MAX_CHARACTERS):
        fields = _parsed(found["fields"], is_toml=found["mark"] == "+++")
        if not is_named and not _USUAL.intersection(fields or ()):
            fields = None
    elif is_named and (found := _HEADER.match(text, 0, MAX_CHARACTERS)):
        fields = _by_line(found["fields"])
        fields = fields if "title" in map(str.lower, fields or ()) else None
    if not found or fields is None:
        return {}, text
    body = text[found.end() :]
    return {re.sub("[-_]", "", key.lower()): each for key, each in fields.items()}, _BLANK_LINES.sub("", body, count=1)


def title(fields: Mapping[str, Any]) -> str:
    words = value.split() if isinstance(value := fields.get("title"), str) else ()
    # YAML reads the two escapes that JSON writes for an emoji as two halves.
    return " ".join(words).encode("utf-16", "surrogatepass").decode("utf-16", "replace")


def date(fields: Mapping[str, Any], name: str | None) -> str | None:
    """A post that states none may have it in its address or its file's name, as in `2024-01-31-launch.md`."""
    paths = (each for each in (*map(fields.get, _PATHS), name) if isinstance(each, str))
    in_paths = (found[1] for path in paths if (found := _DAY_IN_PATH.search(path)))
    for stated in (*map(fields.get, _DATES), *in_paths):
        with suppress(AmbiguousDate):
            if not isinstance(stated, list | dict) and (written := iso_date(stated)):
                return written
    return None


def _parsed(block: str, *, is_toml: bool) -> dict[str, Any] | None:
    """None for what is no front matter, such as a paragraph between two rules."""
    if not block.strip():
        return {}
    try:
        # The base loader builds nothing but strings, so the title `1.10` stays as it is.
        fields = tomllib.loads(block) if is_toml else yaml.load(block, yaml.BaseLoader)
    except (ValueError, RecursionError, yaml.YAMLError):
        return _by_line(block)
    is_mapping = isinstance(fields, dict) and any(" " not in key for key in fields)
    return fields if is_mapping else None


def _by_line(block: str) -> dict[str, Any] | None:
    """Also for fields that their parser refuses, as it does `title: Rust: a review`."""
    if not all(_FIELD.match(line) or _OTHER_LINE.match(line) for line in block.splitlines()):
        return None
    return {key: value.strip().rstrip("\"'") for key, value in reversed(_FIELD.findall(block))} or None
