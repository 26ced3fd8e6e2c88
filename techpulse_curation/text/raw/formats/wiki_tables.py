"""Lays a wiki's table out as Markdown, with each value under its own heading."""

from collections.abc import Sequence
from typing import NamedTuple

# Spans may make a table so many times as large. Past that they are ignored, so that its size stays linear.
_MAX_GROWTH = 20
_MAX_REPEATED_CHARACTERS = 200


class WikiCell(NamedTuple):
    text: str
    rows: int = 1
    columns: int = 1


def markdown_table(rows: Sequence[Sequence[WikiCell]]) -> str:
    """A value is repeated in each row that it spans, and stands in the first of its columns."""
    room = _MAX_GROWTH * sum(map(len, rows))
    grid = _spread(rows, room) or [[cell.text for cell in row] for row in rows]
    grid = [row for row in grid if any(row)]
    width = max(map(len, grid), default=0)
    if width < 2:  # It only frames its text.
        return "\n".join(row[0] for row in grid)
    if width * len(grid) <= room:
        grid = [row + [""] * (width - len(row)) for row in grid]
        # Such as a column of pictures or notes.
        filled = [any(column) for column in zip(*grid, strict=True)]
        grid = [[text for text, keep in zip(row, filled, strict=True) if keep] for row in grid]
    grid.insert(1, ["---"] * len(grid[0]))
    return "\n".join("| " + " | ".join(text.replace("|", "\\|") for text in row) + " |" for row in grid)


def _spread(rows: Sequence[Sequence[WikiCell]], room: int) -> list[list[str]] | None:
    """None if the cells would take more places than there is room for."""
    places: list[dict[int, str]] = [{} for _ in rows]
    for number, row in enumerate(rows):
        column = 0
        for cell in row:
            while column in places[number]:
                column += 1
            covered = places[number : number + cell.rows]
            if (room := room - len(covered) * cell.columns) < 0:
                return None
            for each in covered:
                each.update(dict.fromkeys(range(column, column + cell.columns), ""))
                if each is covered[0] or len(cell.text) <= _MAX_REPEATED_CHARACTERS:
                    each[column] = cell.text
    widths = [max(row, default=-1) + 1 for row in places]
    if sum(widths) - sum(map(len, places)) > room:
        return None
    return [[row.get(column, "") for column in range(width)] for row, width in zip(places, widths, strict=True)]
