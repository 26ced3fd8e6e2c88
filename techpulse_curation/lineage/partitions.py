"""Finds the partitions that a question is about."""

from collections.abc import Sequence

from techpulse_curation.errors import UserError
from techpulse_curation.pipelines import RELEASES, crawl_keys, release_names
from techpulse_curation.store import Manifest, Storage


def stored_manifests(store: Storage, assets: Sequence[str], key: str | None = None) -> list[Manifest]:
    """Current versions, stale or not, by crawl and asset, and then releases. Finding none is an error."""
    by_crawl = [asset for asset in assets if asset not in RELEASES.assets]
    names = [name for name in release_names(store, None if by_crawl else key) if key in (None, name)]
    releases = [(asset, name) for asset in assets if asset in RELEASES.assets for name in names]
    crawls = [] if key and releases and key not in crawl_keys(store) else crawl_keys(store, key if by_crawl else None)
    partitions = [(asset, crawl) for crawl in crawls for asset in by_crawl] + releases
    if found := list(filter(None, (store.current(*each) for each in partitions))):
        return found
    raise UserError(
        f"{assets[0]} has not been materialized {f'for crawl {key}' if key else f'in {store.files.location()}'}"
    )
