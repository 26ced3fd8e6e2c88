"""Whatever came from a crawl passes through here before it is shown, searched or downloaded."""

import re
from dataclasses import dataclass
from typing import Any
from urllib.parse import unquote

import pyarrow as pa
import pyarrow.compute as pc

from techpulse_curation.lineage.redacted import INVISIBLE, redacted, redacted_url
from techpulse_curation.store import Row
from techpulse_curation.store.buffers import Texts, one_array
from techpulse_curation.text.redaction.batches import redact_all
from techpulse_curation.text.redaction.documents import redacted_object, redacted_values

_LONGEST_FIELD = 2000
_ADDRESSES = ("url", "canonical_url", "source_id", "file")
_WORDS = ("title", "date", "position", "detail")


@dataclass(frozen=True)
class Redaction:
    on: bool = True

    def texts(self, texts: Texts) -> pa.Array:
        if not self.on:
            return one_array(texts)
        return redact_all(pc.replace_substring_regex(texts, INVISIBLE, ""), isolated=False)[0]

    def words(self, text: str | None, length: int = _LONGEST_FIELD) -> str:
        return redacted(text, length) if self.on else (text or "")[:length]

    def address(self, url: str | None, length: int = _LONGEST_FIELD) -> str:
        """As it was spelt, if there is nothing to hide in it."""
        url = url or ""
        return shown if self.on and (shown := redacted_url(url, length)) != unquote(url) else url[:length]

    def values(self, name: str, values: Texts) -> pa.Array:
        """Of a column with few different ones, whose name may be what gives them away."""
        if not self.on:
            return one_array(values)
        distinct = one_array(values).dictionary_encode()
        return redacted_values(name, pc.replace_substring_regex(distinct.dictionary, INVISIBLE, "").to_pylist()).take(
            distinct.indices
        )

    def carried(self, columns: str | None) -> str | None:
        return redacted_object(re.sub(INVISIBLE, "", columns)) if self.on and columns else columns

    def fields(self, row: Row) -> Row:
        """The addresses and short texts of a ledger row or a document, but not its signals."""
        shown: dict[str, Any] = {name: self.address(row[name]) for name in _ADDRESSES if row.get(name)}
        return row | shown | {name: self.words(row[name]) for name in _WORDS if row.get(name)}

    def rows(self, rows: list[Row]) -> list[Row]:
        """Of a ledger."""
        rows = [self.fields(row) | {"signals": dict(row["signals"])} for row in rows]
        for name in {name for row in rows for name, value in row["signals"].items() if isinstance(value, str)}:
            having = [row["signals"] for row in rows if isinstance(row["signals"].get(name), str)]
            shown = self.values(name, pa.array([signals[name] for signals in having]))
            for signals, value in zip(having, shown.to_pylist(), strict=True):
                signals[name] = value
        return rows
