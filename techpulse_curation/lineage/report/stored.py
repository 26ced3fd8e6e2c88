"""Reports in the store. They hold excerpts, so they all lie in one folder that a takedown can delete."""

from collections.abc import Sequence

from techpulse_curation.lineage.snapshots import Snapshot, current_snapshot
from techpulse_curation.store.keys import validate_key
from techpulse_curation.store.manifest import fingerprint
from techpulse_curation.store.storage import Storage

REPORTS = "reports"

_CRAWLS_IN_A_TREND = 12


def report_path(crawl: str | None) -> str:
    return f"{REPORTS}/crawl-{validate_key(crawl)}.html" if crawl else f"{REPORTS}/all-crawls.html"


def crawls_up_to(store: Storage, crawl: str) -> list[Snapshot]:
    """All that a crawl's report is made from, so that a later crawl does not outdate it."""
    earlier = [key for key in store.partitions("raw") if key < crawl]
    return [current_snapshot(store, key) for key in [*earlier, crawl][-_CRAWLS_IN_A_TREND:]]


def stamp(snapshots: Sequence[Snapshot]) -> str:
    return fingerprint([snapshot.versions for snapshot in snapshots])


def update_report(store: Storage, crawl: str) -> None:
    """Writes the crawl's report the quick way, unless the one that is there is about the same versions."""
    path = report_path(crawl)
    if store.files.exists(path) and stamp(crawls_up_to(store, crawl)).encode() in store.files.read(path):
        return
    from techpulse_curation.lineage.report.page import render_report

    store.files.write(path, render_report(store, crawl, quick=True).encode())
