"""The beginnings of documents, fit to be passed around."""

import html
import re
from collections.abc import Collection
from dataclasses import dataclass

import pyarrow as pa
import pyarrow.compute as pc

from techpulse_curation.engine.lookup import find_places
from techpulse_curation.lineage.redacted import redacted
from techpulse_curation.store.manifest import Manifest
from techpulse_curation.store.storage import Storage

CHARACTERS = 700

# A page that `extracted` dropped is stored only as HTML. It may be one that stalls a parser, so RE2 strips its markup.
_PAGE_CHARACTERS = 300_000
_UNSEEN = "|".join(rf"<{tag}\b.*?(?:</{tag}>|$)" for tag in ("script", "style", "svg", "nav", "title", "noscript"))
_STRIPPING = (
    (f"{_UNSEEN}|<!--.*?(?:-->|$)", " "),
    (r"</?(?:a|b|i|u|em|strong|span|code|wbr)\b[^>]*>", ""),  # These may stand inside an address.
    ("<[^>]*>?", " "),
    (r"\s+", " "),
)


@dataclass(frozen=True)
class Excerpt:
    title: str
    text: str


def excerpts(store: Storage, manifest: Manifest, ids: Collection[str]) -> dict[str, Excerpt]:
    columns = ["id", "title", "text", *(["html"] if manifest.origin.asset == "raw" else [])]
    found = {}
    for shard in sorted({shard for shard, _ in find_places(store, manifest, "id", ids)}):
        documents = store.read_table(manifest.shards[shard].documents, columns)
        for row in documents.filter(pc.is_in(documents["id"], pa.array(list(ids)))).to_pylist():
            text = redacted(row["text"] or _visible_text(row.get("html") or ""), CHARACTERS)
            found[row["id"]] = Excerpt(redacted(row["title"]), re.sub(r"\n\s*\n", "\n", text).strip())
    return found


def _visible_text(page: str) -> str:
    text = pa.scalar(page[:_PAGE_CHARACTERS])
    for pattern, replacement in _STRIPPING:
        text = pc.replace_substring_regex(text, f"(?is){pattern}", replacement)
    # Python refuses to read a number of thousands of digits.
    return html.unescape(re.sub(r"&#\d{9,}", "", text.as_py()))
