"""The choice between CPU and GPU."""

from collections.abc import Callable

from techpulse_curation.errors import UserError
from techpulse_curation.store import Device, DeviceRequest


def choose_device(request: DeviceRequest, gpu_obstacle: Callable[[], str | None]) -> Device:
    """`gpu_obstacle` says why a stage's GPU code cannot run here, or returns None if it can."""
    if request == "cpu":
        return "cpu"
    obstacle = gpu_obstacle()
    if obstacle and request == "cuda":
        raise UserError(f"cannot use the device cuda: {obstacle}")
    return "cpu" if obstacle else "cuda"
