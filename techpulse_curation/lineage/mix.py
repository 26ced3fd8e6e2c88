"""A crawl's mix of domains."""

from collections import Counter
from dataclasses import dataclass

from techpulse_curation.store import KEPT, Manifest, Storage


@dataclass(frozen=True)
class DomainMix:
    seen: Counter[str]
    kept: Counter[str]


def domain_mix(store: Storage, classified: Manifest) -> DomainMix:
    mix = DomainMix(Counter(), Counter())
    for ledger in store.ledgers(classified, ["outcome", "signals.domain"]):
        columns = ledger.flatten().drop_null()
        verdicts = Counter(zip(columns["signals.domain"].to_pylist(), columns["outcome"].to_pylist(), strict=True))
        for (domain, outcome), count in verdicts.items():
            mix.seen[domain] += count
            if outcome == KEPT:
                mix.kept[domain] += count
    return mix
