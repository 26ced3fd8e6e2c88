"""Reads one shard's texts, and keeps a few bytes of each."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import TYPE_CHECKING, NamedTuple, Self

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from techpulse_curation.lineage.audit.groups import GroupDefinition
from techpulse_curation.lineage.audit.significance import length_bands
from techpulse_curation.lineage.corpus.redaction import Redaction
from techpulse_curation.store import Row, Shard, Storage
from techpulse_curation.store.buffers import one_array, replaced, slices_by_size
from techpulse_curation.store.schema import id_hashes
from techpulse_curation.text.contents import stripped

if TYPE_CHECKING:
    from techpulse_curation.lineage.audit.mentions import Matcher

Wanted = Callable[[NDArray[np.uint64]], NDArray[np.bool_]]

_BYTES_AT_ONCE = 2**20  # Their tokens then stay in the processor's cache.


class Reading(NamedTuple):
    """Of some texts."""

    keys: NDArray[np.uint64]
    lengths: NDArray[np.uint8]
    """As `length_bands`."""
    sketches: NDArray[np.uint64]
    mentions: NDArray[np.int32]
    """A row for each text and group that it mentions: the text, the group, and the phrase in the group's own list."""

    @classmethod
    def joined(cls, parts: Sequence[Self]) -> Self:
        nothing = cls(
            np.empty(0, np.uint64), np.empty(0, np.uint8), np.empty((0, 2), np.uint64), np.empty((0, 3), np.int32)
        )
        joined = cls(*map(np.concatenate, zip(nothing, *parts, strict=True)))
        sizes = np.array([len(each.keys) for each in parts], np.int32)
        joined.mentions[:, 0] += np.repeat(sizes.cumsum() - sizes, [len(each.mentions) for each in parts])
        return joined


@dataclass(frozen=True)
class TextReader:
    """It is sent to workers."""

    store: Storage
    groups: tuple[GroupDefinition, ...]
    redacted_from: int | None = None
    """The groups from this one on are sought in redacted texts, since a user's term could be what redaction hides."""
    sketches: bool = True
    preview: Callable[[Row], str] | None = None
    """For a medium without texts. Only the documents that it gives words for are read."""

    def __call__(self, shard: Shard, wanted: Wanted | None = None) -> Reading:
        keys, texts = (
            _previews_of(self.store, shard, self.preview, wanted)
            if self.preview
            else texts_of(self.store, shard, wanted)
        )
        if not len(keys):
            return Reading.joined([])
        return Reading.joined([self._read(keys[part], texts[part]) for part in slices_by_size(texts, _BYTES_AT_ONCE)])

    def _read(self, keys: NDArray[np.uint64], texts: pa.Array) -> Reading:
        from techpulse_curation.lineage.audit.kernels import sketches_of, tokens_of  # Numba is slow to import.

        matcher, tokens = _matcher(self.groups), tokens_of(texts)
        mentions = matcher.mentions(tokens)
        if self.redacted_from is not None and (is_own := mentions[:, 1] >= self.redacted_from).any():
            rows = np.unique(mentions[is_own, 0])
            again = matcher.mentions(tokens_of(Redaction().texts(texts.take(rows))))
            again[:, 0] = rows[again[:, 0]]
            mentions = np.concatenate([mentions[~is_own], again[again[:, 1] >= self.redacted_from]])
        sketches = sketches_of(tokens) if self.sketches else np.zeros((len(keys), 2), np.uint64)
        return Reading(keys, length_bands(np.diff(tokens.bounds) - 1), sketches, mentions)


def texts_of(store: Storage, shard: Shard, wanted: Wanted | None = None) -> tuple[NDArray[np.uint64], pa.Array]:
    """The keys and texts of the documents whose keys are wanted. A page gives all its words."""
    keys = id_hashes(store.read_table(shard.documents, ["id"])["id"])
    if not (chosen := wanted(keys) if wanted else np.ones(len(keys), bool)).any():
        return keys[:0], pa.array([], pa.string())
    documents = store.read_table(shard.documents, ["text", "html"])
    documents = documents if chosen.all() else documents.filter(chosen)
    texts = one_array(documents["text"])
    if texts.null_count and "html" in documents.column_names:
        is_page = np.asarray(pc.and_(texts.is_null(), documents["html"].is_valid()))
        texts = replaced(texts, is_page, stripped(documents["html"].filter(is_page)))
    return keys[chosen], texts


def _previews_of(
    store: Storage, shard: Shard, preview: Callable[[Row], str], wanted: Wanted | None
) -> tuple[NDArray[np.uint64], pa.Array]:
    documents = store.read_table(shard.documents)
    documents = documents.filter(wanted(id_hashes(documents["id"]))) if wanted else documents
    words = pa.array(map(preview, documents.to_pylist()), pa.string())
    has_words = np.asarray(pc.binary_length(words)) > 0
    return id_hashes(documents["id"])[has_words], words.filter(has_words)


@lru_cache(maxsize=2)
def _matcher(groups: tuple[GroupDefinition, ...]) -> "Matcher":
    from techpulse_curation.lineage.audit.mentions import Matcher

    return Matcher(groups)
