"""Reads as much of an asset, and of what each of its rules dropped, as samples will be drawn from.

A hash of its id gives each document a place between 0 and 1, and a pool is all the documents below some place. So
the pools of two assets hold the same documents as far as the assets do, and their difference has little noise.
"""

from collections import defaultdict
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from techpulse_curation.engine.isolation import UNREADABLE, Isolated
from techpulse_curation.lineage.batches import ledger_batches
from techpulse_curation.lineage.evaluation.results import SEVERAL
from techpulse_curation.lineage.rejudging import is_dropped
from techpulse_curation.store import FORGOTTEN, Manifest, Storage
from techpulse_curation.store.buffers import Texts, one_array
from techpulse_curation.store.schema import id_hashes
from techpulse_curation.text.extracted.page.findings import Page
from techpulse_curation.text.extracted.reader import PageReader
from techpulse_curation.text.extracted.refusals import RefuseOptOuts

Places = NDArray[np.float64]

NO_RULES = {FORGOTTEN, *RefuseOptOuts.reasons, UNREADABLE, "stalled", "no_text"}
"""These documents may not be trained on, or have no text."""

_FEWEST_DOCUMENTS = 500
"""A pool has this many if it can, however long they are."""


@dataclass(frozen=True)
class Pool:
    places: Places
    texts: pa.Array
    share: float
    """It has every document whose place is below this."""
    documents: int
    """How many it stands for."""

    @classmethod
    def of(cls, ids: Sequence[str], texts: Sequence[str]) -> Self:
        return cls(places_of(ids), pa.array(texts, pa.large_string()), 1, len(ids))


def places_of(ids: Collection[str] | Texts) -> Places:
    return np.asarray((id_hashes(ids if isinstance(ids, Texts) else pa.array(ids, pa.string())) >> 11) / 2**53)


class _Reservoir:
    """Keeps the documents with the lowest places, up to about so many bytes."""

    def __init__(self, documents: int, share: float, most_bytes: int) -> None:
        self.share = min(max(share, _FEWEST_DOCUMENTS / max(documents, 1)), 1)
        self._documents, self._most_bytes = documents, most_bytes
        self._places, self._texts = [np.empty(0)], [pa.array([], pa.large_string())]

    def add(self, places: Places, texts: pa.Array) -> None:
        self._places.append(places)
        self._texts.append(texts.cast(pa.large_string()))
        if sum(each.nbytes for each in self._texts[1:]) > self._most_bytes:
            self.pool()

    def pool(self) -> Pool:
        places, texts = np.concatenate(self._places), pa.concat_arrays(self._texts)
        order = np.argsort(places)
        sizes = np.cumsum(pc.binary_length(texts).take(order))
        count = max(int(np.searchsorted(sizes, self._most_bytes)), _FEWEST_DOCUMENTS)
        if count < len(order):
            self.share = float(places[order[count]])
        self._places, self._texts = [places[order[:count]]], [texts.take(order[:count])]
        return Pool(self._places[0], self._texts[0], self.share, self._documents)


def kept_pool(store: Storage, manifest: Manifest, most_bytes: int, hidden: Collection[str]) -> Pool:
    reservoir, unwanted = _Reservoir(manifest.tally.documents_out, 1, most_bytes), places_of(hidden)
    for documents in store.documents(manifest, ["id", "text"]):
        places = places_of(documents["id"])
        chosen = (places < reservoir.share) & ~np.isin(places, unwanted)
        reservoir.add(places[chosen], one_array(documents["text"]).filter(chosen))
    return reservoir.pool()


def dropped_pools(
    store: Storage, before: Manifest, manifest: Manifest, share: float, most_bytes: int, hidden: Collection[str]
) -> dict[str, Pool]:
    """For each rule, the documents that it alone dropped, as they came in. The rest are under `SEVERAL`.

    `share` is that of the kept documents' pool, to which each of these will be joined.
    """
    dropped = _dropped_by_rule(store, manifest, hidden)
    reservoirs = {reason: _Reservoir(len(places), share, most_bytes) for reason, places in dropped.items()}
    for documents in store.documents(before) if any(map(len, dropped.values())) else ():
        places = places_of(documents["id"])
        for reason, reservoir in reservoirs.items():
            among = np.searchsorted(dropped[reason], places, "right") > np.searchsorted(dropped[reason], places)
            if (chosen := among & (places < reservoir.share)).any():
                reservoir.add(places[chosen], _texts(documents.filter(chosen)))
    return {reason: reservoir.pool() for reason, reservoir in reservoirs.items()}


def _dropped_by_rule(store: Storage, manifest: Manifest, hidden: Collection[str]) -> dict[str, Places]:
    """Sorted."""
    found = {reason: [np.empty(0)] for reason in manifest.tally.reasons if reason not in NO_RULES}
    for ledger in ledger_batches(store, manifest, ["id", "reasons"]) if found else ():
        by_rule = defaultdict(list)
        for row in ledger.filter(is_dropped(ledger)).to_pylist():
            if NO_RULES.isdisjoint(reasons := row["reasons"]):
                by_rule[SEVERAL if len(reasons) > 1 else reasons[0]].append(row["id"])
        for rule, ids in by_rule.items():
            found.setdefault(rule, []).append(places_of(ids))
    unwanted = places_of(hidden)
    return {rule: np.setdiff1d(np.concatenate(each), unwanted) for rule, each in found.items()}


def _texts(documents: pa.Table) -> pa.Array:
    """The store has no main text of a page that went out as it was being extracted, so that is sought here."""
    if "html" not in documents.column_names:
        return one_array(documents["text"])
    pages = documents.filter(documents["html"].is_valid())
    calls = list(zip(pages["html"].cast(pa.binary()).to_pylist(), pages["url"].to_pylist(), strict=True))
    read = Isolated("the parser", PageReader(markdown=False, languages=(), as_first_release_too=False)).map(calls)
    found = pa.array([page.text if isinstance(page, Page) else "" for page in read], documents["text"].type)
    return pc.replace_with_mask(one_array(documents["text"]), one_array(documents["html"]).is_valid(), found)
