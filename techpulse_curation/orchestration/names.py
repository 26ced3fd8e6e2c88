"""What Dagster calls our assets, jobs and partitions."""

from dataclasses import dataclass

import dagster as dg

from techpulse_curation.core import Pipeline, Stage
from techpulse_curation.pipelines import pipeline_of, stages

STORE = "techpulse_store"
"""The resource. A team's project may well have a `store` of its own."""
PROCESS_TAG = "techpulse/process"
"""Of a run that a command or a script makes in its own process."""
BACKFILL_TAG = "dagster/backfill"
PARTITIONS = {name: dg.DynamicPartitionsDefinition(name=name) for name in ("crawls", "releases")}


@dataclass(frozen=True)
class AssetKeys:
    prefix: tuple[str, ...] = ()

    def __call__(self, asset: str) -> dg.AssetKey:
        return dg.AssetKey([*self.prefix, *asset.split("/")])

    def selected(self, pipeline: Pipeline, run: dg.DagsterRun) -> list[str]:
        """Which of the assets that every partition goes through the run was to materialize."""
        if run.asset_selection is None:
            return pipeline.assets if run.job_name in map(job_for, (stage.asset for stage in pipeline)) else []
        return [asset for asset in pipeline.assets if self(asset) in run.asset_selection]


def parents(stage: Stage) -> list[str]:
    """Not an optional asset: the UI would warn before every run that it has not been materialized."""
    return [asset for asset in stage.inputs if not stages()[asset].job]


def sensor_for(pipeline: Pipeline, name: str) -> str:
    return name if pipeline.named_plainly else f"{name}_{pipeline.name}"


def job_for(asset: str) -> str:
    """The smallest job that has this asset."""
    pipeline = pipeline_of(asset)
    return pipeline[asset].job or pipeline.job or f"curate_{pipeline.name}"
