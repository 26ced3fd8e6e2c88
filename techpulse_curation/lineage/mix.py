"""A crawl's mix of domains."""

import threading
from collections import Counter
from dataclasses import dataclass

import pyarrow.compute as pc
from cachetools import LRUCache, cached

from techpulse_curation.store import KEPT, Manifest, Storage
from techpulse_curation.store.schema import SOURCE


@dataclass(frozen=True)
class DomainMix:
    seen: Counter[str]
    kept: Counter[str]


# Trends ask for that of a dozen crawls at a time, and a version never changes.
@cached(LRUCache(1024), lambda store, classified, source=None: (classified.identity, source), threading.Lock())
def domain_mix(store: Storage, classified: Manifest, source: str | None = None) -> DomainMix:
    """Of the whole crawl, or of one of its named sources."""
    mix = DomainMix(Counter(), Counter())
    for ledger in store.ledgers(classified, ["outcome", "signals.domain", *[SOURCE.name] * bool(source)]):
        columns = (ledger.filter(pc.equal(ledger[SOURCE.name], source)) if source else ledger).flatten().drop_null()
        verdicts = Counter(zip(columns["signals.domain"].to_pylist(), columns["outcome"].to_pylist(), strict=True))
        for (domain, outcome), count in verdicts.items():
            mix.seen[domain] += count
            if outcome == KEPT:
                mix.kept[domain] += count
    return mix
