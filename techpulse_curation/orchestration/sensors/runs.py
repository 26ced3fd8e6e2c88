"""What the sensors need to know about earlier runs."""

import dagster as dg

from techpulse_curation.orchestration.local.instance import is_from_a_terminal
from techpulse_curation.store.assets import ASSETS

CURATE = "curate"
PARTITION_TAG = "dagster/partition"
DROP_TAG = "techpulse/drop"

# A tick may take 60 s. One that has used this much stops, and the next goes on from there.
TICK_SECONDS = 15.0

_UNFINISHED = [status for status in dg.DagsterRunStatus if status.name not in ("SUCCESS", "FAILURE", "CANCELED")]
# A release can have the name of a crawl, and its runs then have the same tag.
_RECENT_RUNS = 10


def assets_of(run: dg.DagsterRun) -> list[str]:
    """Which of the six assets the run was to materialize."""
    if run.asset_selection is None:
        return list(ASSETS) if run.job_name == CURATE else []
    return [asset for asset in ASSETS if dg.AssetKey(asset) in run.asset_selection]


def crawl_of(run: dg.DagsterRun) -> str | None:
    return run.tags.get(PARTITION_TAG) if assets_of(run) else None


def latest_run(instance: dg.DagsterInstance, key: str, tag: str = PARTITION_TAG) -> dg.DagsterRun | None:
    return next(filter(crawl_of, instance.get_runs(dg.RunsFilter(tags={tag: key}), limit=_RECENT_RUNS)), None)


def busy_crawls(instance: dg.DagsterInstance) -> set[str]:
    """Nothing waits for a terminal's run, which stays unfinished if its command is killed."""
    runs = instance.get_runs(dg.RunsFilter(statuses=_UNFINISHED))
    return {key for run in runs if (key := crawl_of(run)) and not is_from_a_terminal(run)}
