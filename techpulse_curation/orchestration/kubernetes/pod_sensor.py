"""What dagster-k8s leaves undone: it says nothing of a pod that cannot start, and steps outlive a crashed run."""

import time
from typing import Any

import dagster as dg

from techpulse_curation.store import fingerprint

_RUN_LABEL = "dagster/run-id"
_STEP_LABEL = "dagster/op"
_USUAL_WAITS = ("ContainerCreating", "PodInitializing")
# A step that has just failed its run is still uploading its logs.
_SECONDS_TO_FINISH = 10


def why_pending(pod: Any) -> str | None:
    for condition in pod.status.conditions or ():
        if condition.type == "PodScheduled" and condition.status == "False":
            return f"cannot be scheduled: {condition.message or condition.reason}"
    for container in pod.status.container_statuses or ():
        if (waiting := container.state.waiting) and waiting.reason not in _USUAL_WAITS:
            return f"cannot start: {waiting.message or waiting.reason}"
    return None


@dg.sensor(
    name="pods",
    minimum_interval_seconds=15,
    default_status=dg.DefaultSensorStatus.RUNNING,
    description="Tells a run's log why one of its pods does not start, and stops the steps of runs that have ended.",
)
def pod_sensor(context: dg.SensorEvaluationContext) -> dg.SensorResult:
    from dagster_k8s import K8sRunLauncher
    from dagster_k8s.client import DagsterKubernetesClient

    instance = context.instance
    if not isinstance(launcher := instance.run_launcher, K8sRunLauncher):
        return dg.SensorResult(skip_reason="This instance does not launch its runs on Kubernetes")
    cluster, namespace = DagsterKubernetesClient.production_client(), launcher.job_namespace
    alive = "status.phase!=Succeeded,status.phase!=Failed"
    pods = cluster.core_api.list_namespaced_pod(namespace, label_selector=_RUN_LABEL, field_selector=alive).items

    reported, notes = (context.cursor or "").split(), {}
    for pod in pods:
        labels = pod.metadata.labels
        record = instance.get_run_record_by_id(labels[_RUN_LABEL])
        if record is None or pod.metadata.deletion_timestamp:
            continue
        who = f"Step {labels[_STEP_LABEL]}" if _STEP_LABEL in labels else "The run's pod"
        if _was_cut_short(record):
            # A run's own pod that still waits would otherwise take a node, only to find its run over.
            if _STEP_LABEL in labels or pod.status.phase == "Pending":
                cluster.delete_job(labels["job-name"], namespace)
                instance.report_engine_event(f"{who} was stopped, because its run has ended.", record.dagster_run)
        elif cause := why_pending(pod):
            # Once for each kind of cause, since the scheduler rewords its message as nodes come and go.
            mark = fingerprint([pod.metadata.uid, cause.partition(":")[0]])
            notes[mark] = f"{who} {cause}"
            if mark not in reported:
                instance.report_engine_event(notes[mark], record.dagster_run, step_key=labels.get(_STEP_LABEL))
    return dg.SensorResult(skip_reason=" ".join(notes.values()) or "No pod is stuck", cursor=" ".join(notes) or "-")


def _was_cut_short(record: dg.RunRecord) -> bool:
    run, ended = record.dagster_run, record.end_time or record.update_timestamp.timestamp()
    return run.is_finished and not run.is_success and time.time() - ended > _SECONDS_TO_FINISH
