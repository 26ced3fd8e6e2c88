"""Tries what a deployment will need, from inside it and with its own rights. Each check says what it found."""

import json
import os
import time
import uuid
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import partial
from typing import Any

import dagster as dg

from techpulse_curation.core import Pipeline
from techpulse_curation.core.crawl import Crawl
from techpulse_curation.errors import UserError
from techpulse_curation.orchestration.kubernetes.pod_sensor import why_pending
from techpulse_curation.orchestration.kubernetes.pods import Pods
from techpulse_curation.orchestration.processes import runs_in_pods
from techpulse_curation.orchestration.sensors.drop_sensor import DROPS_VARIABLE, Watch
from techpulse_curation.pipelines import DEFAULT, stages
from techpulse_curation.store import Storage

Probe = Callable[[], str]

_OUTSIDE = "this is not a deployment; run `kubectl exec deploy/techpulse-daemon -- techpulse preflight`"
_RIGHTS = {("batch", "jobs"): ("create", "get", "delete"), ("", "pods"): ("get", "list", "delete")}


def checks(store: Storage, gpu_seconds: float) -> Iterator[tuple[str, Probe]]:
    yield "bucket", partial(_store, store)
    yield "drops", partial(_drops, store)
    yield "database", _database
    yield "cluster", _cluster
    yield "GPUs", partial(_gpus, gpu_seconds)


def _store(store: Storage) -> str:
    files, name = store.files, f"preflight-{uuid.uuid4().hex}"
    files.create(name, b"first")
    try:
        with suppress(FileExistsError):
            files.create(name, b"second")
        if files.read(name) != b"first":
            raise UserError(f"{files.location()} ignores conditional PUT, so racing runs could mix their results")
    finally:
        files.remove(name)
    return f"{files.location()} can be read, written and listed, and enforces conditional writes"


def _drops(store: Storage) -> str:
    if (watch := Watch.from_environment()) is None:
        return f"{DROPS_VARIABLE} is not set, so nothing is watched"
    names = watch.inbox.names()
    if watch.quiet_seconds:
        watch.inbox.is_receiving("preflight")
    through = f", for {' and '.join(each.name for each in watch.pipelines)}" * (watch.pipelines != [DEFAULT])
    for pipeline in (each for each in watch.pipelines if each is not DEFAULT):
        _require_extras(store, pipeline)
    return f"{os.environ[DROPS_VARIABLE]} can be listed, and holds {len(names):,}{through}"


def _require_extras(store: Storage, pipeline: Pipeline) -> None:
    """A step's pod has the same image as this one, unless the chart names another."""
    pods, crawl = Pods.from_environment(), Crawl(pipeline, "preflight")
    for asset in (asset for asset in pipeline.assets if not pods.of(asset).image):
        crawl.job(asset, store).gathered("code")


def _instance() -> dg.DagsterInstance:
    if not (runs_in_pods() and os.environ.get("DAGSTER_HOME")):
        raise UserError(_OUTSIDE)
    return dg.DagsterInstance.get()


def _database() -> str:
    with _instance() as instance:
        if type(instance.run_storage).__name__ != "PostgresRunStorage":
            raise UserError("Dagster's runs are not kept in Postgres, so pods cannot share them")
        return f"Postgres answers, and holds {instance.get_runs_count():,} runs"


def _launcher() -> Any:
    with _instance() as instance:
        return instance.run_launcher


def _cluster() -> str:
    namespace = _launcher().job_namespace
    from kubernetes.client import AuthorizationV1Api, VersionApi

    def allowed(**attributes: str) -> bool:
        review = {"spec": {"resourceAttributes": attributes | {"namespace": namespace}}}
        return bool(AuthorizationV1Api().create_self_subject_access_review(review).status.allowed)

    for (group, resource), verbs in _RIGHTS.items():
        if denied := [verb for verb in verbs if not allowed(group=group, resource=resource, verb=verb)]:
            raise UserError(f"this service account may not {' or '.join(denied)} {resource} in {namespace}")
    return f"Kubernetes {VersionApi().get_code().git_version} lets us run pods in {namespace}"


def _gpus(seconds: float) -> str:
    """Starts a real pod of each kind. A list of nodes would say nothing of a group that scales from zero."""
    launcher, pods = _launcher(), Pods.from_environment()
    holders = [asset for asset in dict.fromkeys([*stages(), *pods.assets]) if pods.of(asset).gpus_held]
    kinds = {json.dumps(pods.k8s_config(asset)): asset for asset in holders}
    found = [f"{asset}: {_probe(launcher, asset, json.loads(config), seconds)}" for config, asset in kinds.items()]
    return "; ".join(found) or "no asset asks for one"


def _probe(launcher: Any, asset: str, config: dict[str, Any], seconds: float) -> str:
    from dagster_k8s.client import DagsterKubernetesClient
    from dagster_k8s.container_context import K8sContainerContext
    from dagster_k8s.job import UserDefinedDagsterK8sConfig, construct_dagster_k8s_job

    step = K8sContainerContext(run_k8s_config=UserDefinedDagsterK8sConfig.from_dict(config))
    context = launcher.get_container_context_for_run(dg.DagsterRun("preflight")).merge(step)
    name, cluster = f"preflight-{uuid.uuid4().hex[:12]}", DagsterKubernetesClient.production_client()
    job = construct_dagster_k8s_job(
        context.get_k8s_job_config(None, launcher),
        ["sh", "-c", "nvidia-smi --list-gpus"],
        name,
        context.run_k8s_config,
    )
    cluster.create_namespaced_job_with_retries(job, context.namespace)
    try:
        pod = _when_ended(partial(cluster.get_pods_in_job, name, context.namespace), asset, seconds)
        output = " ".join(cluster.retrieve_pod_logs(pod.metadata.name, context.namespace).split())
    finally:
        cluster.delete_job(name, context.namespace)
    if pod.status.phase != "Succeeded":
        raise UserError(f"a pod for {asset} was scheduled, but sees no GPU ({output}); check the GPU Operator")
    return output


def _when_ended(find_pods: Callable[[], list[Any]], asset: str, seconds: float) -> Any:
    deadline, cause = time.monotonic() + seconds, None
    while time.monotonic() < deadline:
        for pod in find_pods():
            if pod.status.phase in ("Succeeded", "Failed"):
                return pod
            cause = why_pending(pod)
        time.sleep(1)
    raise UserError(f"after {seconds:g} s, a pod for {asset} {cause or 'has not run'}")
