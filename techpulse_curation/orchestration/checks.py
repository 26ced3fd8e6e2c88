"""Asset checks. They run inside their asset's step, so on Kubernetes they cost no further pod."""

import warnings
from collections.abc import Callable
from dataclasses import dataclass

import dagster as dg

from techpulse_curation.engine.accounting import discrepancies
from techpulse_curation.engine.runner import Runner
from techpulse_curation.lineage.drift import drift
from techpulse_curation.orchestration.partitions import crawls
from techpulse_curation.publish.validation import export_faults
from techpulse_curation.stages.crawl import Crawl
from techpulse_curation.store.assets import ASSETS
from techpulse_curation.store.manifest import Manifest
from techpulse_curation.store.storage import Storage


@dataclass(frozen=True)
class Subject:
    store: Storage
    runner: Runner
    crawl: Crawl
    manifest: Manifest


@dataclass(frozen=True)
class Check:
    name: str
    description: str
    faults: Callable[[Subject], list[str]]
    blocking: bool
    assets: tuple[str, ...] = ASSETS

    def spec(self, asset: str) -> dg.AssetCheckSpec:
        with warnings.catch_warnings(action="ignore", category=dg.PreviewWarning):
            return dg.AssetCheckSpec(
                self.name, asset=asset, description=self.description, blocking=self.blocking, partitions_def=crawls
            )

    def result(self, subject: Subject) -> dg.AssetCheckResult:
        faults = self.faults(subject)
        return dg.AssetCheckResult(
            check_name=self.name,
            passed=not faults,
            severity=dg.AssetCheckSeverity.ERROR if self.blocking else dg.AssetCheckSeverity.WARN,
            description="; ".join(faults[:3]) or None,
            metadata={"faults": len(faults)},
        )


def _unaccounted(subject: Subject) -> list[str]:
    stage = subject.crawl.stage(subject.manifest.origin.asset, subject.store)
    return discrepancies(subject.store, subject.manifest, stage.upstream_manifest())


def _unusual_drop_ratio(subject: Subject) -> list[str]:
    """What a budget did not reach was not judged, and so does not count."""
    asset, tally = subject.manifest.origin.asset, subject.manifest.tally
    if asset == "raw" and not tally.documents_in:
        return ["the inputs hold no records"]
    unreached = tally.reasons.get("over_budget", 0)
    ratio = (tally.dropped - unreached) / max(tally.documents_in - unreached, 1)
    lowest, highest = subject.crawl.recipe.checks.drop_ratio(asset)
    if lowest <= ratio <= highest:
        return []
    return [f"{asset} dropped {ratio:.1%}, and checks.{asset}_drop_ratio expects {lowest:.0%} to {highest:.0%}"]


def _drift(subject: Subject) -> list[str]:
    return drift(subject.store, subject.manifest, subject.crawl.recipe.checks.max_drift)


def _invalid_export(subject: Subject) -> list[str]:
    manifest = subject.manifest
    return export_faults(subject.store, manifest, subject.runner.mapper(manifest.origin.asset, manifest.bytes_in))


CHECKS = (
    Check("all_accounted_for", "Every document that came in was kept or dropped.", _unaccounted, blocking=True),
    Check("drop_ratio_in_bounds", "The drop ratio is within the recipe's bounds.", _unusual_drop_ratio, blocking=False),
    Check("no_drift", "The drop ratio and the domain mix are like those of earlier crawls.", _drift, blocking=False),
    Check(
        "export_valid",
        "Every file matches its checksum, and every row matches the card and the ledger.",
        _invalid_export,
        blocking=True,
        assets=("exported",),
    ),
)
