"""What operations and questions return: typed fields, and the words in which a terminal or a notebook shows them."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from html import escape
from typing import Any

from techpulse_curation.errors import printable
from techpulse_curation.publish.tables import cell_text


@dataclass(frozen=True, kw_only=True)
class Result:
    warnings: list[str] = field(default_factory=list)
    advice: list[str] = field(default_factory=list)
    """What to do next."""

    def __init_subclass__(cls) -> None:
        cls.__repr__ = Result.__repr__  # type: ignore[method-assign]  # Or `dataclass` would write its own.

    def lines(self) -> Iterable[str]:
        return ()

    def earlier(self) -> Sequence["Result"]:
        """Its parts that were told while it was still under way."""
        return ()

    def __repr__(self) -> str:
        return "\n".join(printable(line) for each in (*self.earlier(), self) for line in each.lines()).rstrip()

    def _repr_html_(self) -> str:
        return f"<pre>{escape(repr(self))}</pre>"


def table_lines(rows: Sequence[dict[str, Any]]) -> Iterator[str]:
    """Words go to the left of their column, and figures to the right."""
    if not rows:
        return
    columns = [[name, *(cell_text(row[name]) for row in rows)] for name in rows[0]]
    padded = [
        [(cell.ljust if isinstance(first, str) else cell.rjust)(max(map(len, cells))) for cell in cells]
        for cells, first in zip(columns, rows[0].values(), strict=True)
    ]
    yield from (f"  {'  '.join(cells)}".rstrip() for cells in zip(*padded, strict=True))


def listing(heading: str, items: Sequence[str], most: int | None = 20) -> Iterator[str]:
    yield f"{heading}: {len(items):,}" if items else f"{heading}: none"
    yield from (f"  {item}" for item in items[:most])
    if most and len(items) > most:
        yield f"  and {len(items) - most:,} more"
