"""Compares what Dagster shows with what the store says, and reports only the differences."""

import time
from collections.abc import Iterator
from contextlib import suppress

import dagster as dg

from techpulse_curation.core import Pipeline, Stage
from techpulse_curation.core.crawl import keys_of
from techpulse_curation.errors import UserError
from techpulse_curation.lineage.status import Funnel, Statuses
from techpulse_curation.operations.checks import checks_of
from techpulse_curation.operations.materialize import Materialization
from techpulse_curation.orchestration.metadata import materialization_metadata
from techpulse_curation.orchestration.names import AssetKeys
from techpulse_curation.orchestration.processes import runs_in_pods
from techpulse_curation.orchestration.status.history import PartitionHistory, end_on_a_stale_partition
from techpulse_curation.orchestration.status.provenance import is_unsynced, provenance_tags
from techpulse_curation.orchestration.status.standing import Standing, funnel_of
from techpulse_curation.pipelines import RELEASES, crawl_pipelines
from techpulse_curation.store import Storage
from techpulse_curation.store.keys import is_valid_key

MOST_SECONDS_AFTER_A_RUN = 10.0

_Histories = dict[str, PartitionHistory]


class StatusBoard:
    """It sees one state of the store. `own_run` is a run that has done its work, although it has not yet ended."""

    def __init__(self, instance: dg.DagsterInstance, store: Storage, keys: AssetKeys, own_run: str = "") -> None:
        self._instance, self._store, self._keys, self._own_run = instance, store, keys, own_run
        self._shallow = Statuses(store, deep=False)
        # A pod need not have the crawls' sources or models.
        self._deep = self._shallow if runs_in_pods() else Statuses(self._shallow.store)
        pipelines = [*crawl_pipelines(), RELEASES]
        self._stored = {each.name: set(keys_of(self._shallow.store, each)) for each in pipelines}
        # Asking after every asset of a medium that has never been run would slow each command down.
        self._pipelines = [
            each
            for each in pipelines
            if each.named_plainly or self._stored[each.name] or instance.has_asset_key(keys(each.assets[0]))
        ]

    def follow(self, changed: Pipeline, since: str) -> None:
        """A change to a crawl can reach later crawls and releases. What takes too long is left to the sensor."""
        deadline = time.monotonic() + MOST_SECONDS_AFTER_A_RUN
        for pipeline, key in self.partitions():
            is_changed = pipeline is changed and key == since
            is_reached = changed is not RELEASES and (pipeline is RELEASES or key >= since)
            if (is_changed or is_reached) and time.monotonic() < deadline:
                self.update(pipeline, key, thorough=is_changed)
        self.finish()

    def add_partitions(self) -> None:
        """Those that were made with another Dagster instance, or whose history is lost."""
        for pipeline in self._pipelines:
            if new := self._stored[pipeline.name] - self._known(pipeline):
                self._instance.add_dynamic_partitions(pipeline.partitions, sorted(new))

    def partitions(self) -> Iterator[tuple[Pipeline, str]]:
        return ((each, key) for each in self._pipelines for key in sorted(self._known(each)) if is_valid_key(key))

    def update(self, pipeline: Pipeline, key: str, *, thorough: bool = True) -> None:
        """Unless it is `thorough`, it reads sources and models only if the store alone says something new."""
        shown = {stage.asset: PartitionHistory.read(self._instance, self._keys(stage.asset), key) for stage in pipeline}
        is_known = key in self._stored[pipeline.name] or any(each.materialization for each in shown.values())
        if not is_known or self._is_running(shown):
            return
        if not (thorough or self._differs(pipeline, shown, funnel_of(self._shallow, pipeline, key))):
            return
        funnel = funnel_of(self._deep, pipeline, key)
        if self._differs(pipeline, shown, funnel) and not self._has_moved_on(key, funnel):
            for stage in pipeline:
                self._report(pipeline, stage, shown, funnel)

    def finish(self) -> None:
        for pipeline in self._pipelines:
            known = self._known(pipeline)
            for stage in pipeline:
                end_on_a_stale_partition(self._instance, self._keys(stage.asset), known)

    def _known(self, pipeline: Pipeline) -> set[str]:
        return set(self._instance.get_dynamic_partitions(pipeline.partitions))

    def _is_running(self, shown: _Histories) -> bool:
        """A run's results replace its planned checks, and so would lie hidden under anything reported meanwhile."""
        ids = {each.planning_run for each in shown.values()} - {self._own_run}
        return any(not run.is_finished for run in filter(None, map(self._instance.get_run_by_id, filter(None, ids))))

    def _has_moved_on(self, key: str, funnel: Funnel) -> bool:
        """Whether a whole run has come between our view of the store and that of Dagster."""
        return any(each.manifest and each.manifest != self._store.current(asset, key) for asset, each in funnel.items())

    def _differs(self, pipeline: Pipeline, shown: _Histories, funnel: Funnel) -> bool:
        return any(
            _lacks_materialization(stage, shown, funnel) or _news(pipeline, stage, shown, funnel) for stage in pipeline
        )

    def _report(self, pipeline: Pipeline, stage: Stage, shown: _Histories, funnel: Funnel) -> None:
        before, status = shown[stage.asset], funnel.get(stage.asset)
        if status and (manifest := status.manifest) and _lacks_materialization(stage, shown, funnel):
            with suppress(UserError, FileNotFoundError):  # The check says that files are missing.
                shown[stage.asset] = before.with_materialization(
                    Standing.of(pipeline, stage.asset, before.key, funnel).metadata
                    | materialization_metadata(self._shallow.store, pipeline, Materialization(manifest, False, [])),
                    provenance_tags(stage, manifest, status.state == "fresh", self._keys, shown),
                    [check.name for check in checks_of(pipeline, stage)],
                )
        if standing := _news(pipeline, stage, shown, funnel):
            shown[stage.asset].report_check(standing)
            if before.materialization and shown[stage.asset] is before:
                before.report_observation(standing)


def _lacks_materialization(stage: Stage, shown: _Histories, funnel: Funnel) -> bool:
    """As after a wipe, or after a takedown, which revises versions outside any run."""
    if not ((status := funnel.get(stage.asset)) and status.manifest):
        return False
    return shown[stage.asset].version != status.manifest.version or (
        status.state == "fresh" and is_unsynced(stage, shown)
    )


def _news(pipeline: Pipeline, stage: Stage, shown: _Histories, funnel: Funnel) -> Standing | None:
    history = shown[stage.asset]
    if not (stage.asset in funnel or history.check or history.version):
        return None
    standing = Standing.of(pipeline, stage.asset, history.key, funnel, "missing" if history.version else "unwanted")
    return None if history.shows(standing) else standing
