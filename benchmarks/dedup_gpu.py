"""Checks and times the CUDA kernels on a card and, where RAPIDS is installed, the whole stage on both devices."""

import sys
import time
from collections.abc import Callable, Iterable
from functools import partial
from importlib import import_module
from importlib.util import find_spec
from tempfile import TemporaryDirectory
from typing import Any, TypeVar

import numpy as np

from benchmarks.dedup_runs import deduplicate, store_crawl
from benchmarks.dedup_scale import ordinary
from techpulse_curation.dedup.gpu import gpu_obstacle
from techpulse_curation.dedup.minhash import cpu
from techpulse_curation.store import Device, Manifest, Storage
from techpulse_curation.store.buffers import utf8_buffers

Result = TypeVar("Result")


def timed(job: Callable[[], Result]) -> tuple[Result, float]:
    started = time.perf_counter()
    return job(), time.perf_counter() - started


def compare_kernels() -> None:
    from techpulse_curation.dedup.minhash import cuda

    data, offsets = utf8_buffers(ordinary(range(16_000)))
    both: Iterable[tuple[Any, Any]] = zip(cpu.sketch(data, offsets), cuda.sketch(data, offsets), strict=True)
    if not all(np.array_equal(*arrays) for arrays in both):
        sys.exit("the sketches differ between the devices")
    for name, kernels in (("one core", cpu), ("the card, with transfers", cuda)):
        seconds = min(timed(partial(kernels.sketch, data, offsets))[1] for _ in range(5))
        print(f"sketches on {name}: {len(data) / 1e6 / seconds:,.0f} MB/s")


def run_stage(device: Device) -> Manifest:
    with TemporaryDirectory() as folder:
        store_crawl(Storage.at(folder), "crawl", 200_000, ordinary)
        manifest = deduplicate(Storage.at(folder), "crawl", device)
    print(f"the stage on {device}: {manifest.seconds:.1f} s, {manifest.tally.reasons}")
    return manifest


def main() -> None:
    if not (find_spec("cupy") and import_module("cupy").is_available()):
        sys.exit("this benchmark needs CuPy and an NVIDIA card")
    compare_kernels()
    if obstacle := gpu_obstacle(semantic=False):
        print(f"the whole stage is left out: {obstacle}")
    elif run_stage("cpu").files != run_stage("cuda").files:
        sys.exit("the documents, ledgers or segments differ between the devices")


if __name__ == "__main__":
    main()
