"""Makes concurrent runs end as runs in crawl order would.

Crawls affect each other only through the search for copies. So after any run from the UI or a sensor, a sweep goes
once through the crawls in order. It waits for runs under way, tries failed ones again, and refreshes each crawl that
saw other earlier crawls than there now are, or another result of an earlier pipeline.
It reads the store alone: never a source or a model.
"""

import time
from collections.abc import Sequence
from typing import Any

import dagster as dg
from pydantic import BaseModel

from techpulse_curation.core import Pipeline
from techpulse_curation.core.crawl import Crawl, keys_of
from techpulse_curation.engine.freshness import why_stale
from techpulse_curation.orchestration.failures import user_errors_as_failures
from techpulse_curation.orchestration.names import (
    BACKFILL_TAG,
    PARTITIONS,
    PROCESS_TAG,
    STORE,
    AssetKeys,
    job_for,
    sensor_for,
)
from techpulse_curation.orchestration.sensors import runs
from techpulse_curation.orchestration.sensors.runs import Runs
from techpulse_curation.pipelines import borrowed
from techpulse_curation.store import Storage, fingerprint
from techpulse_curation.store.keys import is_valid_key

ATTEMPTS = 3
MOST_NEW_RUNS = 200

_ATTEMPT_TAG = "techpulse/attempt"
_EARLIER_TAG = "techpulse/earlier-crawls"
_UNATTENDED_TAGS = {BACKFILL_TAG, runs.DROP_TAG, _ATTEMPT_TAG}


class _Sweep(BaseModel):
    """The sensor's cursor. Its size does not depend on the number of crawls."""

    newest_run: int = 0
    passed: str | None = None
    """The last crawl that was found in order: empty before the first, and None between sweeps."""

    def notice_new_runs(self, known: Runs, watched: Sequence[Runs]) -> None:
        records = [
            each for each in known.instance.get_run_records(limit=MOST_NEW_RUNS) if each.storage_id > self.newest_run
        ]
        self.newest_run = max((each.storage_id for each in records), default=self.newest_run)
        new = [each.dagster_run for each in records]
        touched = [
            key for run in new for each in watched if (key := each.crawl_of(run)) and PROCESS_TAG not in run.tags
        ]
        if touched and (self.passed is None or min(touched) <= self.passed or len(new) == MOST_NEW_RUNS):
            self.passed = ""

    def advance(self, known: Runs, watched: Sequence[Runs], store: Storage) -> dg.RunRequest | str:
        """Goes on until a crawl needs a run. Otherwise says why it stopped."""
        if self.passed is None:
            return "Nothing to catch up on"
        deadline = time.monotonic() + runs.TICK_SECONDS
        busy = {key for each in watched for key in each.busy_crawls()}
        keys = {*known.instance.get_dynamic_partitions("crawls"), *store.files.names(known.pipeline.assets[0])}
        for key in sorted(key for key in keys if key > self.passed and is_valid_key(key)):
            if busy and min(busy) <= key:
                return f"Waiting for the run of crawl {min(busy)}"
            last_run = known.latest(key)
            if request := _retry(known, key, last_run) or _refresh(known, store, key, last_run):
                return request
            self.passed = key
            if time.monotonic() > deadline:
                return f"Checked the crawls up to {key}"
        self.passed = None
        return "Checked every crawl"


def _retry(known: Runs, key: str, last_run: dg.DagsterRun | None) -> dg.RunRequest | None:
    if last_run is None or not last_run.is_failure or not _UNATTENDED_TAGS & last_run.tags.keys():
        return None
    if (attempt := int(last_run.tags.get(_ATTEMPT_TAG, 1)) + 1) > ATTEMPTS:
        return None
    resources: Any = last_run.run_config.get("resources", {})
    return dg.RunRequest(
        run_key=f"{key} after {last_run.run_id}",
        partition_key=key,
        asset_selection=list(map(known.keys, known.keys.selected(known.pipeline, last_run))),
        run_config={"resources": {name: resources[name] for name in ("crawl", "runner") if name in resources}},
        tags={_ATTEMPT_TAG: str(attempt)} | {tag: last_run.tags[tag] for tag in last_run.tags.keys() & {_EARLIER_TAG}},
    )


def _refresh(known: Runs, store: Storage, key: str, last_run: dg.DagsterRun | None) -> dg.RunRequest | None:
    """Only for other earlier crawls or pipelines. A new recipe or new code waits for a person to roll it out."""
    pipeline = known.pipeline
    assets = pipeline.assets if known.earlier() else pipeline.having("finds_copies")
    for stored in filter(None, (store.current(asset, key) for asset in assets)):
        if not ((lent := borrowed(stored)) or pipeline[stored.origin.asset].has("finds_copies")):
            continue
        job = Crawl(pipeline, key).as_made(stored).job(stored.origin.asset, store)
        changed = why_stale(job, stored, deep=False).inputs
        if not any(name in lent or name.startswith(f"{job.asset}/") for name in changed):
            continue
        # One go for each state of those, whatever came of it, so that nothing can loop.
        earlier = fingerprint(job.gathered("inputs"))
        if last_run and (last_run.tags.get(_EARLIER_TAG) == earlier or last_run.status is dg.DagsterRunStatus.CANCELED):
            return None
        later = pipeline.assets[pipeline.assets.index(job.asset) :]
        return dg.RunRequest(
            run_key=f"{key} after {last_run.run_id if last_run else earlier}",
            partition_key=key,
            asset_selection=[known.keys(asset) for asset in later if store.last_commit(asset, key)],
            tags={_ATTEMPT_TAG: "1", _EARLIER_TAG: earlier},
        )
    return None


def catch_up_sensor(pipeline: Pipeline, keys: AssetKeys) -> dg.SensorDefinition:
    @dg.sensor(
        name=sensor_for(pipeline, "catch_up"),
        job_name=job_for(pipeline.assets[-1]),
        required_resource_keys={STORE},
        minimum_interval_seconds=10,
        default_status=dg.DefaultSensorStatus.RUNNING,
        description="Retries failed runs of deliveries and backfills, and refreshes what an earlier crawl has staled.",
    )
    def catch_up(context: dg.SensorEvaluationContext) -> dg.SensorResult:
        sweep, known = _Sweep.model_validate_json(context.cursor or "{}"), Runs(context.instance, pipeline, keys)
        with user_errors_as_failures():
            store = getattr(context.resources, STORE).cached()
            earlier = known.earlier()
            watched = [known, *(earlier if earlier and keys_of(store, pipeline) else ())]
            sweep.notice_new_runs(known, watched)
            outcome = sweep.advance(known, watched, store)
        if isinstance(outcome, str):
            return dg.SensorResult(skip_reason=outcome, cursor=sweep.model_dump_json())
        added = PARTITIONS["crawls"].build_add_request([str(outcome.partition_key)])
        return dg.SensorResult([outcome], cursor=sweep.model_dump_json(), dynamic_partitions_requests=[added])

    return catch_up
