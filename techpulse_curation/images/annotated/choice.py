"""Chooses among the captions that people gave a picture."""

from collections.abc import Collection, Iterator, Sequence
from functools import partial
from typing import NamedTuple

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray
from xxhash import xxh3_64_intdigest

from techpulse_curation.core import Work
from techpulse_curation.images.annotated.wording import is_junk, is_slug, shortened, tidied
from techpulse_curation.store import Row, Shard, Storage

StockAlts = Collection[int]
"""Hashes of each page and alt text that the page gives to several of its pictures, and that so describes none."""

_PICTURES_WITH_A_STOCK_ALT = 3


class CaptionChoice(NamedTuple):
    caption: str | None = None
    source: str | None = None
    others: Sequence[str] = ()
    """The rest of those that came with its file or row."""
    skipped: int = 0
    cut: int = 0


def choose_captions(documents: pa.Table, stock_alts: StockAlts) -> list[CaptionChoice]:
    columns = {"captions", "pages", "copy_caption"}.intersection(documents.column_names)
    return [_choice(row, stock_alts) for row in documents.select(columns).to_pylist()]


def find_stock_alts(work: Work) -> list[StockAlts]:
    """For each task, those of its pictures. A page's pictures may lie in any shard, so this is a pass of its own."""
    by_task = work.map(partial(_alts_with_positions, work.store), work.groups)
    # The sizes of one picture share a position.
    distinct = np.unique(np.concatenate([np.empty((0, 2), np.uint64), *by_task]), axis=0)
    alts, counts = np.unique(distinct[:, 0], return_counts=True)
    stock = set(alts[counts >= _PICTURES_WITH_A_STOCK_ALT].tolist())
    return [stock.intersection(each[:, 0].tolist()) for each in by_task]


def _choice(picture: Row, stock_alts: StockAlts) -> CaptionChoice:
    given = [tidied(each) for each in picture["captions"] or () if each and not each.isspace()]
    good = [each for each in given if not is_junk(each)]
    skipped = len(given) - len(good)
    if good:
        return _chosen(list(dict.fromkeys(good)), "file", skipped)
    for source, caption, is_stock in _on_pages(picture["pages"] or (), stock_alts):
        if not (is_stock or is_junk(caption) or is_slug(caption)):
            return _chosen([caption], source, skipped)
        skipped += 1
    of_a_copy = picture.get("copy_caption")
    return CaptionChoice(of_a_copy, of_a_copy and "copy", skipped=skipped)


def _chosen(captions: list[str], source: str, skipped: int) -> CaptionChoice:
    short = list(map(shortened, captions))
    return CaptionChoice(short[0], source, short[1:], skipped, sum(map(str.__ne__, short, captions)))


def _on_pages(pages: Sequence[Row], stock_alts: StockAlts) -> Iterator[tuple[str, str, bool]]:
    for page in pages:
        if (page["caption"] or "").strip():
            yield "caption", tidied(page["caption"]), False
    for page in pages:
        if (page["alt"] or "").strip():
            yield "alt", tidied(page["alt"]), _alt_hash(page) in stock_alts


def _alts_with_positions(store: Storage, shards: Sequence[Shard]) -> NDArray[np.uint64]:
    found: list[tuple[int, int]] = []
    for shard in shards:
        for pages in store.read_table(shard.documents, ["pages"])["pages"].drop_null().to_pylist():
            # A picture that a page shows twice counts once.
            found += {_alt_hash(page): page["position"] or 0 for page in pages if page["alt"]}.items()
    return np.array(found, np.uint64).reshape(-1, 2)


def _alt_hash(page: Row) -> int:
    return xxh3_64_intdigest(f"{page['url']}\n{page['alt']}".encode())
