"""Reads a list of targets: one on each line, or one column of a table that a spreadsheet saved."""

import csv
import re
from pathlib import Path

import webencodings

from techpulse_curation.errors import UserError

MAX_BYTES = 2**24

_COLUMNS = ("target", "url", "uri", "link", "address", "host", "domain", "id", "source id")
_DELIMITERS = ",;\t|"
_MOST_LINES_ABOVE = 30
_COMMENT = re.compile(r"(?<!\S)#")
_CANDIDATE = re.compile(r"([0-9a-f]{24})\s")  # A line that `--containing` printed.


def read_targets(path: Path) -> list[str]:
    if path.stat().st_size > MAX_BYTES:
        raise UserError(f"{path} is too large for a list of targets: the limit is {MAX_BYTES:,} bytes")
    try:
        text, _ = webencodings.decode(path.read_bytes(), "utf-8", errors="strict")
    except UnicodeDecodeError as error:
        raise UserError(f"{path} has an invalid byte at offset {error.start}; save it as UTF-8") from None
    lines = re.split(r"\r\n?|\n", text.rstrip("\x1a"))
    try:
        column = _column(path, lines)
    except csv.Error as error:
        raise UserError(f"{path} is not a valid table: {error}") from None
    if not (targets := _without_header(path, lines) if column is None else column):
        raise UserError(f"{path} names no target")
    return targets


def _without_header(path: Path, lines: list[str]) -> list[str]:
    """Further cells would pass for the rest of a URL, which would then match nothing."""
    targets = _one_on_each_line(lines)
    urls = [each for each in targets if "/" in each]
    is_table = any(all(delimiter in each for each in targets) for delimiter in _DELIMITERS)
    if crowded := next((each for each in urls if is_table or len(each.split()) > 1), None):
        raise UserError(
            f"{path} may have more than a target in the line {crowded[:80]!r}; "
            "put a header above it that names the columns, such as `url,name`, or `url` alone if it is all one address"
        )
    return targets


def _one_on_each_line(lines: list[str]) -> list[str]:
    """A URL may hold a comma, so only the separators of empty cells go."""
    entries = (_COMMENT.split(line, 1)[0].strip().strip(_DELIMITERS).strip() for line in lines)
    return [found[1] if (found := _CANDIDATE.match(each)) else each for each in entries if each]


def _column(path: Path, lines: list[str]) -> list[str] | None:
    """The likeliest column under the first line that names one. None if there is no such line."""
    for number, line in enumerate(lines[:_MOST_LINES_ABOVE]):
        delimiter = max(_DELIMITERS, key=line.count)
        header = next(csv.reader([line], delimiter=delimiter, skipinitialspace=True), [])
        names = [re.sub(r"[\s_-]+", " ", name.strip().lower()).removesuffix("s") for name in header]
        place = next((names.index(each) for name in _COLUMNS if (each := name.removesuffix("s")) in names), None)
        if place is None:
            continue
        if lost := next((each for each in lines[:number] if "://" in each and not each.startswith("#")), None):
            raise UserError(f"{path} has {lost[:80]} above its header on line {number + 1}")
        if len(header) == 1:
            return [each for each in _one_on_each_line(lines[number + 1 :]) if each != line.strip()]
        rows = csv.reader(
            (f"{each}\n" for each in lines[number + 1 :]), delimiter=delimiter, skipinitialspace=True, strict=True
        )
        targets = []
        for row in (row for row in rows if any(map(str.strip, row)) and row != header):
            if any(map(str.strip, row[len(header) :])) or not "".join(row[place : place + 1]).strip():
                raise UserError(
                    f"{path}, line {number + 1 + rows.line_num}: the row has no {header[place]}, or too many cells"
                )
            targets.append(row[place])
        return targets
    return None
