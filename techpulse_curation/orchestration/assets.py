"""One asset for each stage, partitioned by crawl."""

from typing import Any

import dagster as dg

from techpulse_curation.engine.stage import Stage
from techpulse_curation.orchestration.checks import CHECKS, Subject
from techpulse_curation.orchestration.kubernetes.pods import pod_options
from techpulse_curation.orchestration.metadata import column_schema, materialization_metadata, report_at_end_of_run
from techpulse_curation.orchestration.partitions import crawls
from techpulse_curation.orchestration.resources import user_errors_as_failures
from techpulse_curation.stages.crawl import STAGES
from techpulse_curation.stages.materialize import materialize

_DESCRIPTIONS = {
    "raw": "Every record of the crawl's files, with its payload.",
    "extracted": "Each page's main text, repaired, in the wanted languages.",
    "deduped": "One document for each group of copies, within and across crawls.",
    "filtered": "The documents that pass the quality and safety rules.",
    "classified": "The documents on a wanted topic, of a wanted quality.",
    "exported": "A validated dataset, with checksums and a card.",
}


def _asset(stage: type[Stage[Any]]) -> dg.AssetsDefinition:
    checks = [check for check in CHECKS if stage.name in check.assets]

    @dg.asset(
        name=stage.name,
        description=_DESCRIPTIONS[stage.name],
        group_name="curation",
        deps=[stage.upstream] if stage.upstream else [],
        partitions_def=crawls,
        code_version=str(stage.code_version),
        check_specs=[check.spec(stage.name) for check in checks],
        required_resource_keys={"store", "crawl", "runner"},
        metadata={"dagster/column_schema": column_schema(stage.schema)},
        **pod_options(stage.name),
    )
    def asset(context: dg.AssetExecutionContext) -> dg.MaterializeResult:  # type: ignore[type-arg]
        store, runner = context.resources.store, context.resources.runner
        with user_errors_as_failures():
            crawl, outcome = materialize(stage.name, context.partition_key, context.resources.crawl, store, runner)
            report_at_end_of_run(context, store)
            return dg.MaterializeResult(
                metadata=materialization_metadata(store, outcome, stage.schema),
                data_version=dg.DataVersion(outcome.manifest.digest),
                check_results=[check.result(Subject(store, runner, crawl, outcome.manifest)) for check in checks],
            )

    return asset


crawl_assets = [_asset(stage) for stage in STAGES.values()]
