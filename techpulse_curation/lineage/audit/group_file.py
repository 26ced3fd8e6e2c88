"""Reads a file of groups: YAML, or a table that a spreadsheet saved."""

import csv
import io
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from difflib import get_close_matches
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple
from unicodedata import normalize

import webencodings
import yaml

from techpulse_curation.errors import UserError, suggestion
from techpulse_curation.hosts import parse_host
from techpulse_curation.lineage.audit.groups import HOST, LANGUAGE, LONGEST_TERM, GroupDefinition
from techpulse_curation.places import expanded
from techpulse_curation.text.language_codes import parse_language

MAX_BYTES = 2**20
MOST_ENTRIES = 50_000
YOURS = "yours"
"""The kind of a group that is under no heading."""

_OF_TEXT = ("terms", "exact_case", "before_people", "except")
_KEYS = (*_OF_TEXT, "hosts", "languages", "column", "values")
_OF_A_ROW = ("group", "kind")
_DELIMITERS = ",;\t|"
_LOADER = getattr(yaml, "CBaseLoader", yaml.BaseLoader)  # All is text, or Norwegian's code would be false.


class _Entry(NamedTuple):
    line: int
    kind: str
    name: str
    key: str
    value: str


class _Mistake(Exception):
    """It is told with the file's name in front."""

    def __init__(self, line: int, message: str) -> None:
        super().__init__(f"line {line}: {message}")


@cache
def shipped_groups() -> tuple[GroupDefinition, ...]:
    return read_groups(str(Path(__file__).with_name("groups.yaml")))


def shipped_beside(own: Iterable[GroupDefinition]) -> tuple[GroupDefinition, ...]:
    """A user's group takes the place of one of the same kind and name."""
    taken = {(each.kind, each.name) for each in own}
    return tuple(each for each in shipped_groups() if (each.kind, each.name) not in taken)


def read_groups(location: str) -> tuple[GroupDefinition, ...]:
    path = expanded(location)
    if not path.is_file():
        raise UserError(f"the file of groups {location} {'is a folder' if path.is_dir() else 'does not exist'}")
    if path.stat().st_size > MAX_BYTES:
        raise UserError(f"{path} is too large for a file of groups: the limit is {MAX_BYTES:,} bytes")
    try:
        text = webencodings.decode(path.read_bytes(), "utf-8", errors="strict")[0].rstrip("\x1a")
    except UnicodeDecodeError as error:
        raise UserError(f"{path} has an invalid byte at offset {error.start}; save it as UTF-8 YAML or CSV") from None
    read = _table_entries if path.suffix.lower() in (".csv", ".tsv") else _yaml_entries
    by_group = defaultdict(list)
    try:
        for count, entry in enumerate(read(normalize("NFC", text))):
            if count == MOST_ENTRIES:
                raise _Mistake(entry.line, f"a file may list {MOST_ENTRIES:,} terms and values")
            by_group[entry.kind.lower(), entry.name.lower()].append(entry)
        if not by_group:
            raise UserError(f"{path} names no group")
        return tuple(map(_group, by_group.values()))
    except _Mistake as fault:
        raise UserError(f"{path}, {fault}") from None


def _group(entries: list[_Entry]) -> GroupDefinition:
    line, kind, name, *_ = entries[0]
    found = {key: tuple(dict.fromkeys(_value(each) for each in entries if each.key == key)) for key in _KEYS}
    terms: dict[str, Any] = {key: found[key] for key in _OF_TEXT[:-1]}
    columns = [*found["column"], *[HOST] * bool(found["hosts"]), *[LANGUAGE] * bool(found["languages"])]
    if any(terms.values()) + len(columns) != 1:
        raise _Mistake(line, f"the group {name} needs just one of these: terms, hosts, languages or a column")
    if found["except"] if columns else found["values"]:
        raise _Mistake(line, f"in the group {name}, except goes with terms, and values with a column")
    if not columns:
        return GroupDefinition(kind=kind, name=name, exceptions=found["except"], **terms)
    if values := found["values"] + found["hosts"] + found["languages"]:
        return GroupDefinition(kind=kind, name=name, column=columns[0], values=values)
    return GroupDefinition(kind=name, column=columns[0])


def _value(entry: _Entry) -> str:
    if max(map(len, (entry.kind, entry.name, entry.value))) > LONGEST_TERM:
        raise _Mistake(entry.line, f"a name, term or value may have {LONGEST_TERM} characters")
    if entry.key in _OF_TEXT and not re.search(r"[^\s‐‑-]", entry.value):
        raise _Mistake(entry.line, f"the term {entry.value!r} has no word")
    try:
        return {"hosts": parse_host, "languages": parse_language}.get(entry.key, str)(entry.value)
    except ValueError as error:
        raise _Mistake(entry.line, str(error).removesuffix(", or [] to keep all")) from None


def _key(typed: str, known: tuple[str, ...] = _KEYS) -> str | None:
    """In the singular or the plural, and however its words are joined."""
    spelt = re.sub(r"[\s_-]+", "_", typed.strip().lower()).removesuffix("s")
    return next((each for each in known if each.removesuffix("s") == spelt), None)


def _listed(cell: str) -> list[str]:
    return [" ".join(each.split()) for each in re.split(r"[,;\r\n]", cell) if each.strip()]


def _yaml_entries(text: str) -> Iterator[_Entry]:
    try:
        root = yaml.compose(text, _LOADER)
    except yaml.MarkedYAMLError as error:
        raise _Mistake(
            error.problem_mark.line + 1 if error.problem_mark else 1, f"not valid YAML: {error.problem}"
        ) from None
    except (yaml.YAMLError, RecursionError):
        raise _Mistake(1, "not valid YAML; a table needs a name that ends in .csv") from None
    for name, node in _pairs(root) if root else ():
        is_heading = isinstance(node, yaml.MappingNode) and not any(_key(key) for key, _ in _pairs(node))
        for each in _pairs(node) if is_heading else [(name, node)]:
            yield from _group_entries(name if is_heading else YOURS, *each)


def _pairs(node: yaml.Node) -> list[tuple[str, yaml.Node]]:
    line = node.start_mark.line + 1
    if not (isinstance(node, yaml.MappingNode) and node.value):
        raise _Mistake(line, "write each group as in `nurses: [nurse, nurses]`; a table needs a name that ends in .csv")
    pairs = {}
    for key, value in node.value:
        if not (isinstance(key, yaml.ScalarNode) and key.value.strip()):
            raise _Mistake(key.start_mark.line + 1, "a name must be a plain text")
        if key.value.strip() in pairs:
            raise _Mistake(key.start_mark.line + 1, f"{key.value} is given twice")
        pairs[key.value.strip()] = value
    return list(pairs.items())


def _group_entries(kind: str, name: str, node: yaml.Node) -> Iterator[_Entry]:
    for typed, listed in _pairs(node) if isinstance(node, yaml.MappingNode) else [("terms", node)]:
        line = listed.start_mark.line + 1
        if (key := _key(typed)) is None:
            raise _Mistake(line, f"the group {name} has an unknown key {typed}; {suggestion(typed, _KEYS)}")
        items = listed.value if isinstance(listed, yaml.SequenceNode) else [listed]
        if not all(isinstance(each, yaml.ScalarNode) for each in items):
            raise _Mistake(line, f"the {key} of {name} must be a list of plain texts")
        values = _listed(listed.value) if items == [listed] else [each.value.strip() for each in items]
        if not any(values):
            raise _Mistake(line, f"the group {name} lists no {key}")
        yield from (_Entry(line, kind, name, key, each) for each in values if each)


def _table_entries(text: str) -> Iterator[_Entry]:
    lines = list(io.StringIO(text, newline=None))
    above, delimiter, header = _header(lines)
    rows = csv.reader(lines[above:], delimiter=delimiter, skipinitialspace=True, strict=True)
    try:
        for row in rows:
            line = above + rows.line_num
            if not "".join(row).strip() or _columns(row) == header:
                continue
            cells = [(key, cell.strip()) for key, cell in zip(header, row, strict=False) if key]
            name, kind = (" ".join(dict(cells).get(key, "").split()) for key in _OF_A_ROW)
            listed = [(key, each) for key, cell in cells if key in _KEYS for each in _listed(cell)]
            if "".join(row[len(header) :]).strip():
                raise _Mistake(line, "the row has more cells than the header; put quotation marks around a list")
            if not (name and listed):
                raise _Mistake(line, "each row needs a group, and a term, host, language or column")
            yield from (_Entry(line, kind or YOURS, name, *each) for each in listed)
    except csv.Error as error:
        raise _Mistake(above + rows.line_num, f"not a valid table: {error}") from None


def _header(lines: list[str]) -> tuple[int, str, list[str | None]]:
    """A title may stand above it. A column of another name, as for notes, is passed over unless it looks mistyped."""
    for number, line in enumerate(lines, 1):
        delimiter = max(_DELIMITERS, key=line.count)
        cells = [each.strip().strip('"') for each in line.split(delimiter)]
        if "group" in (header := _columns(cells)) and not {*header}.isdisjoint(_KEYS):
            for cell in (cell for cell, key in zip(cells, header, strict=True) if key is None):
                if meant := get_close_matches(cell.lower(), (*_OF_A_ROW, *_KEYS), 1, 0.75):
                    raise _Mistake(number, f"there is a column {cell}; did you mean {meant[0]}?")
            return number, delimiter, header
    raise _Mistake(1, "the table needs a header with the columns group, and term, host, language or column")


def _columns(cells: list[str]) -> list[str | None]:
    return [_key(each, (*_OF_A_ROW, *_KEYS)) for each in cells]
