"""Deletes old versions and abandoned work."""

from collections.abc import Iterator

from techpulse_curation.engine.jobs import remove_notes_of_the_dead
from techpulse_curation.operations.removal.versions import Version, stored_versions
from techpulse_curation.store.assets import BLENDED
from techpulse_curation.store.storage import Storage


def prune(store: Storage, *, dry_run: bool = False) -> Iterator[tuple[Version, int]]:
    """Yields each version that goes, with its size. Commits stay: they are small, and hold no text."""
    for version in stored_versions(store):
        if version.is_needed() or _pinned(version):
            continue
        size = version.size()
        if dry_run or version.delete_unless_needed():
            yield version, size
    if not dry_run:
        remove_notes_of_the_dead(store)


def _pinned(version: Version) -> bool:
    releases = version.store.current_manifests([BLENDED])
    return any(release.pinned_versions.get(f"{version.asset}/{version.key}") == version.name for release in releases)
