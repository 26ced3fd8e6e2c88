"""Reads lists of hosts as they are published: a host on each line, a hosts file, or an ad blocker's `||host^`."""

import csv
import hashlib
import io
import json
import re
from collections.abc import Iterator
from contextlib import contextmanager, suppress

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from techpulse_curation.errors import UserError, first_line
from techpulse_curation.hosts import parse_host

_BLOCK_CHARACTERS, _LONGEST_LINE = 2**22, 2**16
_COMMENT = re.compile(r"#(?<=\s#)[^\n]*")
_OTHER_COMMENTS = ("!", ";", "//", "[adblock")
# What stands around nearly every host of a long list. It is cut from a block at once, which leaves few lines to parse.
_USUAL = [
    *((f"\n{start}", "\n") for start in ("0.0.0.0 ", "0.0.0.0\t", "127.0.0.1 ", "127.0.0.1\t", "||", "*.")),
    ("^\n", "\n"),
]
# And around most others. These patterns are RE2's, and take a whole block at once too.
_BEFORE = r"^(?:[\d.:]+[ \t]+|\d+[,;]|(?:address|local|server)=/|https?://|\.)"
_AFTER = r"(?:\.|/(?:0\.0\.0\.0|127\.0\.0\.1|::)?|[,;][a-z_-]*)$"
_HOST = r"[a-z0-9_-]+(?:\.[a-z0-9_-]+)*\.[a-z][a-z0-9-]*"
_PLAIN = rf"^{_HOST}(?: {_HOST})*$"
_SINK = re.compile(r"(?:[\d.]+\.\d+|[\da-f]*:[\da-f:]*(?:%\w+)?)\s+(?=\S)")
_WRAPPED = re.compile(r"(?:address|local|server)=/([^/]+)/.*|(.+)\^\$(?:important|all|document)")
_HIDES_ELEMENTS = re.compile(r"#[@?$%]{0,2}#")
_THIS_MACHINE = re.compile(r"localhost(\.localdomain)?|local|broadcasthost|ip6-\w+|0\.0\.0\.0")


def host_list_digest(location: str) -> str:
    with _opened(location) as stream:
        return hashlib.file_digest(stream, "sha256").hexdigest()[:20]


def read_host_list(location: str) -> Iterator[pa.Array]:
    """Its hosts, a few megabytes at a time. Raises if it has none.

    They are spelt as by `host_of`, but keep a `www.`, since a list with www.blogspot.com does not mean every blog.
    """
    before, has_hosts = 0, False
    for block in _blocks(location):
        lines, is_plain = _unwrapped(_bare_lines(block))
        first_plain, others = pc.index(is_plain, True).as_py(), []
        rows = np.flatnonzero(pc.and_not(pc.not_equal(lines, ""), is_plain))
        for row, line in zip(rows.tolist(), lines.take(rows).to_pylist(), strict=True):
            try:
                others += _hosts_on(line)
            except ValueError:
                is_title = not (has_hosts or others or 0 <= first_plain < row or re.search(r"\w\.[^\W\d]", line))
                if not is_title:
                    raise UserError(
                        f"line {before + row + 1} of {location} does not name a whole host, such as example.com; "
                        "a comment begins with #"
                    ) from None
        if hosts := pa.concat_arrays(
            [pc.split_pattern(lines.filter(is_plain), " ").flatten(), pa.array(others, pa.string())]
        ):
            has_hosts = True
            yield hosts
        before += len(lines)
    if not has_hosts:
        raise UserError(f"{location} lists no hosts")


def _bare_lines(block: str) -> pa.Array:
    block = _COMMENT.sub("", f"\n{block.lower()}\n")
    for around, replacement in _USUAL:
        block = block.replace(around, replacement)
    return pc.utf8_trim_whitespace(pc.split_pattern(pa.array([block[1:-1]]), "\n").flatten())


def _unwrapped(lines: pa.Array) -> tuple[pa.Array, pa.Array]:
    """The lines, as nothing but hosts where that is easy, and which of them are so."""
    is_plain = pc.match_substring_regex(lines, _PLAIN)
    if pc.all(is_plain).as_py():
        return lines, is_plain
    rest = pc.if_else(is_plain, "", lines)
    rest = pc.replace_substring_regex(pc.replace_substring_regex(rest, _BEFORE, "", max_replacements=1), _AFTER, "")
    became_plain = pc.and_not(pc.match_substring_regex(rest, _PLAIN), pc.starts_with(rest, "localhost"))
    return pc.if_else(became_plain, rest, lines), pc.or_(is_plain, became_plain)


def _hosts_on(line: str) -> list[str]:
    """Several hosts, or one host among other columns, such as its rank or its category."""
    if line.startswith(_OTHER_COMMENTS):
        return []
    if _HIDES_ELEMENTS.search(line):
        raise ValueError(line)
    line = line.partition("#")[0]
    if sink := _SINK.match(line):
        line = line[sink.end() :]
    if wrapped := _WRAPPED.fullmatch(line):
        line = wrapped[1] or wrapped[2]
    is_table = bool(re.search(r"[,;\t]", line))
    cells = next(csv.reader([re.sub(r"[;\t]", ",", line)])) if is_table else line.split()
    names = [name for cell in cells if (name := cell.strip("\"' \x1a")) and not _THIS_MACHINE.fullmatch(name)]
    hosts = []
    for name in (name for name in names if "." in name or ":" in name or len(cells) == 1):
        with suppress(ValueError):
            hosts.append("www." * bool(re.match(r"(\w+://)?www\.", name)) + parse_host(name))
    if len(hosts) != len(names) and not (is_table and len(hosts) == 1):
        raise ValueError(line)
    return hosts


def _blocks(location: str) -> Iterator[str]:
    """Whole lines, without the last one's end."""
    with _opened(location) as stream:
        encoding = json.detect_encoding(stream.read(4))
        stream.seek(0)
        text = io.TextIOWrapper(stream, encoding, "replace")
        while block := text.read(_BLOCK_CHARACTERS):
            if len(rest := text.readline(_LONGEST_LINE)) == _LONGEST_LINE:
                raise UserError(f"{location} has a line of over {_LONGEST_LINE:,} characters; put a host on each line")
            yield (block + rest).removesuffix("\n")


@contextmanager
def _opened(location: str) -> Iterator[io.BufferedReader]:
    from fsspec.core import url_to_fs

    try:
        filesystem, path = url_to_fs(location)
        with filesystem.open(path, "rb", compression="infer") as stream:
            yield stream
    except FileNotFoundError:
        raise UserError(f"the list of hosts {location} does not exist") from None
    except (OSError, ValueError, EOFError, ImportError, csv.Error) as error:
        raise UserError(f"cannot read the list of hosts {location}: {first_line(error)}") from error
