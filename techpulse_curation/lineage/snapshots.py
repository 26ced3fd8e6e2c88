"""A crawl as it stands or once stood: one version of each asset, each made from the one before it."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass

from techpulse_curation.errors import UserError
from techpulse_curation.store.assets import ASSETS
from techpulse_curation.store.manifest import Manifest
from techpulse_curation.store.storage import Storage


@dataclass(frozen=True)
class Snapshot:
    crawl: str
    manifests: dict[str, Manifest]
    """From `raw` on. They end before an asset that is missing or made from other documents, so the counts add up."""

    @property
    def last(self) -> Manifest:
        return list(self.manifests.values())[-1]

    @property
    def versions(self) -> list[str]:
        return [manifest.version for manifest in self.manifests.values()]

    def until(self, asset: str) -> "Snapshot":
        names = ASSETS[: ASSETS.index(asset) + 1]
        return Snapshot(self.crawl, {name: each for name, each in self.manifests.items() if name in names})


def current_snapshot(store: Storage, crawl: str) -> Snapshot:
    snapshot = _chained(crawl, {asset: store.current(asset, crawl) for asset in ASSETS})
    if not snapshot.manifests:
        raise UserError(f"raw has not been materialized for crawl {crawl}")
    return snapshot


def crawl_versions(store: Storage, crawl: str) -> dict[int, Snapshot]:
    """The states that runs left the crawl in, numbered from 1, without those that have been pruned since."""
    states = [*_earlier_states(store, crawl), current_snapshot(store, crawl)]
    return {
        number: snapshot
        for number, snapshot in enumerate(states, 1)
        if all(store.files.exists(f"{each.folder}/manifest.json") for each in snapshot.manifests.values())
    }


def _earlier_states(store: Storage, crawl: str) -> Iterator[Snapshot]:
    """A run commits in asset order, so a commit that does not go further than the one before it starts another."""
    commits = [
        store.read_manifest(f"{asset}/{crawl}/commits/{name}")
        for asset in ASSETS
        for name in store.files.names(f"{asset}/{crawl}/commits")
        if name.removesuffix(".json").isdecimal()
    ]
    state: dict[str, Manifest] = {}
    reached = -1
    for manifest in sorted(commits, key=lambda each: each.sequence):
        position = ASSETS.index(manifest.origin.asset)
        if position <= reached:
            yield _chained(crawl, state)
        state[manifest.origin.asset], reached = manifest, position


def _chained(crawl: str, manifests: Mapping[str, Manifest | None]) -> Snapshot:
    chain: dict[str, Manifest] = {}
    before = None
    for asset in ASSETS:
        manifest = manifests.get(asset)
        if manifest is None or (before and manifest.origin.inputs.get(before.origin.asset) != before.digest):
            break
        chain[asset] = before = manifest
    return Snapshot(crawl, chain)
