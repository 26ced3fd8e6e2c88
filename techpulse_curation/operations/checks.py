"""The checks that follow each asset."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass

from techpulse_curation.core import Check, Finding, Pipeline, Stage, Subject
from techpulse_curation.core.pipeline import CHECKS
from techpulse_curation.core.rules import Rules
from techpulse_curation.engine.accounting import balance, discrepancies, to_account_for
from techpulse_curation.errors import UserError
from techpulse_curation.lineage.drift import drift
from techpulse_curation.lineage.status import Statuses
from techpulse_curation.store.ledger import UNJUDGED


@dataclass(frozen=True)
class CheckResult:
    check: Check
    faults: list[str]
    figures: Mapping[str, float]

    @property
    def summary(self) -> str:
        return "; ".join(self.faults[:3])


def warnings_of(results: Iterable[CheckResult]) -> list[str]:
    warnings: dict[object, list[str]] = {}
    for number, result in enumerate(each for each in results if each.faults):
        warnings.setdefault(result.check.name if result.check.once else number, []).append(result.summary)
    return ["; ".join(each) for each in warnings.values()]


def require_passed(results: Iterable[CheckResult]) -> None:
    if failed := next((each for each in results if each.faults and each.check.blocking), None):
        raise UserError(f"the check {failed.check.name} failed: {failed.summary}")


def checks_of(pipeline: Pipeline, stage: Stage) -> list[Check]:
    """A step's check takes the place of a general one of the same name."""
    general = [_STALE_SOURCES] if pipeline.partitions == "releases" else [_DROP_RATIO, *([] if stage.job else [_DRIFT])]
    general += [_GROUP_GAP] * (Rules in stage.steps and pipeline.can_be_audited)
    return list(
        {
            each.name: each for each in (_ACCOUNTS, *general, *(check for step in stage.steps for check in step.checks))
        }.values()
    )


def _unaccounted(subject: Subject) -> Finding:
    manifest, tally, before = subject.manifest, subject.manifest.tally, to_account_for(subject.job)
    parts = sum(shard.parts for shard in manifest.shards)
    due = sum(each.tally.documents_out for each in before) + parts if before else tally.documents_in
    return Finding(discrepancies(subject.job.store, manifest, before), balance(due, tally))


def _unusual_drop_ratio(subject: Subject) -> Finding:
    job, tally = subject.job, subject.manifest.tally
    unjudged = sum(tally.reasons.get(reason, 0) for reason in UNJUDGED)
    ratio, key = (tally.dropped - unjudged) / max(tally.documents_in - unjudged, 1), f"{job.stage.name}_drop_ratio"
    lowest, highest = getattr(job.recipe[CHECKS], key)
    figures = {"drop_ratio": ratio, "drop_ratio_at_least": float(lowest), "drop_ratio_at_most": float(highest)}
    if not (job.stage.inputs or tally.documents_in):
        return Finding(["the inputs hold no records"], figures)
    expected = f"{job.pipeline.key_prefix}{CHECKS}.{key} expects {lowest:.0%} to {highest:.0%}"
    return Finding([] if lowest <= ratio <= highest else [f"{job.asset} dropped {ratio:.1%}, and {expected}"], figures)


def _drift(subject: Subject) -> Finding:
    return drift(subject.job.store, subject.manifest, dict(subject.job.recipe[CHECKS])["max_drift"])


def _uneven_drops(subject: Subject) -> Finding:
    from techpulse_curation.lineage.audit.check import uneven_drops  # Dagster's own processes never need it.

    return uneven_drops(subject)


def _stale_sources(subject: Subject) -> Finding:
    """From the store alone, since this pod need not have the crawls' sources or models."""
    statuses = Statuses(subject.job.store, deep=False)
    cause = statuses.cause(subject.manifest)
    sources = [statuses.store.current(*name.rsplit("/", 1)) for name in subject.manifest.pinned_versions]
    stale = sum(1 for source in sources if source is None or statuses.cause(source))
    return Finding(
        [f"the release is stale already ({cause}); blend it again once the crawls are up to date"] * bool(cause),
        {"sources": len(sources), "stale_sources": stale, "stale_sources_at_most": 0},
    )


_ACCOUNTS = Check("all_accounted_for", "Every document that came in was kept or dropped.", _unaccounted, blocking=True)
_DROP_RATIO = Check("drop_ratio_in_bounds", "The drop ratio is within the recipe's bounds.", _unusual_drop_ratio)
_DRIFT = Check("no_drift", "The drop ratio and the domain mix are like those of earlier crawls.", _drift)
_GROUP_GAP = Check("no_group_gap", "No rule drops a group far more often than the rest.", _uneven_drops)
_STALE_SOURCES = Check("sources_up_to_date", "No crawl that it draws on is stale.", _stale_sources)
