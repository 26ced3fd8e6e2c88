"""Shows what changes with no run to report it: a wipe, an edited source or step, new code, or a killed command."""

import time

import dagster as dg
from pydantic import BaseModel

from techpulse_curation.orchestration.failures import user_errors_as_failures
from techpulse_curation.orchestration.names import STORE, AssetKeys
from techpulse_curation.orchestration.processes import fail_killed_runs
from techpulse_curation.orchestration.sensors import runs
from techpulse_curation.orchestration.status.board import StatusBoard
from techpulse_curation.pipelines import stages
from techpulse_curation.store import fingerprint

LEAST_REST_SECONDS = 60
# Each request to S3 costs money, so a large store is read less often.
_REST_FOR_EACH_SECOND = 60
_FINISHED = [dg.DagsterRunStatus.SUCCESS, dg.DagsterRunStatus.FAILURE, dg.DagsterRunStatus.CANCELED]


class _StatusRound(BaseModel):
    """The sensor's cursor. A round compares every partition once, and may take several ticks."""

    events: str = ""
    """Dagster's wipes and last finished run, as they were when it began."""
    done: int | None = None
    """How many partitions it has compared, or None between rounds."""
    seconds: float = 0
    ended: float = 0

    def is_due(self, events: str) -> bool:
        rest = max(LEAST_REST_SECONDS, self.seconds * _REST_FOR_EACH_SECOND)
        return self.done is None and (events != self.events or time.time() >= self.ended + rest)

    def advance(self, board: StatusBoard) -> str:
        started = time.monotonic()
        board.add_partitions()
        partitions, done = list(board.partitions()), self.done or 0
        for pipeline, key in partitions[done:]:
            board.update(pipeline, key)
            done += 1
            if time.monotonic() > started + runs.TICK_SECONDS:
                break
        board.finish()
        self.done = done if done < len(partitions) else None
        self.seconds, self.ended = self.seconds + time.monotonic() - started, time.time()
        return f"Compared {done} of {len(partitions)} partitions with the store"


def _events(instance: dg.DagsterInstance, keys: AssetKeys) -> str:
    finished = instance.get_run_records(dg.RunsFilter(statuses=_FINISHED), limit=1, order_by="update_timestamp")
    assets = (each.asset_entry for each in instance.get_asset_records(list(map(keys, stages()))))
    wipes = sorted(f"{each.asset_key} {each.asset_details}" for each in assets)
    return fingerprint([wipes, [each.dagster_run.run_id for each in finished]])


def status_sensor(keys: AssetKeys) -> dg.SensorDefinition:
    @dg.sensor(
        name="techpulse_status",  # A project that holds our assets may have a `status` of its own.
        required_resource_keys={STORE},
        minimum_interval_seconds=10,
        default_status=dg.DefaultSensorStatus.RUNNING,
        description="Keeps the check `up_to_date` in step with `techpulse status`. It launches no run.",
    )
    def status(context: dg.SensorEvaluationContext) -> dg.SensorResult:
        fail_killed_runs(context.instance)
        current, said = _StatusRound.model_validate_json(context.cursor or "{}"), "Nothing has run since the last round"
        if current.is_due(events := _events(context.instance, keys)):
            current = _StatusRound(events=events, done=0)
        if current.done is not None:
            with user_errors_as_failures():
                said = current.advance(StatusBoard(context.instance, getattr(context.resources, STORE), keys))
        return dg.SensorResult(skip_reason=said, cursor=current.model_dump_json())

    return status
