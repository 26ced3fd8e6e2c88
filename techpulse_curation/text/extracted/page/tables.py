"""Writes a table of data as rows of equal length, whatever its cells span."""

import re
from collections.abc import Callable, Iterator
from itertools import groupby, pairwise
from typing import NamedTuple

from techpulse_curation.text.extracted.page import traits as t
from techpulse_curation.text.extracted.page.outline import Outline

MAX_ALIGNED_COLUMNS = 100
"""Spans and padding end here, so that a few bytes of markup cannot stand for a vast table."""
MAX_REPEATED_CHARACTERS = 80
"""A cell is written in each row that it spans, so that the row can be read alone, unless it is longer."""
MAX_REPEATS = 100

_FORMULA = re.compile(r"\$(?:[^$\\]|\\.)++\$")


class TableCell(NamedTuple):
    row: int
    group: int
    """Its <thead> or <tbody>, at whose end a span stops."""
    text: str
    columns: int
    rows: int
    is_header: bool


def table_text(outline: Outline, block: int, spell: Callable[[str], str], *, with_rule: bool) -> str:
    """`spell` turns the marks in a cell's text into characters."""
    caption, cells = _cells(outline, block, spell)
    grid = [(row, is_header) for row, is_header in _grid(cells) if any(row)]
    width = min(max((len(row) for row, _ in grid), default=0), MAX_ALIGNED_COLUMNS)
    # A column of pictures, or one that only a span reaches, says nothing.
    used = [column for column in range(width) if any(column < len(row) and row[column] for row, _ in grid)]
    rows = [[row[column] if column < len(row) else "" for column in used] + row[width:] for row, _ in grid]
    if with_rule and len(rows) > 1 and grid[0][1]:
        rows.insert(1, ["---"] * len(rows[0]))
    return "\n\n".join(filter(None, (caption, "\n".join(f"| {' | '.join(row)} |" for row in rows))))


def _cells(outline: Outline, block: int, spell: Callable[[str], str]) -> tuple[str, list[TableCell]]:
    nodes, written = outline.nodes, outline.blocks[block]
    table = outline.boxes["node"][written["box"]]
    inside = nodes[table : nodes["end"][table]]
    cells = inside[(inside["traits"] & t.CELL != 0) & (inside["written"] >= 0)]
    bounds = [int(written["start"]), *cells["written"].clip(max=written["stop"]).tolist(), int(written["stop"])]
    caption, *texts = (spell(outline.text[start:stop].decode()).strip() for start, stop in pairwise(bounds))
    is_header = ((cells["traits"] | cells["within"]) & t.HEADER_CELL != 0) | (cells["size"] == 0)
    rows, groups = (inside["traits"] & t.ROW != 0).cumsum()[cells["parent"] - table], nodes["parent"][cells["parent"]]
    escaped = list(map(_escaped, texts, (cells["holds"] & t.TEX).tolist()))
    columns = (
        rows.tolist(),
        groups.tolist(),
        escaped,
        cells["number"].tolist(),
        cells["rows"].tolist(),
        is_header.tolist(),
    )
    return caption, list(map(TableCell, *columns))


def _escaped(text: str, has_formula: bool) -> str:
    """In TeX, a bar after a backslash is a double one, so a formula's bars are spelt out."""
    if has_formula and "|" in text:
        text = _FORMULA.sub(lambda tex: tex[0].replace("\\|", "\\Vert{}").replace("|", "\\vert{}"), text)
    return text.replace("|", "\\|")


def _grid(cells: list[TableCell]) -> Iterator[tuple[list[str], bool]]:
    """Each row, and whether it is all headers."""
    for _, group in groupby(cells, lambda cell: cell.group):
        spans: dict[int, tuple[str, int]] = {}  # By column: the text, and the row at which it is over.
        for number, members in groupby(group, lambda cell: cell.row):
            spans = {column: span for column, span in spans.items() if span[1] > number}
            row: list[str] = []
            own = list(members)
            for cell in own:
                while len(row) in spans:
                    row.append(spans[len(row)][0])
                texts = [cell.text, *[""] * (min(cell.columns, MAX_ALIGNED_COLUMNS - len(row)) - 1)]
                if cell.rows not in (-1, 1) and len(row) < MAX_ALIGNED_COLUMNS:
                    end = number + (cell.rows or cells[-1].row)  # 0 means all the rest.
                    is_few = min(end, cells[-1].row) - number <= MAX_REPEATS
                    repeated = (text * (is_few and len(text) <= MAX_REPEATED_CHARACTERS) for text in texts)
                    spans |= {column: (text, end) for column, text in enumerate(repeated, len(row))}
                row += texts
            row += (spans.get(column, ("",))[0] for column in range(len(row), max(spans, default=-1) + 1))
            yield row, all(cell.is_header for cell in own)
