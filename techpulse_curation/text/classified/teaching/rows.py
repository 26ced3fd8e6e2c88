"""The user's own files of labels or examples. They stay where they are: the store holds none of their text."""

from collections.abc import Sequence
from functools import lru_cache

import pyarrow as pa

from techpulse_curation.errors import UserError
from techpulse_curation.store.screen import TakedownScreen
from techpulse_curation.store.tombstones import Tombstone
from techpulse_curation.text.contents import fingerprints
from techpulse_curation.text.raw.columns import NAME_A_COLUMN
from techpulse_curation.text.raw.table_rows import TableRow, size_and_checksum, table_rows

MOST_ROWS = 50_000
MOST_BYTES = 2**29


def read_rows(locations: tuple[str, ...]) -> list[TableRow]:
    if not locations:
        return []
    size, checksum = size_and_checksum(locations)
    if size > MOST_BYTES:
        raise UserError(f"{locations[0]} is too large for labels or examples: the limit is {MOST_BYTES:,} bytes in all")
    return _read(locations, checksum)


@lru_cache(maxsize=2)
def _read(locations: tuple[str, ...], _checksum: str) -> list[TableRow]:
    """One run asks for its version many times."""
    try:
        rows = list(table_rows(locations, {"raw.limit": MOST_ROWS + 1}))
    except UserError as error:  # The crawl's own keys for reading do not apply to these files.
        raise UserError(
            str(error).replace(NAME_A_COLUMN, "labels and examples need a column text, so add it or rename")
        ) from error
    if len(rows) > MOST_ROWS:
        raise UserError(f"{locations[0]} has too many rows for labels or examples: the limit is {MOST_ROWS:,} in all")
    return rows


def split_by_takedowns(rows: list[TableRow], tombstones: Sequence[Tombstone]) -> tuple[list[TableRow], list[TableRow]]:
    """The rows that may teach, and those of documents that have been forgotten."""
    if not (rows and tombstones):
        return rows, []
    columns = {
        "id": [row.id or "" for row in rows],
        "source_id": [None if (own := row.columns.get("source_id")) is None else str(own) for row in rows],
        "url": [row.url for row in rows],
        "canonical_url": [None] * len(rows),
        "text": [row.text for row in rows],
    }
    documents = pa.table(columns, pa.schema((name, pa.string()) for name in columns))
    caught = list(zip(rows, TakedownScreen(tombstones).catches(documents, fingerprints), strict=True))
    return [row for row, by in caught if not by], [row for row, by in caught if by]


def as_documents(texts: Sequence[str]) -> pa.Table:
    """With their languages, where those are clear."""
    from techpulse_curation.text.extracted.language import identify, language_model

    languages = [identify(text, language_model(None)).language for text in texts]
    return pa.table({"text": pa.array(texts, pa.string()), "language": pa.array(languages, pa.string())})
