"""The corpora that an evaluation compares, and the size of a sample of each."""

from collections.abc import Iterator, Mapping
from itertools import pairwise
from typing import NamedTuple

from techpulse_curation.errors import UserError
from techpulse_curation.lineage.corpus.forgotten import ForgottenIds
from techpulse_curation.lineage.corpus.memory import Memory
from techpulse_curation.lineage.evaluation.materials import Materials, TrainingSet
from techpulse_curation.lineage.evaluation.pools import Pool, dropped_pools, kept_pool
from techpulse_curation.lineage.evaluation.request import USUAL_TOKENS
from techpulse_curation.lineage.snapshots import Snapshot
from techpulse_curation.store import Storage

_POOL_BYTES_FOR_A_TOKEN = 32
"""A pool then has about nine samples' worth."""


class Arm(NamedTuple):
    """An asset of one version, perhaps with what one of its rules dropped."""

    crawl: str
    asset: str
    rule: str | None = None

    @property
    def without_rule(self) -> "Arm":
        return Arm(self.crawl, self.asset)


def pools_of(
    store: Storage, name: str, snapshot: Snapshot, tokens: int | None, with_rules: bool
) -> Iterator[tuple[Arm, Pool]]:
    """That of a rule holds only what the rule dropped."""
    forgotten, size = ForgottenIds(store, Memory()), (tokens or USUAL_TOKENS) * _POOL_BYTES_FOR_A_TOKEN
    for before, manifest in pairwise(snapshot.manifests.values()):
        asset, hidden = manifest.origin.asset, forgotten.in_version(manifest)
        yield Arm(name, asset), (kept := kept_pool(store, manifest, size, hidden))
        dropped = dropped_pools(store, before, manifest, kept.share, size, hidden) if with_rules else {}
        yield from ((Arm(name, asset, rule), pool) for rule, pool in dropped.items())


def training_sets(sets: Mapping[Arm, TrainingSet], budget: int) -> dict[Arm, TrainingSet]:
    """Of the arms that have something to train on."""
    whole = {
        arm: each.joined(sets[arm.without_rule]) if arm.rule else each for arm, each in sets.items() if each.tokens
    }
    return {arm: each for arm, each in whole.items() if each.tokens > budget}


def sample_size(materials: Materials[Arm], asked: int | None) -> tuple[int, Arm]:
    """At most half of the smallest asset, or its samples could hardly differ. Also that asset."""
    sizes = {arm: each.tokens for arm, each in materials.sets.items() if not arm.rule and each.tokens > 1}
    if not sizes:
        cause = "every document overlaps the target" if len(materials.overlapping) else "the crawl has no text"
        raise UserError(f"there is nothing to train on: {cause}")
    smallest = min(sizes, key=sizes.__getitem__)
    most = sizes[smallest] // 2
    if asked and asked > most:
        raise UserError(f"tokens cannot be {asked:,}: a sample has at most half of {smallest.asset}, which is {most:,}")
    return asked or min(most, USUAL_TOKENS), smallest
