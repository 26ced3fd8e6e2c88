"""Deletes a mistaken crawl."""

from contextlib import suppress

from techpulse_curation.core.crawl import crawl_path
from techpulse_curation.engine.jobs import running_jobs
from techpulse_curation.errors import UserError
from techpulse_curation.lineage.evaluation.stored import evaluations_folder
from techpulse_curation.lineage.report.stored import report_path
from techpulse_curation.operations.removal.traces import leave_trace
from techpulse_curation.operations.removal.versions import clear_caches, delete_unused_payloads, stored_versions
from techpulse_curation.pipelines import crawl_keys, crawl_pipelines, first_assets
from techpulse_curation.store import Storage
from techpulse_curation.store.lifts import LIFTS_FILE


def remove_crawl(store: Storage, key: str) -> None:
    """Later crawls and releases that drew on it then show as stale. If this is interrupted, it can be repeated."""
    # A first run that failed leaves files, but no crawl to remember.
    if not any(key in store.files.names(asset) for asset in first_assets()):
        crawl_keys(store, only=key)
    assets = [stage.asset for pipeline in crawl_pipelines() for stage in pipeline]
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
    delete_unused_payloads(store)
    store.files.remove(evaluations_folder(key))
    for pipeline in crawl_pipelines():
        clear_caches(store, pipeline, key, None)
        for path in (report_path(pipeline, key), report_path(pipeline, None), crawl_path(pipeline, key)):
            store.files.remove(path)
