"""Drives the assets from a terminal, and reports what they did."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

from techpulse_curation.cli.funnel import funnel_lines, table_lines
from techpulse_curation.cli.progress import shown_progress
from techpulse_curation.cli.terminal import note, show, warn
from techpulse_curation.store import DeviceRequest
from techpulse_curation.engine.runner import Runner
from techpulse_curation.engine.workers import Workers
from techpulse_curation.errors import UserError
from techpulse_curation.lineage.partitions import stored_manifests
from techpulse_curation.lineage.status import PartitionStatus, assets_to_refresh, crawl_status, release_status
from techpulse_curation.operations.removal.lift import lift_obstacles
from techpulse_curation.publish.copies import noted
from techpulse_curation.publish.destination import Destination, Folder
from techpulse_curation.publish.formats import dataset_folder
from techpulse_curation.publish.validation import export_faults
from techpulse_curation.stages.crawl import Crawl, Request, recall
from techpulse_curation.stages.release import release_names, release_stage
from techpulse_curation.stages.warm_up import warm_up_workers
from techpulse_curation.store.assets import ASSETS, BLENDED, SYNTHETIC
from techpulse_curation.store.crawls import crawl_keys
from techpulse_curation.store.keys import order_warning
from techpulse_curation.store.manifest import Manifest
from techpulse_curation.store.storage import Storage
from techpulse_curation.store.tombstones import require_finished_takedowns, unfinished

if TYPE_CHECKING:
    from techpulse_curation.orchestration.local.launch import RunReport


@dataclass(frozen=True)
class Pipeline:
    store: Storage
    workers: int | None
    device: DeviceRequest
    scheduler: str | None

    def run(self, key: str, request: Request, out: str | None) -> None:
        crawl = request.applied_to(self.store, key)
        assets = crawl.wanted_assets
        if out is not None and "exported" not in assets:
            raise UserError(f"--out copies the export, which --until {crawl.until} does not make")
        destination = None if out is None else self._destination(out)
        if warning := order_warning(key, crawl_keys(self.store)):
            warn(warning)

        with Workers(self.workers, self.scheduler) as workers:
            self._materialize(workers, crawl, assets, request)

        if "exported" in assets:
            (export,) = stored_manifests(self.store, ["exported"], key)
            self._deliver("Export", export, destination)
        if SYNTHETIC in assets:
            (samples,) = stored_manifests(self.store, [SYNTHETIC], key)
            self._deliver("Samples", samples, None)

    def refresh(self, request: Request) -> None:
        crawls = [request.applied_to(self.store, key) for key in crawl_keys(self.store)]
        refreshed = False
        with Workers(self.workers, self.scheduler) as workers:
            # A run that lacks a GPU or an extra must not leave its recipe behind.
            for crawl in crawls if request != Request() else ():
                self._rehearse(workers, crawl, assets_to_refresh(self.store, crawl))
            request.accept(self.store, [crawl.key for crawl in crawls])
            for crawl in crawls:
                # Asked only now, because refreshing an earlier crawl can make this one stale.
                if assets := assets_to_refresh(self.store, crawl):
                    self._materialize(workers, crawl, assets, request)
                    refreshed = True
        known: dict[str, list[PartitionStatus]] = {}
        stale = [name for name in release_names(self.store) if release_status(self.store, name, known).cause]
        if obstacles := lift_obstacles(self.store):
            warn(obstacles[0])
        if pending := unfinished(self.store):
            warn(pending[0].unfinished_warning)
        elif not (refreshed or obstacles):
            show("Every crawl is up to date." if stale else "Everything is up to date.")
        for name in stale:
            note(f"The release {name} is stale, and stays as it is until you run `techpulse blend {name}`.")

    def recompute(self, workers: Workers, key: str) -> None:
        """Computes what follows from the stored `raw`, which is in the run so that Dagster hears of a revision."""
        crawl = recall(self.store, key)
        if not crawl.inputs:  # Its first run was killed at the end of raw.
            return
        stale = {"raw", *assets_to_refresh(self.store, crawl)}
        self._materialize(workers, crawl, [asset for asset in ASSETS if asset in stale], Request(keeps_raw=True))

    def blend(self, name: str, request: Request, out: str | None) -> None:
        stage = release_stage(self.store, name, request)
        stage.rehearse()
        sources = stage.sources()
        destination = None if out is None else self._destination(out)
        for source in sources:
            self._warn_if_stale(source)

        with Workers(self.workers, self.scheduler) as workers:
            launched = self._launch(workers, name, [BLENDED], request)

        status = release_status(self.store, name)
        assert status.manifest is not None
        assert status.report is not None
        show(*funnel_lines(name, [status], "Release"), "")
        show(*table_lines(status.report.splits), "", *table_lines(status.report.shares), "")
        # The check's own description holds only the first few.
        for warning in status.report.warnings(stage.recipe):
            warn(warning)
        if not launched.computed:
            show(f"Unchanged: {BLENDED}")
        self._deliver("Release", status.manifest, destination)

    def publish(self, asset: str, key: str, out: str, public: bool) -> None:
        (manifest,) = stored_manifests(self.store, [asset], key)
        destination = self._destination(out, public)
        self._warn_if_stale(manifest)
        with Workers(self.workers) as workers, shown_progress() as progress:
            spread = Runner(workers, progress=progress).mapper("validating", manifest.tally.bytes_out)
            if faults := export_faults(self.store, manifest, spread):
                raise UserError(f"nothing was published, because {asset} {key} is not valid: {faults[0]}")
        self._deliver("Validated", manifest, destination)

    def _deliver(self, title: str, manifest: Manifest, destination: Destination | None) -> None:
        show(f"{title}: {self.store.files.location(dataset_folder(manifest.folder))}")
        if destination is None:
            return
        destination.check(self.store, manifest)
        with noted(self.store, str(destination), manifest, warn, keeps_history=destination.keeps_history):
            # After the note, so that a takedown which begins now either stops this copy or names it.
            require_finished_takedowns(self.store)
            destination.receive(self.store, manifest)
        show(f"Copied to: {destination}")

    def _warn_if_stale(self, manifest: Manifest) -> None:
        asset, key = manifest.origin.asset, manifest.origin.crawl
        store = self.store
        for status in [release_status(store, key)] if asset == BLENDED else crawl_status(store, recall(store, key)):
            if status.asset == asset and status.cause:
                warn(f"{asset} {key} is stale ({status.cause}), and is used as it is")

    def _launch(self, workers: Workers, key: str, assets: Sequence[str], request: Request) -> "RunReport":
        from techpulse_curation.orchestration.local.launch import launch

        with shown_progress() as progress:
            return launch(self.store, Runner(workers, self.device, progress), key, assets, request)

    def _materialize(self, workers: Workers, crawl: Crawl, assets: Sequence[str], request: Request) -> None:
        warm_up_workers(workers, self.store, crawl)
        self._rehearse(workers, crawl, assets)
        report = self._launch(workers, crawl.key, assets, request)
        for warning in report.warnings:
            warn(warning)
        show(*funnel_lines(crawl.key, crawl_status(self.store, recall(self.store, crawl.key))))
        if unchanged := [asset for asset in assets if asset not in report.computed]:
            show(f"Unchanged: {', '.join(unchanged)}")

    def _rehearse(self, workers: Workers, crawl: Crawl, assets: Sequence[str]) -> None:
        """Finds a missing model, benchmark or GPU now, and not an hour into the run."""
        for asset in assets:
            stage = crawl.stage(asset, self.store)
            workers.pick_device(stage.pick_device, self.device)
            stage.rehearse()

    def _destination(self, location: str, public: bool = False) -> Destination:
        require_finished_takedowns(self.store)
        if location.lower().startswith(("hf:", "https://huggingface.co")):
            from techpulse_curation.publish.hub import HubRepository

            return HubRepository(location, public)
        if public:
            raise UserError("--public is for a repository on the Hub, as in hf://datasets/OWNER/NAME")
        return Folder(location)
