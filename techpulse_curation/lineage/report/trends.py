"""How crawls compare over time."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

from techpulse_curation.core import Pipeline
from techpulse_curation.lineage.mix import domain_mix
from techpulse_curation.lineage.snapshots import Snapshot
from techpulse_curation.store import Storage

_DOMAINS_NAMED = 5
_LEAST_SCALE = 0.05


@dataclass(frozen=True)
class Line:
    """An asset's drop ratio in each crawl that has the asset, as (crawl, place from 0 to 1, ratio)."""

    asset: str
    points: list[tuple[str, float, float]]

    @property
    def scale(self) -> float:
        return max(_LEAST_SCALE, *(ratio for _, _, ratio in self.points))


@dataclass(frozen=True)
class Trends:
    snapshots: Sequence[Snapshot]
    lines: list[Line]
    domains: list[str]
    mixes: dict[str, list[float]]
    """For each crawl, the share of each of `domains`, and then of all others."""

    @property
    def last_asset(self) -> str:
        """Of the crawls that got furthest."""
        return max(self.snapshots, key=lambda each: len(each.manifests)).last.origin.asset


def trends(store: Storage, pipeline: Pipeline, snapshots: Sequence[Snapshot]) -> Trends | None:
    if len(snapshots) < 2:
        return None
    classifier = pipeline.measuring("domain")
    classified = {each.crawl: each.manifests[classifier] for each in snapshots if classifier in each.manifests}
    mixes = {crawl: seen for crawl, manifest in classified.items() if (seen := domain_mix(store, manifest).seen)}
    overall = sum(mixes.values(), Counter[str]())
    domains = sorted(overall, key=lambda name: (-overall[name], name))[:_DOMAINS_NAMED]
    shares = {crawl: [seen[name] / seen.total() for name in domains] for crawl, seen in mixes.items()}
    lines = [_line(snapshots, asset) for asset in pipeline.assets]
    lines = [line for line in lines if any(ratio for _, _, ratio in line.points)]
    return Trends(snapshots, lines, domains, {crawl: [*each, max(1 - sum(each), 0)] for crawl, each in shares.items()})


def _line(snapshots: Sequence[Snapshot], asset: str) -> Line:
    points = [
        (snapshot.crawl, number / (len(snapshots) - 1), snapshot.manifests[asset].tally.drop_ratio)
        for number, snapshot in enumerate(snapshots)
        if asset in snapshot.manifests
    ]
    return Line(asset, points)
