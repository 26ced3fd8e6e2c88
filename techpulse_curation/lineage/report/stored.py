"""Reports in the store. They hold excerpts, so they all lie in one folder that a takedown can delete."""

from collections.abc import Sequence
from pathlib import Path

from techpulse_curation.core import Pipeline
from techpulse_curation.errors import UserError
from techpulse_curation.lineage.snapshots import Snapshot, current_snapshot
from techpulse_curation.places import expanded
from techpulse_curation.store import Storage, fingerprint
from techpulse_curation.store.keys import validate_key

REPORTS = "reports"

_CRAWLS_IN_A_TREND = 12


def report_path(pipeline: Pipeline, crawl: str | None) -> str:
    return f"{REPORTS}/{pipeline.folder}{f'crawl-{validate_key(crawl)}' if crawl else 'all-crawls'}.html"


def crawls_up_to(store: Storage, pipeline: Pipeline, crawl: str) -> list[Snapshot]:
    """All that a crawl's report is made from, so that a later crawl does not outdate it."""
    earlier = [key for key in store.partitions(pipeline.assets[0]) if key < crawl]
    return [current_snapshot(store, pipeline, key) for key in [*earlier, crawl][-_CRAWLS_IN_A_TREND:]]


def stamp(snapshots: Sequence[Snapshot]) -> str:
    return fingerprint([snapshot.versions for snapshot in snapshots])


def update_report(store: Storage, pipeline: Pipeline, crawl: str) -> None:
    """Writes the crawl's report the quick way, unless the one that is there is about the same versions."""
    path = report_path(pipeline, crawl)
    if store.files.exists(path) and stamp(crawls_up_to(store, pipeline, crawl)).encode() in store.files.read(path):
        return
    from techpulse_curation.lineage.report.page import render_report

    store.files.write(path, render_report(store, pipeline, crawl, quick=True).encode())


def write_report(store: Storage, pipeline: Pipeline, crawl: str | None, out: Path | None) -> str:
    """Into the store, or else into a local file or folder. Returns the page's location."""
    from techpulse_curation.lineage.report.page import render_report

    if out and ":/" in out.as_posix() and not out.drive:
        raise UserError("--out takes a local file; without it, the report goes into the store")
    page, path = render_report(store, pipeline, crawl).encode(), report_path(pipeline, crawl)
    if out is None:
        store.files.write(path, page)
        return store.files.location(path)
    file = expanded(out) / Path(path).name if expanded(out).is_dir() else expanded(out)
    file.parent.mkdir(parents=True, exist_ok=True)
    file.write_bytes(page)
    return str(file)
