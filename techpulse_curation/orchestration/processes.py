"""Where runs are carried out: in pods, or in the process of a command or a script."""

import os
import socket

import dagster as dg
import psutil

from techpulse_curation.orchestration.names import PROCESS_TAG

PODS_VARIABLE = "TECHPULSE_PODS"


def runs_in_pods() -> bool:
    return bool(os.environ.get(PODS_VARIABLE))


def process_tags() -> dict[str, str]:
    return {PROCESS_TAG: f"{os.getpid()}@{socket.gethostname()}"}


def fail_killed_runs(instance: dg.DagsterInstance) -> None:
    """A killed command cannot end its run, which would then hold a place in the UI's queue for ever."""
    unfinished = dg.RunsFilter(statuses=[dg.DagsterRunStatus.NOT_STARTED, dg.DagsterRunStatus.STARTED])
    for run in instance.get_runs(unfinished):
        pid, _, host = run.tags.get(PROCESS_TAG, "").partition("@")
        if host == socket.gethostname() and not psutil.pid_exists(int(pid)):
            instance.report_run_failed(run, "The command that ran this was killed.")
