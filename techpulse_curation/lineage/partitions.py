"""Finds the partitions that a question is about."""

from collections.abc import Iterator, Sequence

from techpulse_curation.errors import UserError
from techpulse_curation.stages.release import release_names
from techpulse_curation.store.assets import BLENDED
from techpulse_curation.store.crawls import crawl_keys
from techpulse_curation.store.manifest import Manifest
from techpulse_curation.store.storage import Storage


def stored_manifests(store: Storage, assets: Sequence[str], key: str | None = None) -> Iterator[Manifest]:
    """Current versions, stale or not, by crawl and asset, and then releases. Finding none is an error."""
    found = False
    for asset, each_key in _partitions(store, assets, key):
        if manifest := store.current(asset, each_key):
            found = True
            yield manifest
    if not found:
        where = f"for crawl {key}" if key else f"in {store.files.location()}"
        raise UserError(f"{assets[0]} has not been materialized {where}")


def _partitions(store: Storage, assets: Sequence[str], key: str | None) -> list[tuple[str, str]]:
    by_crawl = [asset for asset in assets if asset != BLENDED]
    if not by_crawl:
        return [(BLENDED, name) for name in release_names(store, key)]
    releases = [(BLENDED, name) for name in release_names(store) if key in (None, name)] if BLENDED in assets else []
    crawls = [] if key and releases and key not in crawl_keys(store) else crawl_keys(store, key)
    return [(asset, crawl) for crawl in crawls for asset in by_crawl] + releases
