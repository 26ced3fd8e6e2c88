"""Scores each asset of a crawl, each of its rules, and if asked, another version."""

from collections.abc import Iterator, Mapping

from techpulse_curation.engine.progress import Progress
from techpulse_curation.errors import UserError
from techpulse_curation.lineage.diff import snapshot_named
from techpulse_curation.lineage.evaluation.arms import Arm, pools_of, sample_size, training_sets
from techpulse_curation.lineage.evaluation.findings import ArmScores
from techpulse_curation.lineage.evaluation.materials import Materials
from techpulse_curation.lineage.evaluation.proxy import Proxy, device_for
from techpulse_curation.lineage.evaluation.request import EvaluationRequest
from techpulse_curation.lineage.evaluation.results import Evaluation
from techpulse_curation.lineage.evaluation.target import read_target
from techpulse_curation.lineage.snapshots import Snapshot
from techpulse_curation.lineage.status import Statuses
from techpulse_curation.pipelines import DEFAULT
from techpulse_curation.pipelines.settings import flatten
from techpulse_curation.store import Storage


def evaluate(store: Storage, crawl: str, request: EvaluationRequest, progress: Progress) -> Evaluation:
    store, device = store.cached(), device_for(request.model, request.device)
    snapshots = _snapshots(store, crawl, request.compare)
    target = read_target(request.against, flatten(request.settings))
    pools = {
        arm: pool
        for name, snapshot in snapshots.items()
        for arm, pool in pools_of(store, name, snapshot, request.tokens, name == crawl and request.weighs_rules)
    }
    materials = Materials(target.texts, pools)
    budget, smallest = sample_size(materials, request.tokens)

    proxy, sets, scores = Proxy(materials, request.model, device), training_sets(materials.sets, budget), {}
    for done, (arm, training) in enumerate(sets.items()):
        progress("evaluate", done, len(sets))
        scores[arm] = proxy.scores(training, budget, request.seeds)

    found, assets = ArmScores(pools, materials, scores), [arm for arm in pools if arm.crawl == crawl and not arm.rule]
    earlier: list[Arm | None] = [None, *assets]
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
        assets={arm.asset: found.asset(arm, earlier[number], request.compare) for number, arm in enumerate(assets)},
        overall=found.change(assets[0], assets[-1]),
        warnings=[*target.warnings, *_state(store, snapshots), *found.doubts(budget, smallest)],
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


def _state(store: Storage, snapshots: Mapping[str, Snapshot]) -> Iterator[str]:
    statuses = Statuses(store, deep=False)
    for name, snapshot in snapshots.items():
        causes = ((asset, statuses.cause(each)) for asset, each in snapshot.manifests.items() if name == snapshot.crawl)
        if stale := next((f"{asset} of crawl {name} is stale: {cause}" for asset, cause in causes if cause), None):
            yield stale
        if (last := snapshot.last.origin.asset) != DEFAULT.assets[-1]:
            yield f"crawl {name} is evaluated only as far as {last}"
