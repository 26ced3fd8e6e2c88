"""One asset for each stage of any pipeline. It calls `materialize`, and shows what comes of that."""

import warnings
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from typing import Any

import dagster as dg

from techpulse_curation.core import Pipeline, Stage
from techpulse_curation.core.crawl import Crawl
from techpulse_curation.errors import UserError
from techpulse_curation.lineage.report.page import update_report
from techpulse_curation.lineage.status import Statuses
from techpulse_curation.operations.checks import CheckResult, checks_of, require_passed
from techpulse_curation.operations.materialize import Materialization, materialize
from techpulse_curation.orchestration.failures import user_errors_as_failures
from techpulse_curation.orchestration.kubernetes.pods import pod_options
from techpulse_curation.orchestration.markdown import inert
from techpulse_curation.orchestration.metadata import column_schema, materialization_metadata
from techpulse_curation.orchestration.names import BACKFILL_TAG, PARTITIONS, PROCESS_TAG, STORE, AssetKeys, parents
from techpulse_curation.orchestration.status.board import StatusBoard
from techpulse_curation.orchestration.status.provenance import never_unsynced
from techpulse_curation.orchestration.status.standing import ABOUT, UP_TO_DATE, Standing, funnel_of
from techpulse_curation.pipelines import crawl_pipelines
from techpulse_curation.store import Storage


def asset_of(
    pipeline: Pipeline, stage: Stage, keys: AssetKeys, hear: Callable[[Materialization], None]
) -> dg.AssetsDefinition:
    """Its checks run inside its own step, so on Kubernetes they cost no further pod."""
    key, partitions, is_release = keys(stage.asset), PARTITIONS[pipeline.partitions], pipeline.partitions == "releases"
    request = "release" if is_release else "crawl"
    mapping = dg.AllPartitionMapping() if is_release else None
    spec = dg.AssetSpec(
        key,
        description=stage.description,
        group_name=stage.job or pipeline.name,
        deps=[dg.AssetDep(keys(each), partition_mapping=mapping) for each in parents(stage)],
        partitions_def=partitions,
        code_version=str(stage.code_version),
        metadata={"dagster/column_schema": column_schema(stage.schema)},
    )
    with warnings.catch_warnings(action="ignore", category=dg.PreviewWarning):
        checks = [
            dg.AssetCheckSpec(
                each.name, asset=key, description=each.description, blocking=each.blocking, partitions_def=partitions
            )
            for each in checks_of(pipeline, stage)
        ]
        checks.append(dg.AssetCheckSpec(UP_TO_DATE, asset=key, description=ABOUT, partitions_def=partitions))

    @dg.multi_asset(
        name=key.to_python_identifier(),
        specs=[spec],
        check_specs=checks,
        can_subset=bool(stage.job),  # Only then may the checks go without a result, as they must when nothing is made.
        required_resource_keys={STORE, request, "runner"},
        **pod_options(stage.asset),
    )
    def asset(context: dg.AssetExecutionContext) -> Iterator[dg.MaterializeResult]:  # type: ignore[type-arg]
        lent, policy = context.resources, context.op_def.retry_policy
        store = getattr(lent, STORE)
        try:
            with user_errors_as_failures(may_retry=bool(policy and context.retry_number < policy.max_retries)):
                asked = getattr(lent, request)()
                if not (is_release or asked.inputs) and _is_passed_over(context, store, pipeline, keys):
                    cause = f"crawl {context.partition_key} has no inputs for the pipeline {pipeline.name}"
                    yield _skipped(stage, keys, cause, context.selected_asset_check_keys)
                elif (done := materialize(stage.asset, context.partition_key, asked, store, lent.runner)) is None:
                    yield _skipped(stage, keys, f"{stage.key_prefix}{stage.steps[0].switch} is not set")
                else:
                    hear(done)
                    yield _result(context, store, pipeline, done, keys)
                    require_passed(done.checks)
        except Exception:
            _show_changes(context, store, pipeline, keys)
            raise
        later = pipeline.stages[pipeline.stages.index(stage) + 1 :]
        if context.job_def.asset_layer.selected_asset_keys.isdisjoint(keys(each.asset) for each in later):
            _show_changes(context, store, pipeline, keys)

    return asset


def _is_passed_over(context: dg.AssetExecutionContext, store: Storage, pipeline: Pipeline, keys: AssetKeys) -> bool:
    """All pipelines share their partitions, so a backfill, or a run of every asset, meets crawls of the others."""
    others = [each for each in crawl_pipelines() if each is not pipeline]
    selected = context.run.asset_selection or context.job_def.asset_layer.selected_asset_keys
    if BACKFILL_TAG not in context.run.tags and selected.isdisjoint(keys(each.assets[0]) for each in others):
        return False
    has_inputs = [bool(Crawl.load(store, each, context.partition_key).inputs) for each in (pipeline, *others)]
    return any(has_inputs) and not has_inputs[0]


def _skipped(
    stage: Stage, keys: AssetKeys, cause: str, checks: Iterable[dg.AssetCheckKey] = ()
) -> dg.MaterializeResult:  # type: ignore[type-arg]
    """Without a result, a backfill over all assets would count as failed."""
    metadata: dict[str, Any] = {"skipped": cause, "computed": False}
    return dg.MaterializeResult(
        metadata=metadata,
        data_version=dg.DataVersion("none"),
        tags=never_unsynced(stage, keys),
        check_results=[
            dg.AssetCheckResult(check_name=each.name, passed=True, description=f"Skipped: {cause}") for each in checks
        ],
    )


def _result(
    context: dg.AssetExecutionContext, store: Storage, pipeline: Pipeline, done: Materialization, keys: AssetKeys
) -> dg.MaterializeResult:  # type: ignore[type-arg]
    asset, partition, is_release = done.manifest.origin.asset, context.partition_key, pipeline.partitions == "releases"
    if not is_release and [asset] == (keys.selected(pipeline, context.run) or pipeline.assets)[-1:]:
        try:
            update_report(store, pipeline, partition)
        except (UserError, OSError) as error:  # The data is committed by now.
            context.log.warning(f"the report was not written: {error}")
    standing = Standing.of(pipeline, asset, partition, funnel_of(Statuses(store, deep=False), pipeline, partition))
    results = [*map(_shown, done.checks), dg.AssetCheckResult(**standing.verdict)]
    selected = {each.name for each in context.selected_asset_check_keys}
    return dg.MaterializeResult(
        metadata=standing.metadata | materialization_metadata(store, pipeline, done),
        data_version=dg.DataVersion(done.manifest.digest),
        tags=never_unsynced(pipeline[asset], keys) if is_release else None,
        check_results=[each for each in results if each.check_name in selected],
    )


def _shown(result: CheckResult) -> dg.AssetCheckResult:
    return dg.AssetCheckResult(
        check_name=result.check.name,
        passed=not result.faults,
        severity=dg.AssetCheckSeverity.ERROR if result.check.blocking else dg.AssetCheckSeverity.WARN,
        description=inert(result.summary) or None,
        metadata={**result.figures, "faults": len(result.faults)},
    )


def _show_changes(context: dg.AssetExecutionContext, store: Storage, pipeline: Pipeline, keys: AssetKeys) -> None:
    """A command does this itself, once for all its runs."""
    if PROCESS_TAG not in context.run.tags:
        with suppress(UserError, OSError):  # The sensor's tick will fail with it.
            StatusBoard(context.instance, store, keys, context.run.run_id).follow(pipeline, context.partition_key)
