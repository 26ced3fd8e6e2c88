"""Makes a release."""

from collections.abc import Iterator
from dataclasses import dataclass

from techpulse_curation.lineage.results import Result, table_lines
from techpulse_curation.lineage.status import PartitionStatus, Statuses, funnel_lines
from techpulse_curation.operations.publish import Dataset, deliver, destination_at, stale_warnings
from techpulse_curation.operations.session import Session
from techpulse_curation.pipelines import RELEASES
from techpulse_curation.pipelines.request import Request
from techpulse_curation.releases.report import ReleaseReport
from techpulse_curation.store.tombstones import require_finished_takedowns


@dataclass(frozen=True)
class Release(Result):
    name: str
    status: PartitionStatus
    report: ReleaseReport
    computed: bool
    dataset: Dataset

    def lines(self) -> Iterator[str]:
        yield from (*funnel_lines(f"Release {self.name}", [self.status]), "")
        yield from (*table_lines(self.report.splits), "", *table_lines(self.report.shares), "")
        yield from [f"Unchanged: {self.status.asset}"] * (not self.computed)
        yield from self.dataset.lines()


def blend(session: Session, name: str, request: Request, out: str | None) -> Release:
    store = session.store
    require_finished_takedowns(store)
    request.refuse_keys_beyond([RELEASES])
    job = request.applied_to(store, RELEASES, name).job(RELEASES.assets[0], store)
    job.rehearse()
    warnings = stale_warnings(store, [source for step in job.steps for source in step.sources()])
    destination = None if out is None else destination_at(store, out)
    (done,) = session.launch(name, RELEASES.assets, request)
    report, dataset = ReleaseReport.of(store, done.manifest), deliver(store, "Release", done.manifest, destination)
    warnings += [*report.warnings(job.settings), *dataset.warnings]
    return Release(
        name, Statuses(store).of(RELEASES, name)[job.asset], report, done.computed, dataset, warnings=warnings
    )
