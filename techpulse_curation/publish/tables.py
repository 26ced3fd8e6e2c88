"""Rows as a table for people to read."""

from collections.abc import Mapping

from techpulse_curation.store import Row, Tally

_ESCAPES = str.maketrans({"|": "\\|", "<": "&lt;"})


def markdown_table(rows: list[Row]) -> str:
    if not rows:
        return ""
    lines = [list(rows[0]), ["---"] * len(rows[0]), *(map(cell_text, row.values()) for row in rows)]
    return "\n".join(f"| {' | '.join(cell.translate(_ESCAPES) for cell in cells)} |" for cells in lines)


def cell_text(value: str | float | None) -> str:
    if isinstance(value, float):
        return f"{value:.1%}"
    return f"{value:,}" if isinstance(value, int) else value or "-"


def percent(share: float) -> str:
    """Never rounds a few documents away."""
    if 0 < share < 0.001:
        return "<0.1%"
    if 0.999 < share < 1:
        return ">99.9%"
    return f"{share:.0%}" if share in (0, 1) else f"{share:.1%}"


def source_funnel(by_asset: Mapping[str, Mapping[str, Tally]]) -> list[Row]:
    """For each named source, how many records came in, and how many of them each asset kept."""
    first = next(iter(by_asset.values()), {})
    return [
        {"source": name, "in": tally.documents_in}
        | {asset: tallies.get(name, Tally()).documents_out for asset, tallies in by_asset.items()}
        for name, tally in first.items()
    ]
