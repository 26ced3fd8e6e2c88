"""What the sensors need to know about earlier runs."""

from dataclasses import dataclass, replace
from itertools import takewhile

import dagster as dg

from techpulse_curation.core import Pipeline
from techpulse_curation.orchestration.names import PROCESS_TAG, AssetKeys
from techpulse_curation.pipelines import crawl_pipelines

PARTITION_TAG = "dagster/partition"
DROP_TAG = "techpulse/drop"

# A tick may take 60 s. One that has used this much stops, and the next goes on from there.
TICK_SECONDS = 15.0

_UNFINISHED = [status for status in dg.DagsterRunStatus if status.name not in ("SUCCESS", "FAILURE", "CANCELED")]
# The runs of other pipelines have the same tags, as do those of a release with the name of a crawl.
_RUNS_AT_ONCE = 10


@dataclass(frozen=True)
class Runs:
    """Those of one pipeline."""

    instance: dg.DagsterInstance
    pipeline: Pipeline
    keys: AssetKeys

    def crawl_of(self, run: dg.DagsterRun) -> str | None:
        return run.tags.get(PARTITION_TAG) if self.keys.selected(self.pipeline, run) else None

    def latest(self, key: str, tag: str = PARTITION_TAG) -> dg.DagsterRun | None:
        cursor = None
        while True:
            runs = self.instance.get_runs(dg.RunsFilter(tags={tag: key}), cursor, _RUNS_AT_ONCE)
            if (own := next(filter(self.crawl_of, runs), None)) or len(runs) < _RUNS_AT_ONCE:
                return own
            cursor = runs[-1].run_id

    def earlier(self) -> list["Runs"]:
        """Those of each pipeline whose results this one may read."""
        before = takewhile(lambda each: each is not self.pipeline, crawl_pipelines())
        return [replace(self, pipeline=each) for each in before]

    def busy_crawls(self) -> set[str]:
        """Nothing waits for a terminal's run, which stays unfinished if its command is killed."""
        runs = self.instance.get_runs(dg.RunsFilter(statuses=_UNFINISHED))
        return {key for run in runs if (key := self.crawl_of(run)) and PROCESS_TAG not in run.tags}
