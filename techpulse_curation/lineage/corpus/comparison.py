"""`diff`, with every document that flipped."""

from dataclasses import dataclass

import pyarrow as pa

from techpulse_curation.lineage.corpus.look import Look
from techpulse_curation.lineage.corpus.scope import Scope
from techpulse_curation.lineage.diff import compare, flipped
from techpulse_curation.lineage.diff_results import Difference


@dataclass(frozen=True)
class FullDifference:
    difference: Difference
    flips: pa.Table


def comparison(look: Look, before: Scope, after: Scope) -> FullDifference:
    def make() -> FullDifference:
        difference, flips = compare(look, after.pipeline, before.name, after.name), flipped(look)
        for table in ("before", "after", "flipped"):
            look.run(f'DROP TABLE "{table}"')
        return FullDifference(difference, flips)

    manifests = [*before.snapshot.manifests.values(), *after.snapshot.manifests.values()]
    return look.recall(("comparison", before.name, after.name), manifests, make, lambda each: each.flips.nbytes)
