"""Deletes a mistaken crawl."""

from contextlib import suppress

from techpulse_curation.engine.jobs import running_jobs
from techpulse_curation.errors import UserError
from techpulse_curation.lineage.report.stored import report_path
from techpulse_curation.operations.removal.traces import leave_trace
from techpulse_curation.operations.removal.versions import stored_versions
from techpulse_curation.store.assets import ASSETS, SYNTHETIC
from techpulse_curation.store.crawls import crawl_keys, crawl_path
from techpulse_curation.store.lifts import LIFTS_FILE
from techpulse_curation.store.storage import Storage
from techpulse_curation.text.synthetic.replies import replies_folder


def remove_crawl(store: Storage, key: str) -> None:
    """Later crawls and releases that drew on it then show as stale. If this is interrupted, it can be repeated."""
    # A first run that failed leaves files, but no crawl to remember.
    if key not in store.files.names("raw"):
        crawl_keys(store, only=key)
    assets = (*ASSETS, SYNTHETIC)
    if any(job.crawl == key and job.asset in assets for job in running_jobs(store)):
        raise UserError(f"crawl {key} is being computed; end that run first")
    with suppress(UserError):  # A damaged crawl must be removable too.
        leave_trace(store, key)
    versions = [version for version in stored_versions(store) if version.key == key]
    for asset in reversed(assets):
        # Commits go first, so that no reader meets a manifest without its files.
        ours = [
            "commits",
            *(version.name for version in versions if version.asset == asset),
            "checksums.json",
            LIFTS_FILE,
        ]
        for name in ours:
            store.files.remove(f"{asset}/{key}/{name}")
        if not store.files.names(f"{asset}/{key}"):
            store.files.remove(f"{asset}/{key}")
    for path in (replies_folder(key), report_path(key), report_path(None), crawl_path(key)):
        store.files.remove(path)
