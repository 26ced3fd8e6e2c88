"""Runs the assets in this process, on behalf of the command line."""

import signal
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass

import dagster as dg

from techpulse_curation.engine.runner import Runner
from techpulse_curation.errors import UserError
from techpulse_curation.orchestration.graph import BLEND, SYNTHESIZE, build_definitions
from techpulse_curation.orchestration.local.instance import open_instance, process_tags
from techpulse_curation.orchestration.local.sqlite import disk_faults_explained, synced_at_the_end
from techpulse_curation.orchestration.partitions import CRAWLS_NAME, RELEASES_NAME
from techpulse_curation.orchestration.sensors.runs import CURATE
from techpulse_curation.stages.crawl import Request
from techpulse_curation.store.assets import BLENDED, SYNTHETIC
from techpulse_curation.store.keys import validate_key
from techpulse_curation.store.storage import Storage

_QUIET = {"loggers": {"console": {"config": {"log_level": "CRITICAL"}}}}
_OWN_JOBS = {SYNTHETIC: (SYNTHESIZE, CRAWLS_NAME), BLENDED: (BLEND, RELEASES_NAME)}


@dataclass(frozen=True)
class RunReport:
    computed: list[str]
    """The assets that were not up to date already."""
    warnings: list[str]


@disk_faults_explained()
def launch(store: Storage, runner: Runner, key: str, assets: Sequence[str], request: Request) -> RunReport:
    # The request is lent as an object. As run config, a signed URL would be written to the event log.
    job_name, partitions = _OWN_JOBS.get(assets[-1], (CURATE, CRAWLS_NAME))
    job = build_definitions(store=store, runner=runner, crawl=request, release=request).resolve_job_def(job_name)
    with open_instance(store) as instance, synced_at_the_end(), _sigterm_restored():
        instance.add_dynamic_partitions(partitions, [validate_key(key)])
        result = job.execute_in_process(
            _QUIET,
            instance,
            partition_key=key,
            asset_selection=[dg.AssetKey(asset) for asset in assets],
            tags=process_tags(),
            raise_on_error=False,
        )
    failed_checks = [check for check in result.get_asset_check_evaluations() if not check.passed]
    for check in failed_checks:
        if check.severity is dg.AssetCheckSeverity.ERROR:
            raise UserError(f"the check {check.check_name} failed: {check.description}")
    _raise_failure(result)
    materializations = [event.materialization for event in result.get_asset_materialization_events()]
    return RunReport(
        computed=[each.asset_key.to_user_string() for each in materializations if each.metadata["computed"].value],
        warnings=[str(check.description) for check in failed_checks],
    )


@contextmanager
def _sigterm_restored() -> Iterator[None]:
    """Dagster leaves SIGINT's handler on SIGTERM too, and a job in a shell's background ignores SIGINT."""
    handler = signal.getsignal(signal.SIGTERM)
    try:
        yield
    finally:
        if handler is not None and signal.getsignal(signal.SIGTERM) != handler:
            signal.signal(signal.SIGTERM, handler)


def _raise_failure(result: dg.ExecuteInProcessResult) -> None:
    for event in result.get_step_failure_events():
        failure = event.step_failure_data
        if failure.error and failure.error.cls_name == dg.DagsterExecutionInterruptedError.__name__:
            raise UserError("interrupted; the same command goes on from the finished shards")
        if failure.user_failure_data:
            raise UserError(failure.user_failure_data.description)
        raise RuntimeError(f"{event.step_key} failed:\n{failure.error.to_string() if failure.error else ''}")
    if not result.success:
        raise RuntimeError(f"run {result.run_id} failed; `techpulse ui` shows its log")
