"""`blended`, with one partition for each named release."""

from typing import Any

import dagster as dg

from techpulse_curation.engine.accounting import discrepancies
from techpulse_curation.lineage.catalog import Catalog
from techpulse_curation.orchestration.checks import CHECKS, Check, Subject
from techpulse_curation.orchestration.kubernetes.pods import pod_options
from techpulse_curation.orchestration.launchpad import release_request_schema, request_from
from techpulse_curation.orchestration.metadata import column_schema, materialization_metadata
from techpulse_curation.orchestration.partitions import releases
from techpulse_curation.orchestration.resources import user_errors_as_failures
from techpulse_curation.publish.tables import markdown_table
from techpulse_curation.releases.settings import BlendedSettings
from techpulse_curation.releases.report import ReleaseReport
from techpulse_curation.releases.step import BlendedStage
from techpulse_curation.stages.crawl import Crawl, Request
from techpulse_curation.stages.release import release_stage
from techpulse_curation.store.assets import BLENDED


@dg.resource(release_request_schema(), description="The release's recipe. What is left out stays as it was.")
def release(context: dg.InitResourceContext) -> Request:
    with user_errors_as_failures():
        return request_from(context.resource_config)


def _unaccounted(subject: Subject) -> list[str]:
    manifest = subject.manifest
    candidates = sum(source.documents for source in ReleaseReport.of(subject.store, manifest).sources)
    faults = discrepancies(subject.store, manifest, None)
    if manifest.tally.documents_in != candidates:
        faults.append(f"the sources kept {candidates}, but the ledger has {manifest.tally.documents_in} rows")
    return faults


def _not_as_asked(subject: Subject) -> list[str]:
    recipe = BlendedSettings.model_validate(subject.manifest.origin.recipe)
    return list(ReleaseReport.of(subject.store, subject.manifest).warnings(recipe))


def _stale_sources(subject: Subject) -> list[str]:
    """From the store alone, since this pod need not have the crawls' sources or models."""
    cause = Catalog(subject.store).why_stale(subject.manifest)
    return [f"the release is stale already ({cause}); blend it again once the crawls are up to date"] * bool(cause)


_CHECKS = (
    Check("all_accounted_for", "Every candidate was taken or left out.", _unaccounted, blocking=True),
    Check("blended_as_asked", "Shares, budget, split and tokens are as asked.", _not_as_asked, blocking=False),
    Check("sources_up_to_date", "No crawl that it draws on is stale.", _stale_sources, blocking=False),
    *(check for check in CHECKS if check.name == "export_valid"),
)


@dg.asset(
    name=BLENDED,
    description="A named release: chosen crawls, balanced, shuffled, split and tokenized.",
    group_name="releases",
    # Not `synthetic`, which is optional: the UI would warn before every blend that it has not been materialized.
    deps=[dg.AssetDep("exported", partition_mapping=dg.AllPartitionMapping())],
    partitions_def=releases,
    code_version=str(BlendedStage.code_version),
    check_specs=[check.spec(BLENDED)._replace(partitions_def=releases) for check in _CHECKS],
    required_resource_keys={"store", "release", "runner"},
    metadata={"dagster/column_schema": column_schema(BlendedStage.schema)},
    **pod_options(BLENDED),
)
def blended(context: dg.AssetExecutionContext) -> dg.MaterializeResult:  # type: ignore[type-arg]
    store, runner, name = context.resources.store, context.resources.runner, context.partition_key
    with user_errors_as_failures():
        outcome = runner.run(release_stage(store, name, context.resources.release))
        manifest = outcome.manifest
        own = _figures(ReleaseReport.of(store, manifest)) | {
            "pinned_versions": dg.MetadataValue.json(manifest.pinned_versions)
        }
        return dg.MaterializeResult(
            metadata=materialization_metadata(store, outcome, BlendedStage.schema) | own,
            data_version=dg.DataVersion(manifest.digest),
            check_results=[check.result(Subject(store, runner, Crawl(key=name), manifest)) for check in _CHECKS],
        )


def _figures(report: ReleaseReport) -> dict[str, Any]:
    counts = {f"{row['split']}_{unit}": row[unit] for row in report.splits for unit in row.keys() - {"split"}}
    return {"shares": dg.MetadataValue.md(markdown_table(report.shares)), **counts}
