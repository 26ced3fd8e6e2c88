"""The one runner: it skips or resumes a version, spreads its tasks, checks the accounts and commits last."""

import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime
from functools import partial
from typing import Any

from techpulse_curation.engine.accounting import discrepancies
from techpulse_curation.engine.devices import DeviceRequest
from techpulse_curation.engine.jobs import announced
from techpulse_curation.engine.lookup import write_index
from techpulse_curation.engine.progress import Progress, task_progress
from techpulse_curation.engine.revision import as_revised
from techpulse_curation.engine.shards import ShardWriter
from techpulse_curation.engine.stage import SCRATCH, Stage, Task, Work
from techpulse_curation.engine.workers import Item, Map, Result, Workers
from techpulse_curation.errors import UserError
from techpulse_curation.store.assets import ASSETS
from techpulse_curation.store.manifest import Device, Manifest, Origin, Shard, Tally, fingerprint


@dataclass(frozen=True)
class Outcome:
    manifest: Manifest
    computed: bool
    """False when the store already had this version."""


@dataclass(frozen=True)
class Runner:
    workers: Workers = field(default_factory=Workers)
    device: DeviceRequest = "auto"
    progress: Progress = lambda asset, done, total: None

    def run(self, stage: Stage[Any]) -> Outcome:
        stage = replace(stage, device=self.workers.pick_device(stage.pick_device, self.device))
        store = stage.store
        last_commit = store.last_commit(stage.name, stage.crawl)
        upstream = stage.upstream_manifest()
        origin = stage.origin(upstream)

        current = store.current(stage.name, stage.crawl)
        if current and current.version == as_revised(origin, current).version and not store.missing_files(current):
            return Outcome(current, computed=False)

        with announced(store, origin):
            earlier = _finished_earlier(stage, origin)
            manifest = earlier or self._compute_or_adopt(stage, origin, upstream)
            commits_so_far = sum(store.last_commit(asset, stage.crawl) for asset in ASSETS)
            manifest = manifest.model_copy(update={"sequence": commits_so_far + 1})
            store.files.remove(f"{manifest.folder}/{SCRATCH}")
            store.commit(manifest, after=last_commit)
        return Outcome(manifest, computed=earlier is None)

    def mapper(self, asset: str, size: int, device: Device = "cpu") -> Map:
        """A `map` on the workers that reports progress. `size` is the job's input in bytes."""

        def spread(function: Callable[[Item], Result], items: Sequence[Item]) -> list[Result]:
            results: dict[int, Result] = {}
            self.progress(asset, 0, len(items))
            task_progress.set(partial(self.progress, asset))
            for index, result in self.workers.map(function, items, size=size, device=device):
                results[index] = result
                self.progress(asset, len(results), len(items))
            return [results[index] for index in range(len(items))]

        return spread

    def _compute_or_adopt(self, stage: Stage[Any], origin: Origin, upstream: Manifest | None) -> Manifest:
        try:
            return self._compute(stage, origin, upstream)
        except (OSError, UserError):
            # A twin run that finishes first clears away the scratch files under this one. Its result will do.
            if twin := _finished_earlier(stage, origin):
                return twin
            raise

    def _plan(self, stage: Stage[Any], work: Work) -> Sequence[Task]:
        parts = (work.store, work.origin, work.folder, work.shards)
        return self.workers.coordinate(lambda spread: stage.plan(Work(*parts, spread)), work.map, stage.device)

    def _compute(self, stage: Stage[Any], origin: Origin, upstream: Manifest | None) -> Manifest:
        started = time.perf_counter()
        store, size = stage.store, stage.input_bytes(upstream)
        spread = self.mapper(stage.name, size, stage.device)
        work = Work(store, origin, store.version_folder(origin), upstream.filled_shards if upstream else [], spread)
        shards = _write_shards(stage, work, self._plan(stage, work))
        attachments = tuple(stage.finish(work, shards))
        manifest = Manifest(
            origin=origin,
            version=origin.version,
            folder=work.folder,
            digest=fingerprint([shard.documents.sha256 for shard in shards if shard.tally.documents_out]),
            tally=Tally.total(shard.tally for shard in shards),
            bytes_in=size,
            rules=stage.recipe.rules(),
            device=stage.device,
            seconds=time.perf_counter() - started,
            finished_at=datetime.now(UTC),
            shards=tuple(shards),
            attachments=attachments,
            pinned_versions=stage.pinned_versions(),
            index=write_index(work, shards, pages=stage.screens_takedowns),
            indexes_pages=stage.screens_takedowns,
        )
        if found := discrepancies(store, manifest, upstream):
            raise RuntimeError(f"{stage.name} of crawl {stage.crawl} does not add up: {'; '.join(found)}")
        store.files.write(f"{work.folder}/manifest.json", manifest.dump())
        return manifest


def _finished_earlier(stage: Stage[Any], origin: Origin) -> Manifest | None:
    """A whole version that is not current, because the recipe has been changed back or its run died at the end."""
    store = stage.store
    path = f"{store.version_folder(origin)}/manifest.json"
    if not store.files.exists(path):
        return None
    manifest = store.read_manifest(path)
    return None if store.missing_files(manifest) else manifest


def _write_shards(stage: Stage[Any], work: Work, tasks: Sequence[Task]) -> list[Shard]:
    writer = ShardWriter(stage, work.folder)
    finished = writer.finished(len(tasks))
    pending = {number: task for number, task in enumerate(tasks) if number not in finished}
    finished.update(zip(pending, work.map(writer.run, list(pending.items())), strict=True))
    return [shard for number in sorted(finished) for shard in finished[number]]
