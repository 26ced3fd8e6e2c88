"""The job that evaluates a crawl, and the observations in which each asset shows its figures."""

from collections.abc import Iterator
from typing import Any

import dagster as dg

from techpulse_curation.engine.progress import as_log_lines
from techpulse_curation.lineage.evaluation.request import EvaluationRequest
from techpulse_curation.lineage.evaluation.results import CAVEAT, Evaluation
from techpulse_curation.lineage.links import address, browser_url
from techpulse_curation.orchestration.failures import user_errors_as_failures
from techpulse_curation.orchestration.kubernetes.pods import executor, pod_options
from techpulse_curation.orchestration.names import PARTITIONS, STORE, AssetKeys

_TYPES = {"tokens": int, "repeats": int, "seed": int, "rules": bool, "settings": dict}


def evaluation_job(keys: AssetKeys) -> dg.JobDefinition:
    config = {
        name: dg.Field(_TYPES.get(name, str), is_required=field.is_required(), description=field.description)
        for name, field in EvaluationRequest.model_fields.items()
    }
    pod = pod_options("evaluate")

    @dg.op(name="evaluate_crawl", config_schema=config, required_resource_keys={STORE}, tags=pod["op_tags"])
    def step(context: dg.OpExecutionContext) -> None:
        from techpulse_curation.operations.evaluate import evaluate_and_save  # It loads Numba.

        with user_errors_as_failures():
            store, request = getattr(context.resources, STORE), EvaluationRequest.of(**context.op_config)
            result = evaluate_and_save(store, context.partition_key, request, as_log_lines(context.log.info))
        for warning in result.warnings:
            context.log.warning(warning)
        context.log.info(repr(result))
        for observation in observations(result, keys):
            context.log_event(observation)

    @dg.job(
        name="evaluate_curation",  # A team's project may well have an `evaluate` of its own.
        description="Trains a small language model on each asset of a crawl, and scores it on a target text.",
        partitions_def=PARTITIONS["crawls"],
        executor_def=executor(),
    )
    def job() -> None:
        step()

    return job


def observations(evaluation: Evaluation, keys: AssetKeys) -> Iterator[dg.AssetObservation]:
    """None for a version that was asked for by name, since a partition stands for its current one."""
    page = dg.MetadataValue.url(browser_url() + address("/evaluation", crawl=evaluation.crawl))
    for asset, score in evaluation.assets.items():
        if score.bits_per_byte is None or "@" in evaluation.crawl:
            continue
        metadata: dict[str, Any] = {
            "bits_per_byte": score.bits_per_byte,
            "bits_per_byte_error": score.error,
            "target": evaluation.target,
            "method": f"{evaluation.method} {CAVEAT}",
            "evaluation": page,
        }
        if score.change:
            metadata["change"] = f"{score.change.verdict} ({score.change})"
        if score.rules:
            metadata["worth_of_rules"] = evaluation.as_json()[asset]["rules"]
        yield dg.AssetObservation(keys(asset), "Evaluated.", metadata, partition=evaluation.crawl)
