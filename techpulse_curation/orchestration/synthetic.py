"""`synthetic`, which does nothing for a crawl whose recipe names no endpoint."""

import dagster as dg

from techpulse_curation.engine.accounting import discrepancies
from techpulse_curation.orchestration.checks import CHECKS, Check, Subject
from techpulse_curation.orchestration.kubernetes.pods import pod_options
from techpulse_curation.orchestration.metadata import column_schema, materialization_metadata
from techpulse_curation.orchestration.partitions import crawls
from techpulse_curation.orchestration.resources import user_errors_as_failures
from techpulse_curation.stages.materialize import materialize
from techpulse_curation.store.assets import SYNTHETIC
from techpulse_curation.store.ledger import UNANSWERED
from techpulse_curation.text.synthetic.step import SyntheticStage


def _unaccounted(subject: Subject) -> list[str]:
    manifest, export = subject.manifest, subject.store.current("exported", subject.crawl.key)
    due = len(manifest.origin.recipe["kinds"]) * (export.tally.documents_out if export else 0)
    faults = discrepancies(subject.store, manifest, None)
    if manifest.tally.documents_in != due:
        faults.append(f"{due} samples were due, but the ledger has {manifest.tally.documents_in} rows")
    return faults


def _out_of_budget(subject: Subject) -> list[str]:
    unreached = subject.manifest.tally.reasons.get("over_budget", 0)
    return [f"the budget stopped synthetic {unreached:,} samples before the end; raise it to go on"] * bool(unreached)


def _unanswered(subject: Subject) -> list[str]:
    count = subject.manifest.tally.reasons.get(UNANSWERED, 0)
    return [f"{count:,} requests of synthetic got no answer; `techpulse refresh` asks again"] * bool(count)


_CHECKS = (
    Check("all_accounted_for", "Each document has a row for each kind of sample.", _unaccounted, blocking=True),
    Check("within_budget", "The budget reached every document.", _out_of_budget, blocking=False),
    Check("all_answered", "The endpoint answered every request.", _unanswered, blocking=False),
    *(check for check in CHECKS if check.name in ("drop_ratio_in_bounds", "export_valid")),
)


@dg.multi_asset(
    specs=[
        dg.AssetSpec(
            SYNTHETIC,
            description="Model-written fine-tuning samples, if the crawl's recipe names an endpoint.",
            group_name="fine_tuning",
            deps=["exported"],
            partitions_def=crawls,
            code_version=str(SyntheticStage.code_version),
            metadata={"dagster/column_schema": column_schema(SyntheticStage.schema)},
        )
    ],
    check_specs=[check.spec(SYNTHETIC) for check in _CHECKS],
    can_subset=True,  # Only then may the checks go without a result, as they must when nothing was made.
    required_resource_keys={"store", "crawl", "runner"},
    **pod_options(SYNTHETIC),
)
def synthetic(context: dg.AssetExecutionContext) -> dg.MaterializeResult:  # type: ignore[type-arg]
    store, runner, request = context.resources.store, context.resources.runner, context.resources.crawl
    with user_errors_as_failures():
        if not request.applied_to(store, context.partition_key).recipe.synthetic.endpoint:
            # Without a result, a backfill over all assets would count as failed.
            return dg.MaterializeResult(
                metadata={"skipped": "synthetic.endpoint is not set", "computed": False},
                data_version=dg.DataVersion("none"),
            )
        crawl, outcome = materialize(SYNTHETIC, context.partition_key, request, store, runner)
        checks = [check for check in _CHECKS if check.spec(SYNTHETIC).key in context.selected_asset_check_keys]
        return dg.MaterializeResult(
            metadata=materialization_metadata(store, outcome, SyntheticStage.schema),
            data_version=dg.DataVersion(outcome.manifest.digest),
            check_results=[check.result(Subject(store, runner, crawl, outcome.manifest)) for check in checks],
        )
