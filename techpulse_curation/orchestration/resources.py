"""What the assets are lent: the store, the runner, and what this run asks of the crawl."""

import os
from collections.abc import Callable, Iterator
from functools import partial
from typing import get_args

import dagster as dg

from techpulse_curation.engine.progress import as_log_lines
from techpulse_curation.engine.runner import Runner
from techpulse_curation.engine.workers import Workers
from techpulse_curation.orchestration.failures import PlainFailure, user_errors_as_failures
from techpulse_curation.orchestration.kubernetes.pods import SCHEDULER_VARIABLE
from techpulse_curation.orchestration.launchpad import request_from, request_schema
from techpulse_curation.pipelines.request import Request
from techpulse_curation.places import DEFAULT_STORE, STORE_VARIABLE
from techpulse_curation.store import DeviceRequest, Storage


def store_at(location: str | os.PathLike[str] | None) -> dg.ResourceDefinition:
    @dg.resource(description="Where documents, ledgers and manifests are kept.")
    def store() -> Storage:
        with user_errors_as_failures():
            return Storage.at(os.fspath(location or os.environ.get(STORE_VARIABLE) or DEFAULT_STORE))

    return store


def request(partitions: str) -> dg.ResourceDefinition:
    @dg.resource(request_schema(partitions), description="What this run asks for. What is left out stays as it was.")
    def request(context: dg.InitResourceContext) -> Callable[[], Request]:
        # The step reads it, so that a mistake fails that step and not the set-up of the run.
        return partial(request_from, context.resource_config)

    return request


@dg.resource(
    {
        "workers": dg.Field(int, is_required=False, description="Local processes. Default: one for each core."),
        "device": dg.Field(dg.Enum("device", [dg.EnumValue(each) for each in get_args(DeviceRequest)]), "auto"),
        "scheduler": dg.Field(str, is_required=False, description="The address of a Dask cluster to use instead."),
    },
    description="Where shards are computed.",
)
def runner(context: dg.InitResourceContext) -> Iterator[Runner]:
    config = context.resource_config
    if config.get("workers", 1) < 1:
        raise PlainFailure("workers must be 1 or more")
    with Workers(config.get("workers"), config.get("scheduler") or os.environ.get(SCHEDULER_VARIABLE)) as workers:
        yield Runner(workers, config["device"], as_log_lines(dg.get_dagster_logger().info))
