"""The funnel of each crawl and release, and what is stale."""

from dataclasses import dataclass, replace
from typing import Any, Literal

from techpulse_curation.lineage.partitions import stored_manifests
from techpulse_curation.releases.settings import BlendedSettings
from techpulse_curation.releases.report import ReleaseReport
from techpulse_curation.releases.step import BlendedStage
from techpulse_curation.stages.crawl import Crawl, recall
from techpulse_curation.stages.freshness import why_stale
from techpulse_curation.store.assets import ASSETS, BLENDED, SYNTHETIC, assets_until
from techpulse_curation.store.manifest import Manifest
from techpulse_curation.store.storage import Storage
from techpulse_curation.text.synthetic.settings import SyntheticSettings


@dataclass(frozen=True)
class PartitionStatus:
    asset: str
    state: Literal["fresh", "stale", "missing"]
    manifest: Manifest | None = None
    cause: str | None = None
    report: ReleaseReport | None = None
    """Of a release."""

    def as_json(self) -> dict[str, Any]:
        summary: dict[str, Any] = {"asset": self.asset, "state": self.state, "cause": self.cause}
        if manifest := self.manifest:
            summary |= manifest.model_dump(mode="json", include={"version", "digest", "bytes_in", "finished_at"})
            summary |= manifest.tally.model_dump() | {"drop_ratio": manifest.tally.drop_ratio}
        if self.report and self.manifest:
            summary |= {"splits": self.report.splits, "shares": self.report.shares}
            summary |= {"pinned_versions": self.manifest.pinned_versions}
        return summary


def crawl_status(store: Storage, crawl: Crawl) -> list[PartitionStatus]:
    """One entry for each asset that is stored or was asked for."""
    statuses = []
    first_behind = None
    for asset in ASSETS:
        manifest = store.current(asset, crawl.key)
        if manifest is None:
            if asset in assets_until(crawl.until):
                statuses.append(PartitionStatus(asset, "missing"))
            continue
        cause = f"{first_behind} is stale" if first_behind else why_stale(crawl.stage(asset, store), manifest)
        statuses.append(PartitionStatus(asset, "stale" if cause else "fresh", manifest, cause))
        if cause and not first_behind:
            first_behind = asset
    return [*statuses, *_synthetic_status(store, crawl, first_behind)]


def _synthetic_status(store: Storage, crawl: Crawl, first_behind: str | None) -> list[PartitionStatus]:
    manifest = store.current(SYNTHETIC, crawl.key)
    if manifest is None:
        return [PartitionStatus(SYNTHETIC, "missing")] if SYNTHETIC in crawl.wanted_assets else []
    stage = crawl.stage(SYNTHETIC, store)
    hint = ""
    if not stage.recipe.endpoint:
        # A recipe that asks for no samples says nothing against those that there are.
        stage = replace(stage, recipe=SyntheticSettings.model_validate(manifest.origin.recipe))
        hint = ", and the crawl has no synthetic.endpoint"
    cause = f"{first_behind} is stale" if first_behind else why_stale(stage, manifest)
    return [PartitionStatus(SYNTHETIC, "stale" if cause else "fresh", manifest, cause and cause + hint)]


def release_status(
    store: Storage, name: str, crawls: dict[str, list[PartitionStatus]] | None = None
) -> PartitionStatus:
    """A release of stale crawls is stale too. `crawls` holds the statuses that are known, and gains the others."""
    (manifest,) = stored_manifests(store, [BLENDED], name)
    stage = BlendedStage(store, name, BlendedSettings.model_validate(manifest.origin.recipe))
    cause = why_stale(stage, manifest) or _stale_source(store, manifest, {} if crawls is None else crawls)
    report = None if store.missing_files(manifest) else ReleaseReport.of(store, manifest)
    return PartitionStatus(BLENDED, "stale" if cause else "fresh", manifest, cause, report)


def _stale_source(store: Storage, release: Manifest, crawls: dict[str, list[PartitionStatus]]) -> str | None:
    for source in release.pinned_versions:
        asset, _, key = source.partition("/")
        if key not in crawls:
            crawls[key] = crawl_status(store, recall(store, key))
        if any(each.asset == asset and each.cause for each in crawls[key]):
            return f"{source} is stale"
    return None


def assets_to_refresh(store: Storage, crawl: Crawl) -> list[str]:
    behind = [status.asset for status in crawl_status(store, crawl) if status.state != "fresh"]
    return [asset for asset in behind if asset != SYNTHETIC or crawl.recipe.synthetic.endpoint]
