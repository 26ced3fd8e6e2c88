"""What the sensors need to know about earlier runs."""

from dataclasses import dataclass

import dagster as dg

from techpulse_curation.core import Pipeline
from techpulse_curation.orchestration.names import PROCESS_TAG, AssetKeys

PARTITION_TAG = "dagster/partition"
DROP_TAG = "techpulse/drop"

# A tick may take 60 s. One that has used this much stops, and the next goes on from there.
TICK_SECONDS = 15.0

_UNFINISHED = [status for status in dg.DagsterRunStatus if status.name not in ("SUCCESS", "FAILURE", "CANCELED")]
# A release can have the name of a crawl, and its runs then have the same tag.
_RECENT_RUNS = 10


@dataclass(frozen=True)
class Runs:
    """Those of one pipeline."""

    instance: dg.DagsterInstance
    pipeline: Pipeline
    keys: AssetKeys

    def crawl_of(self, run: dg.DagsterRun) -> str | None:
        return run.tags.get(PARTITION_TAG) if self.keys.selected(self.pipeline, run) else None

    def latest(self, key: str, tag: str = PARTITION_TAG) -> dg.DagsterRun | None:
        return next(
            filter(self.crawl_of, self.instance.get_runs(dg.RunsFilter(tags={tag: key}), limit=_RECENT_RUNS)), None
        )

    def busy_crawls(self) -> set[str]:
        """Nothing waits for a terminal's run, which stays unfinished if its command is killed."""
        runs = self.instance.get_runs(dg.RunsFilter(statuses=_UNFINISHED))
        return {key for run in runs if (key := self.crawl_of(run)) and PROCESS_TAG not in run.tags}
