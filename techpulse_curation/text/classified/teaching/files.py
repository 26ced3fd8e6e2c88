"""The user's own files of labels or examples. They stay where they are: the store holds none of their text."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache

import pyarrow as pa

from techpulse_curation.errors import UserError
from techpulse_curation.store.screen import TakedownScreen
from techpulse_curation.text.contents import fingerprints
from techpulse_curation.text.raw.table_rows import TableRow, size_and_checksum, table_rows

MOST_ROWS = 50_000
MOST_BYTES = 2**29

# The crawl's own keys for reading do not apply to these files.
_OTHER_ADVICE = {
    r"set raw\.text_column or raw\.html_column to": "it needs a column text, so add it or rename",
    r"set raw\.encoding.*": 'save it as UTF-8, which Excel calls "CSV UTF-8"',
}


@dataclass(frozen=True, eq=False)
class TeachingFiles:
    """The same object for as long as the files and the takedowns stay as they are, since one run asks many times."""

    key: str
    rows: list[TableRow]
    forgotten: list[TableRow]
    """These teach nothing."""

    @property
    def forgotten_places(self) -> list[str]:
        return [f"{row.place} ({self.key})" for row in self.forgotten]


def read_files(key: str, locations: tuple[str, ...], screen: TakedownScreen) -> TeachingFiles:
    """`key` is what names them, for messages."""
    if not locations:
        return TeachingFiles(key, [], [])
    try:
        size, checksum = size_and_checksum(locations)
        if size > MOST_BYTES:
            raise UserError(f"the files are too large: the limit is {MOST_BYTES:,} bytes in all")
        return _screened(key, locations, checksum, screen)
    except UserError as error:
        message = str(error)
        for pattern, advice in _OTHER_ADVICE.items():
            message = re.sub(pattern, advice, message)
        raise type(error)(f"{key}: {message}") from error


@lru_cache(maxsize=2)
def _screened(key: str, locations: tuple[str, ...], _checksum: str, screen: TakedownScreen) -> TeachingFiles:
    rows = list(table_rows(locations, {"raw.limit": MOST_ROWS + 1}))
    if len(rows) > MOST_ROWS:
        raise UserError(f"there are too many rows: the limit is {MOST_ROWS:,} in all")
    if not (rows and screen.tombstones):
        return TeachingFiles(key, rows, [])
    columns = {
        "id": [row.id or "" for row in rows],
        "source_id": [None if (own := row.columns.get("source_id")) is None else str(own) for row in rows],
        "url": [row.url for row in rows],
        "canonical_url": [None] * len(rows),
        "text": [row.text for row in rows],
    }
    documents = pa.table(columns, pa.schema((name, pa.string()) for name in columns))
    caught = list(zip(rows, screen.catches(documents, fingerprints), strict=True))
    return TeachingFiles(key, [row for row, by in caught if not by], [row for row, by in caught if by])


def as_documents(texts: Sequence[str]) -> pa.Table:
    """With their languages, where those are clear."""
    from techpulse_curation.text.extracted.language import identify, language_model

    languages = [identify(text, language_model(None)).language for text in texts]
    return pa.table({"text": pa.array(texts, pa.string()), "language": pa.array(languages, pa.string())})
