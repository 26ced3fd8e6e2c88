"""Runs each asset's step as a Kubernetes pod of its own, when TECHPULSE_PODS names a file of settings for them."""

import os
from pathlib import Path
from typing import Any, Self

import dagster as dg
import yaml
from pydantic import BaseModel, ConfigDict, NonNegativeInt, ValidationError
from pydantic.alias_generators import to_camel

from techpulse_curation.errors import UserError
from techpulse_curation.orchestration.processes import PODS_VARIABLE, runs_in_pods
from techpulse_curation.pipelines import assets_having

SCHEDULER_VARIABLE = "TECHPULSE_SCHEDULER"
GPU = "nvidia.com/gpu"

_GPU_TOLERATION = {"key": GPU, "operator": "Exists", "effect": "NoSchedule"}
_STEP_RETRIES = dg.RetryPolicy(max_retries=3, delay=5, backoff=dg.Backoff.EXPONENTIAL)


class _Settings(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", alias_generator=to_camel, coerce_numbers_to_str=True)


class Pod(_Settings):
    """One entry under `assets` in the chart's values, which explain the keys."""

    image: str | None = None
    cpu: str | None = None
    memory: str | None = None
    gpus: NonNegativeInt = 0
    tolerations: tuple[dict[str, Any], ...] = ()
    node_selector: dict[str, str] = {}
    scheduler: str | None = None

    @property
    def gpus_held(self) -> int:
        return 0 if self.scheduler else self.gpus

    def k8s_config(self) -> dict[str, Any]:
        # Requests equal limits, because Dask starts a worker for each core that the limit allows.
        amounts = {"cpu": self.cpu, "memory": self.memory, GPU: self.gpus_held}
        resources = {name: str(amount) for name, amount in amounts.items() if amount}
        container: dict[str, Any] = {"resources": {"requests": resources, "limits": resources}}
        if self.image:
            container["image"] = self.image
        if self.scheduler:
            container["env"] = [{"name": SCHEDULER_VARIABLE, "value": self.scheduler}]
        tolerations = [*self.tolerations, *([_GPU_TOLERATION] if self.gpus_held else [])]
        return {
            "container_config": container,
            "pod_spec_config": {"tolerations": tolerations, "node_selector": self.node_selector},
        }


class Pods(_Settings):
    service_account: str | None = None
    """For steps, which read crawled pages and so get no access to the cluster."""
    assets: dict[str, Pod] = {}
    """By asset, over the entry `default`."""

    @classmethod
    def from_environment(cls) -> Self:
        if not (path := os.environ.get(PODS_VARIABLE)):
            return cls()
        try:
            return cls.model_validate(yaml.safe_load(Path(path).read_bytes()) or {})
        except ValidationError as invalid:
            error = invalid.errors()[0]
            raise UserError(f"{path}: {'.'.join(map(str, error['loc']))}: {error['msg']}") from None

    def of(self, asset: str) -> Pod:
        pod = Pod(gpus=int(asset in assets_having("uses_gpu")))
        for settings in filter(None, map(self.assets.get, ("default", asset))):
            pod = pod.model_copy(update={key: getattr(settings, key) for key in settings.model_fields_set})
        return pod

    def k8s_config(self, asset: str) -> dict[str, Any]:
        config = self.of(asset).k8s_config()
        config["pod_spec_config"]["automount_service_account_token"] = False
        if self.service_account:
            config["pod_spec_config"]["service_account_name"] = self.service_account
        return config


def pod_options(asset: str) -> dict[str, Any]:
    """Arguments for an asset. A step that lost its pod is tried again, and resumes from its finished shards."""
    return {
        "op_tags": {"dagster-k8s/config": Pods.from_environment().k8s_config(asset)},
        "retry_policy": _STEP_RETRIES if runs_in_pods() else None,
    }


def executor() -> dg.ExecutorDefinition:
    if not runs_in_pods():
        # Dask already spreads each step over the cores. A process for each step would only start it six times.
        return dg.in_process_executor
    from dagster_k8s import k8s_job_executor

    return k8s_job_executor.configured({"enable_owner_references": True})
