"""Scores each asset of a crawl, each of its rules, and if asked, another version."""

from collections.abc import Iterator, Mapping
from itertools import pairwise
from typing import NamedTuple

from techpulse_curation.engine.progress import Progress
from techpulse_curation.errors import UserError
from techpulse_curation.lineage.corpus.forgotten import ForgottenIds
from techpulse_curation.lineage.corpus.memory import Memory
from techpulse_curation.lineage.diff import snapshot_named
from techpulse_curation.lineage.evaluation.estimates import Effect, Scores
from techpulse_curation.lineage.evaluation.materials import Materials, TrainingSet
from techpulse_curation.lineage.evaluation.pools import Pool, dropped_pools, kept_pool
from techpulse_curation.lineage.evaluation.proxy import (
    FEWEST_DOCUMENTS,
    FEWEST_TARGET_TOKENS,
    FEWEST_TOKENS,
    Proxy,
    device_for,
)
from techpulse_curation.lineage.evaluation.request import USUAL_TOKENS, EvaluationRequest
from techpulse_curation.lineage.evaluation.results import AssetScore, Evaluation, RuleWorth
from techpulse_curation.lineage.evaluation.target import read_target
from techpulse_curation.lineage.snapshots import Snapshot
from techpulse_curation.lineage.status import Statuses
from techpulse_curation.pipelines import DEFAULT
from techpulse_curation.store import Storage

_POOL_BYTES_FOR_A_TOKEN = 32
"""A pool then has about nine samples' worth."""


class Arm(NamedTuple):
    """One corpus of the comparison: an asset of a version, perhaps with what one of its rules dropped."""

    crawl: str
    asset: str
    rule: str | None = None


def evaluate(
    store: Storage, crawl: str, request: EvaluationRequest, progress: Progress = lambda *_: None
) -> Evaluation:
    store, device = store.cached(), device_for(request.model, request.device)
    snapshots = _snapshots(store, crawl, request.compare)
    target = read_target(request.against)
    pools = dict(_pools(store, snapshots, crawl if request.weighs_rules else None, request.tokens or USUAL_TOKENS))
    materials = Materials(target.texts, pools)
    budget, smallest = _budget(materials, request.tokens)

    proxy, scores = Proxy(materials, request.model, device), dict[Arm, Scores]()
    for done, arm in enumerate(pools):
        progress("evaluate", done, len(pools))
        training = materials.sets[arm]
        if arm.rule:
            training = training.joined(materials.sets[arm._replace(rule=None)])
        if materials.sets[arm].tokens and training.tokens > budget:
            scores[arm] = proxy.scores(training, budget, request.seeds)

    findings = _Findings(pools, materials.sets, scores)
    assets = [Arm(crawl, asset) for asset in list(snapshots[crawl].manifests)[1:]]
    return Evaluation(
        crawl=crawl,
        versions={asset: each.version for asset, each in snapshots[crawl].manifests.items()},
        compared_with=request.compare,
        target=target.name,
        target_bytes=materials.target_bytes,
        overlapping=len(materials.overlapping),
        model=request.model,
        device=device,
        budget=budget,
        repeats=len(request.seeds),
        seed=request.seed,
        assets={
            arm.asset: findings.of(arm, before, request.compare) for before, arm in pairwise([None, *assets]) if arm
        },
        overall=findings.change(assets[0], assets[-1]),
        warnings=[*target.warnings, *_state(store, snapshots), *_doubts(materials, scores, budget, smallest)],
    )


def _snapshots(store: Storage, crawl: str, other: str | None) -> dict[str, Snapshot]:
    snapshots = {name: snapshot_named(store, DEFAULT, name) for name in (crawl, other) if name is not None}
    for name, snapshot in snapshots.items():
        if len(snapshot.manifests) < 2:
            raise UserError(f"crawl {name} has no {DEFAULT.assets[1]} text to train on yet; run it further")
    if other is not None and snapshots[crawl].versions == snapshots[other].versions:
        key = snapshots[crawl].crawl
        raise UserError(f"{other} is the same version as {crawl}; `techpulse diff {key} --versions` lists them all")
    return snapshots


def _pools(
    store: Storage, snapshots: Mapping[str, Snapshot], with_rules: str | None, budget: int
) -> Iterator[tuple[Arm, Pool]]:
    forgotten, size = ForgottenIds(store, Memory()), budget * _POOL_BYTES_FOR_A_TOKEN
    for name, snapshot in snapshots.items():
        for before, manifest in pairwise(snapshot.manifests.values()):
            asset, hidden = manifest.origin.asset, forgotten.in_version(manifest)
            yield Arm(name, asset), (kept := kept_pool(store, manifest, size, hidden))
            dropped = dropped_pools(store, before, manifest, kept.share, size, hidden) if name == with_rules else {}
            yield from ((Arm(name, asset, rule), pool) for rule, pool in dropped.items())


def _budget(materials: Materials[Arm], asked: int | None) -> tuple[int, Arm]:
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


class _Findings(NamedTuple):
    pools: Mapping[Arm, Pool]
    sets: Mapping[Arm, TrainingSet]
    scores: Mapping[Arm, Scores]

    def of(self, arm: Arm, before: Arm | None, compared_with: str | None) -> AssetScore:
        other = Arm(compared_with or "", arm.asset)
        return AssetScore(
            *self._figures(arm),
            change=self.change(before, arm),
            rules={each.rule: self._worth(arm, each) for each in self.pools if each.rule and each[:2] == arm[:2]},
            compared=AssetScore(*self._figures(other), self.change(other, arm)) if other in self.pools else None,
        )

    def change(self, before: Arm | None, after: Arm) -> Effect | None:
        if before in self.scores and after in self.scores and before:
            return (self.scores[after] - self.scores[before]).effect()
        return None

    def _figures(self, arm: Arm) -> tuple[float | None, float | None, int]:
        scores, tokens = self.scores.get(arm), self.sets[arm].all_tokens
        return (round(scores.mean, 6), round(scores.error(), 6), tokens) if scores else (None, None, tokens)

    def _worth(self, without: Arm, let_in: Arm) -> RuleWorth:
        worth, rules = None, sum(1 for arm, each in self.sets.items() if arm.rule and each.tokens)
        if without in self.scores and let_in in self.scores:
            worth = (self.scores[let_in] - self.scores[without]).effect("harms", "helps", max(rules, 1))
        return RuleWorth(self.pools[let_in].documents, self.sets[let_in].all_tokens, worth)


def _state(store: Storage, snapshots: Mapping[str, Snapshot]) -> Iterator[str]:
    statuses = Statuses(store, deep=False)
    for name, snapshot in snapshots.items():
        causes = ((asset, statuses.cause(each)) for asset, each in snapshot.manifests.items() if name == snapshot.crawl)
        if stale := next((f"{asset} of crawl {name} is stale: {cause}" for asset, cause in causes if cause), None):
            yield stale
        if (last := snapshot.last.origin.asset) != DEFAULT.assets[-1]:
            yield f"crawl {name} is evaluated only as far as {last}"


def _doubts(materials: Materials[Arm], scores: Mapping[Arm, Scores], budget: int, smallest: Arm) -> Iterator[str]:
    for arm in [arm for arm in materials.sets if not arm.rule and arm not in scores][:1]:
        yield f"{arm.asset} of crawl {arm.crawl} has nothing to train on, and so no figure"
    if materials.stock_share > 1 / 2:
        yield f"{materials.stock_share:.0%} of the target is not scored, since it recurs in the target or in the crawl"
    if len(materials.target) < FEWEST_TARGET_TOKENS:
        yield f"the target is too small to tell: it has {len(materials.target)} tokens of {FEWEST_TARGET_TOKENS} needed"
    elif any(each.too_small for each in scores.values()):
        yield (
            f"the crawl is too small to tell: a sample needs {FEWEST_TOKENS:,} tokens from {FEWEST_DOCUMENTS} "
            f"documents, and has {budget:,} of the {materials.sets[smallest].all_tokens:,} in {smallest.asset}"
        )
