"""One asset for each stage of any pipeline. It calls `materialize`, and shows what comes of that."""

import warnings
from collections.abc import Callable
from typing import Any

import dagster as dg

from techpulse_curation.core import Pipeline, Stage
from techpulse_curation.errors import UserError
from techpulse_curation.lineage.report.page import update_report
from techpulse_curation.operations.checks import CheckResult, checks_of
from techpulse_curation.operations.materialize import Materialization, materialize
from techpulse_curation.orchestration.kubernetes.pods import pod_options
from techpulse_curation.orchestration.metadata import column_schema, materialization_metadata
from techpulse_curation.orchestration.names import PARTITIONS, STORE, AssetKeys
from techpulse_curation.orchestration.resources import user_errors_as_failures
from techpulse_curation.pipelines import stages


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
        # Not on an optional asset: the UI would warn before every run that it has not been materialized.
        deps=[dg.AssetDep(keys(each), partition_mapping=mapping) for each in stage.inputs if not stages()[each].job],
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

    @dg.multi_asset(
        name=key.to_python_identifier(),
        specs=[spec],
        check_specs=checks,
        can_subset=bool(stage.job),  # Only then may the checks go without a result, as they must when nothing is made.
        required_resource_keys={STORE, request, "runner"},
        **pod_options(stage.asset),
    )
    def asset(context: dg.AssetExecutionContext) -> dg.MaterializeResult:  # type: ignore[type-arg]
        lent, partition = context.resources, context.partition_key
        store = getattr(lent, STORE)
        with user_errors_as_failures():
            done = materialize(stage.asset, partition, getattr(lent, request), store, lent.runner)
            if done is None:  # Without a result, a backfill over all assets would count as failed.
                skipped: dict[str, Any] = {
                    "skipped": f"{stage.key_prefix}{stage.steps[0].switch} is not set",
                    "computed": False,
                }
                return dg.MaterializeResult(metadata=skipped, data_version=dg.DataVersion("none"))
            hear(done)
            if not is_release and [stage.asset] == (keys.selected(pipeline, context.run) or pipeline.assets)[-1:]:
                try:
                    update_report(store, pipeline, partition)
                except (UserError, OSError) as error:  # The data is committed by now.
                    context.log.warning(f"the report was not written: {error}")
            selected = {each.name for each in context.selected_asset_check_keys}
            return dg.MaterializeResult(
                metadata=materialization_metadata(store, pipeline, done),
                data_version=dg.DataVersion(done.manifest.digest),
                check_results=[_shown(each) for each in done.checks if each.check.name in selected],
            )

    return asset


def _shown(result: CheckResult) -> dg.AssetCheckResult:
    return dg.AssetCheckResult(
        check_name=result.check.name,
        passed=not result.faults,
        severity=dg.AssetCheckSeverity.ERROR if result.check.blocking else dg.AssetCheckSeverity.WARN,
        description=result.summary or None,
        metadata={**result.figures, "faults": len(result.faults)},
    )
