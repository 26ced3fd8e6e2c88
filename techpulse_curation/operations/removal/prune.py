"""Deletes old versions and abandoned work."""

from collections.abc import Iterator
from dataclasses import dataclass

from rich.filesize import decimal

from techpulse_curation.engine.jobs import remove_notes_of_the_dead
from techpulse_curation.lineage.results import Result
from techpulse_curation.operations.removal.versions import Version, delete_unused_payloads, stored_versions
from techpulse_curation.pipelines import RELEASES
from techpulse_curation.store import Storage


@dataclass(frozen=True)
class Pruned(Result):
    versions: dict[str, int]
    """The size of each, by its folder."""
    payload_bytes: int
    dry_run: bool

    def lines(self) -> Iterator[str]:
        yield from (f"{folder}  {decimal(size)}" for folder, size in self.versions.items())
        size = decimal(sum(self.versions.values()) + self.payload_bytes)
        yield f"{'Would delete' if self.dry_run else 'Deleted'} {len(self.versions):,} versions, {size}."


def prune(store: Storage, *, dry_run: bool = False) -> Pruned:
    """Commits stay: they are small, and hold no text."""
    unneeded = [(each, each.size()) for each in stored_versions(store) if not (each.is_needed() or _pinned(each))]
    sizes = {version.folder: size for version, size in unneeded if dry_run or version.delete_unless_needed()}
    if not dry_run:
        remove_notes_of_the_dead(store)
    return Pruned(sizes, delete_unused_payloads(store, as_if_without=sizes if dry_run else None) or 0, dry_run)


def _pinned(version: Version) -> bool:
    releases = version.store.current_manifests(RELEASES.assets)
    return any(release.pinned_versions.get(f"{version.asset}/{version.key}") == version.name for release in releases)
