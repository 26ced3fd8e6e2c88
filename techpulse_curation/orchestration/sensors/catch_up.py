"""Makes concurrent runs end as runs in crawl order would.

Crawls affect each other only through `deduped`. So after any run from the UI or a sensor, a sweep goes once through
the crawls in order. It waits for runs under way, tries failed ones again, and refreshes each `deduped` that saw other
earlier crawls than there now are. It reads manifests only: never a source, a model or a file that a recipe names.
"""

import time
from functools import reduce
from typing import Any

import dagster as dg
from pydantic import BaseModel

from techpulse_curation.orchestration.local.instance import is_from_a_terminal
from techpulse_curation.orchestration.partitions import CRAWLS_NAME, crawls
from techpulse_curation.orchestration.sensors import runs
from techpulse_curation.store.assets import ASSETS
from techpulse_curation.store.keys import is_valid_key
from techpulse_curation.store.manifest import Manifest, fingerprint
from techpulse_curation.store.storage import Storage

ATTEMPTS = 3
MOST_NEW_RUNS = 200

_DEDUPED = "deduped"
_NO_CRAWLS = "none"
_ATTEMPT_TAG = "techpulse/attempt"
_EARLIER_TAG = "techpulse/earlier-crawls"
_UNATTENDED_TAGS = {"dagster/backfill", runs.DROP_TAG, _ATTEMPT_TAG}


class _Sweep(BaseModel):
    """The sensor's cursor. Its size does not depend on the number of crawls."""

    newest_run: int = 0
    passed: str | None = None
    """The last crawl that was found in order: empty before the first, and None between sweeps."""
    earlier: str = _NO_CRAWLS
    """A hash of the digests of `deduped`, up to that crawl."""

    def notice_new_runs(self, instance: dg.DagsterInstance) -> None:
        records = [each for each in instance.get_run_records(limit=MOST_NEW_RUNS) if each.storage_id > self.newest_run]
        self.newest_run = max((each.storage_id for each in records), default=self.newest_run)
        new = [each.dagster_run for each in records]
        touched = [key for run in new if (key := runs.crawl_of(run)) and not is_from_a_terminal(run)]
        if touched and (self.passed is None or min(touched) <= self.passed or len(new) == MOST_NEW_RUNS):
            self.passed, self.earlier = "", _NO_CRAWLS

    def advance(self, instance: dg.DagsterInstance, store: Storage) -> dg.RunRequest | str:
        """Goes on until a crawl needs a run. Otherwise says why it stopped."""
        if self.passed is None:
            return "Nothing to catch up on"
        deadline = time.monotonic() + runs.TICK_SECONDS
        busy = runs.busy_crawls(instance)
        keys = {*instance.get_dynamic_partitions(CRAWLS_NAME), *store.files.names(_DEDUPED)}
        for key in sorted(key for key in keys if key > self.passed and is_valid_key(key)):
            if busy and min(busy) <= key:
                return f"Waiting for the run of crawl {min(busy)}"
            deduped, last_run = store.current(_DEDUPED, key), runs.latest_run(instance, key)
            if request := self._retry(key, last_run) or self._refresh(store, deduped, last_run):
                return request
            self.passed = key
            if deduped:
                self.earlier = _extended(self.earlier, (key, deduped.digest))
            if time.monotonic() > deadline:
                return f"Checked the crawls up to {key}"
        self.passed = None
        return "Checked every crawl"

    def _retry(self, key: str, last_run: dg.DagsterRun | None) -> dg.RunRequest | None:
        if last_run is None or not last_run.is_failure or not _UNATTENDED_TAGS & last_run.tags.keys():
            return None
        attempt = int(last_run.tags.get(_ATTEMPT_TAG, 1)) + 1
        if attempt > ATTEMPTS:
            return None
        resources: Any = last_run.run_config.get("resources", {})
        config = {"resources": {name: resources[name] for name in ("crawl", "runner") if name in resources}}
        return self._request(key, runs.assets_of(last_run), last_run, attempt, config)

    def _refresh(
        self, store: Storage, deduped: Manifest | None, last_run: dg.DagsterRun | None
    ) -> dg.RunRequest | None:
        if deduped is None or not deduped.origin.recipe["across_crawls"] or _earlier_seen_by(deduped) == self.earlier:
            return None
        # One go for each state of the earlier crawls, whatever came of it, so that nothing can loop.
        if last_run and (last_run.tags.get(_EARLIER_TAG) == self.earlier or _was_cancelled(last_run)):
            return None
        key = deduped.origin.crawl
        stored = [asset for asset in ASSETS[ASSETS.index(_DEDUPED) :] if store.last_commit(asset, key)]
        return self._request(key, stored, last_run, attempt=1, config={})

    def _request(
        self, key: str, assets: list[str], last_run: dg.DagsterRun | None, attempt: int, config: dict[str, Any]
    ) -> dg.RunRequest:
        return dg.RunRequest(
            run_key=f"{key} after {last_run.run_id if last_run else self.earlier}",
            partition_key=key,
            asset_selection=[dg.AssetKey(asset) for asset in assets],
            run_config=config,
            tags={_ATTEMPT_TAG: str(attempt)} | ({_EARLIER_TAG: self.earlier} if _DEDUPED in assets else {}),
        )


def _was_cancelled(run: dg.DagsterRun) -> bool:
    return run.status is dg.DagsterRunStatus.CANCELED


def _earlier_seen_by(deduped: Manifest) -> str:
    """Asking the stage whether it is stale would read every earlier manifest again, for each crawl."""
    prefix, inputs = f"{_DEDUPED}/", sorted(deduped.origin.inputs.items())
    earlier = ((name.removeprefix(prefix), digest) for name, digest in inputs if name.startswith(prefix))
    return reduce(_extended, earlier, _NO_CRAWLS)


def _extended(earlier: str, crawl: tuple[str, str]) -> str:
    return fingerprint([earlier, crawl])


@dg.sensor(
    job_name=runs.CURATE,
    required_resource_keys={"store"},
    minimum_interval_seconds=10,
    default_status=dg.DefaultSensorStatus.RUNNING,
    description="Retries failed runs of drops and backfills, and refreshes what an earlier crawl has made stale.",
)
def catch_up(context: dg.SensorEvaluationContext) -> dg.SensorResult:
    sweep = _Sweep.model_validate_json(context.cursor or "{}")
    sweep.notice_new_runs(context.instance)
    outcome = sweep.advance(context.instance, context.resources.store)
    if isinstance(outcome, str):
        return dg.SensorResult(skip_reason=outcome, cursor=sweep.model_dump_json())
    return dg.SensorResult(
        run_requests=[outcome],
        dynamic_partitions_requests=[crawls.build_add_request([str(outcome.partition_key)])],
        cursor=sweep.model_dump_json(),
    )
