"""Reports in the store. They hold excerpts, so they all lie in one folder that a takedown can delete."""

from collections.abc import Sequence

from techpulse_curation.core import Pipeline
from techpulse_curation.lineage.snapshots import Snapshot, current_snapshot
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
