"""Searches stored texts for words, as they are once redacted. It has no index, so it stops when its time is up."""

import re
import threading
import time
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import partial

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from techpulse_curation.errors import UserError
from techpulse_curation.lineage.corpus.filters import Filters
from techpulse_curation.lineage.corpus.look import Look
from techpulse_curation.lineage.corpus.scope import Scope
from techpulse_curation.lineage.redacted import INVISIBLE
from techpulse_curation.pipelines import pipeline_of
from techpulse_curation.store import Manifest, Mask
from techpulse_curation.store.buffers import one_array, utf8_buffers
from techpulse_curation.text.redaction.batches import may_change

_MOST_WORDS = 10
_WORD = re.compile(r'["“„]([^"“”]+)["“”]|([^\s"“”]+)')
# Telling the words of a page from its markup takes a hundred times as long as searching a text.
_MOST_PAGES_UNASKED = 500


def words_of(query: str) -> list[str]:
    """Quotation marks make a phrase."""
    words = [" ".join((phrase or word).split()) for phrase, word in _WORD.findall(query)]
    if not 1 <= len(words := [each for each in dict.fromkeys(words) if each]) <= _MOST_WORDS:
        raise UserError(f"a search takes 1 to {_MOST_WORDS} words or phrases")
    return words


def pattern_of(word: str) -> str:
    """For RE2 and for Python alike."""
    return r"\s+".join(re.sub(r"[!-/:-@\[-`{-~]", r"\\\g<0>", part) for part in word.split())


@dataclass(frozen=True)
class _Piece:
    holder: Manifest
    shard: int
    ids: pa.Array
    has_no_text: bool = False
    """Their words must be asked of the medium's preview, as those of a page that is stored only as HTML."""


@dataclass
class WordSearch:
    words: list[str]
    pieces: list[_Piece]
    found: list[pa.Array] = field(default_factory=list)
    lock: threading.Lock = field(default_factory=threading.Lock)

    @classmethod
    def among(cls, look: Look, scope: Scope, filters: Filters, rows: pa.Table) -> "WordSearch":
        """The same one for any page and order of a list, so that it goes on where it stopped."""
        what = filters.model_copy(update={"page": 1, "sort": None, "order": "ascending"})
        return look.recall(
            what,
            scope.manifests.values(),
            lambda: cls(words_of(filters.q or ""), _pieces(look, scope, rows)),
            lambda _: 2 * rows["id"].nbytes,
        )

    @property
    def unsearched(self) -> int:
        return sum(len(each.ids) for each in self.pieces)

    @property
    def only_pages_left(self) -> bool:
        return all(each.has_no_text for each in self.pieces)

    def advance(self, look: Look, deadline: float, *, thorough: bool) -> None:
        with self.lock:
            self._search(look, deadline, has_no_text=False)
            if self.only_pages_left and (thorough or self.unsearched <= _MOST_PAGES_UNASKED):
                self._search(look, deadline, has_no_text=True)

    def matching(self, rows: pa.Table) -> pa.Table:
        return rows.filter(pc.is_in(rows["id"], pa.chunked_array(self.found, pa.string())))

    def _search(self, look: Look, deadline: float, has_no_text: bool) -> None:
        due = [each for each in self.pieces if each.has_no_text == has_no_text]
        results = list(look.readers.map(partial(_searched, look, self.words, deadline), due))
        self.found += (ids for ids, _ in results if len(ids))
        others = [each for each in self.pieces if each.has_no_text != has_no_text]
        self.pieces = others + [left for _, left in results if len(left.ids)]


def _pieces(look: Look, scope: Scope, rows: pa.Table) -> list[_Piece]:
    """Later assets come first, as their documents matter most."""
    pieces = []
    look.lend("listed", rows)
    for asset, is_kept in ((asset, is_kept) for asset in reversed(scope.manifests) for is_kept in (True, False)):
        listed = "SELECT id FROM listed WHERE asset = ? AND is_kept = ?"
        if (holder := scope.holder(asset, is_kept)) and look.count(listed, asset, is_kept):
            query = f"SELECT shard, list(id) FROM {look.table_of(holder)} WHERE id IN ({listed}) GROUP BY 1 ORDER BY 1"
            shards, ids = look.table(query, asset, is_kept).columns
            pieces += (_Piece(holder, shard.as_py(), each.values) for shard, each in zip(shards, ids, strict=True))
    return pieces


def _searched(look: Look, words: Sequence[str], deadline: float, piece: _Piece) -> tuple[pa.Array, _Piece]:
    """The ids that match, and what is left to search."""
    nothing = piece.ids[:0]
    if time.monotonic() > deadline:
        return nothing, piece
    file = piece.holder.shards[piece.shard].documents
    documents = look.store.read_table(file, None if piece.has_no_text else ["id", "text"])
    if len(documents) > len(piece.ids):
        documents = documents.filter(pc.is_in(documents["id"], piece.ids))
    ids = one_array(documents["id"])
    if piece.has_no_text:
        texts = pa.array(map(pipeline_of(piece.holder.origin.asset).preview, documents.to_pylist()), pa.string())
    else:
        texts = one_array(documents["text"]) if "text" in documents.column_names else pa.nulls(len(ids), pa.string())
    left = replace(piece, ids=ids.filter(texts.is_null()), has_no_text=True)
    return ids.take(_matches(look, words, texts)), left


def _matches(look: Look, words: Sequence[str], texts: pa.Array) -> pa.Array:
    rows = pa.array(np.arange(len(texts)))
    for word in words:
        having = _has(texts, [word])
        rows, texts = rows.filter(having), texts.filter(having)
    if not (look.redaction.on and len(rows)):
        return rows
    doubtful = _may_be_redacted(texts, words)
    confirmed = _has(look.redaction.texts(texts.filter(doubtful)), words)
    return pa.concat_arrays([rows.filter(~doubtful), rows.filter(doubtful).filter(confirmed)])


def _has(texts: pa.Array, words: Sequence[str]) -> Mask:
    each = [pc.match_substring_regex(texts, pattern_of(word), ignore_case=True).fill_null(False) for word in words]
    return np.asarray(np.all(each, axis=0))


def _may_be_redacted(texts: pa.Array, words: Sequence[str]) -> Mask:
    """What is redacted never begins before the line that gives it away, so the lines after the words do not matter.

    A common word comes early in a text, and a rare one is in few texts. Either way, little is read twice.
    """
    data, offsets = utf8_buffers(texts)
    places = np.max([pc.find_substring_regex(texts, pattern_of(word), ignore_case=True) for word in words], axis=0)
    breaks = np.append(np.flatnonzero(data[: offsets[-1]] == ord("\n")), offsets[-1])
    stops = np.minimum(breaks[np.searchsorted(breaks, offsets[:-1] + places)], offsets[1:])
    edges = np.append(np.stack([offsets[:-1], stops], axis=1), offsets[-1])
    halves = pa.LargeStringArray.from_buffers(2 * len(texts), pa.py_buffer(edges), pa.py_buffer(data))
    openings = halves.take(np.arange(0, len(halves), 2))
    is_cut = ~_has(openings, words)  # A phrase may go on in the next line.
    return np.asarray(is_cut | may_change(openings) | np.asarray(pc.match_substring_regex(openings, INVISIBLE)))
