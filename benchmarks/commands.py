"""Runs a command as a user would, measures all of its processes together, and prints the figures as Markdown."""

import compileall
import subprocess
import sys
import time
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryFile

import psutil

import techpulse_curation
from techpulse_curation.store import Manifest, Storage
from techpulse_curation_tests.support import ASSETS

CRAWL = "bench"
_SECONDS_BETWEEN_LOOKS = 0.25


@dataclass(frozen=True)
class Cost:
    seconds: float
    cpu_seconds: float
    """As last seen, so each process may be a quarter of a second short."""
    peak_bytes: int
    """Of all processes together. A page that several share counts once."""
    resident_bytes: int
    """The largest sum of resident sizes, in which such a page counts once for each."""
    output: str

    @property
    def cells(self) -> tuple[str, ...]:
        memory = (f"{size / 1e9:.2f}" for size in (self.peak_bytes, self.resident_bytes))
        return f"{self.seconds:,.1f}", f"{self.cpu_seconds:,.1f}", *memory


COST_COLUMNS = ("Clock, s", "CPU, s", "Peak memory, GB", "Sum of resident sizes, GB")


class _Meter:
    def __init__(self, root: psutil.Process) -> None:
        self._root = root
        self._cpu_seconds: dict[int, float] = {}
        self._peak = self._resident = 0

    def look(self) -> None:
        resident, family = 0, [self._root]
        with suppress(psutil.NoSuchProcess):
            family += self._root.children(recursive=True)
        for process in family:
            with suppress(psutil.NoSuchProcess):
                self._cpu_seconds[process.pid] = sum(process.cpu_times()[:2])
                resident += process.memory_info().rss
        # Shares take milliseconds to count, from the cores that are being timed. So only at a new high.
        if resident > self._resident:
            self._resident = resident
            self._peak = max(self._peak, sum(map(_share_of_memory, family)))

    def cost(self, seconds: float, output: str) -> Cost:
        return Cost(seconds, sum(self._cpu_seconds.values()), self._peak, self._resident, output)


def _share_of_memory(process: psutil.Process) -> int:
    """Only Linux tells the proportional size."""
    try:
        return process.memory_full_info().pss if psutil.LINUX else process.memory_info().rss
    except psutil.NoSuchProcess:
        return 0


def measured(*command: object) -> Cost:
    with TemporaryFile("w+") as output, TemporaryFile("w+") as errors:
        started = time.perf_counter()
        process = psutil.Popen([str(part) for part in command], stdout=output, stderr=errors)
        meter = _Meter(process)
        while process.poll() is None:
            meter.look()
            with suppress(psutil.TimeoutExpired):
                process.wait(_SECONDS_BETWEEN_LOOKS)
        seconds = time.perf_counter() - started
        output.seek(0)
        errors.seek(0)
        if process.returncode:
            sys.exit(f"{subprocess.list2cmdline(process.args)} failed:\n{errors.read()}")
        return meter.cost(seconds, output.read())


def techpulse(*arguments: object) -> Cost:
    return measured(sys.executable, "-m", "techpulse_curation.cli", *arguments)


def curate(source: Path, store: Path, *options: object) -> Cost:
    return techpulse("run", source, "--crawl", CRAWL, "--store", store, *options)


def compile_kernels(folder: Path) -> None:
    """They and the bytecode are compiled once for an installation, which is no part of a run's cost."""
    compileall.compile_dir(Path(techpulse_curation.__file__).parent, quiet=1)
    techpulse("demo", "--store", folder / "demo")


def manifests_in(store: Path) -> dict[str, Manifest]:
    return {asset: manifest for asset in ASSETS if (manifest := Storage.at(store).current(asset, CRAWL))}


def print_row(*cells: object) -> None:
    print("|", " | ".join(map(str, cells)), "|", flush=True)


def print_table(title: str, columns: Sequence[str], rows: Iterable[Sequence[object]] = ()) -> None:
    """Each row appears as soon as it is known."""
    print(f"\n### {title}\n")
    print_row(*columns)
    print("|" + "---|" * len(columns), flush=True)
    for row in rows:
        print_row(*row)


def print_time_by_asset(title: str, manifests: Mapping[str, Manifest], cost: Cost) -> None:
    seconds = {asset: manifest.seconds for asset, manifest in manifests.items()}
    seconds["start-up, indexes and checks"] = cost.seconds - sum(seconds.values())
    print_table(title, ("Asset", "In", "Kept", "Clock, s", "Share"))
    for name, spent in seconds.items():
        tally = manifests[name].tally if name in manifests else None
        counts = (f"{tally.documents_in:,}", f"{tally.documents_out:,}") if tally else ("", "")
        print_row(name, *counts, f"{spent:,.1f}", f"{spent / cost.seconds:.0%}")
    slices = (f'    "{name}" : {spent:.1f}' for name, spent in seconds.items())
    print("\n```mermaid", f"pie title {title}", *slices, "```", sep="\n", flush=True)
