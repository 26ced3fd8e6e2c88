"""The version folders in a store, whether current, replaced or never finished."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from techpulse_curation.engine.jobs import running_jobs
from techpulse_curation.store.assets import ALL_ASSETS
from techpulse_curation.store.keys import is_valid_key
from techpulse_curation.store.manifest import Manifest
from techpulse_curation.store.storage import Storage

# Nothing else is ever deleted, in case the store shares its folder with other files.
_VERSION = re.compile(r"[0-9a-f]{20}")


@dataclass(frozen=True)
class Version:
    store: Storage
    asset: str
    key: str
    name: str

    @property
    def folder(self) -> str:
        return f"{self.asset}/{self.key}/{self.name}"

    def manifest(self) -> Manifest | None:
        """None if it was never finished."""
        path = f"{self.folder}/manifest.json"
        return self.store.read_manifest(path) if self.store.files.exists(path) else None

    def is_current(self) -> bool:
        current = self.store.current(self.asset, self.key)
        return current is not None and current.version == self.name

    def size(self) -> int:
        return sum(self.store.files.sizes(self.folder).values())

    def is_needed(self) -> bool:
        """Jobs are looked at first, because one that ends meanwhile has made its version current."""
        jobs = running_jobs(self.store)
        manifest = self.manifest() if jobs else None
        in_use = (job.folder == self.folder or (manifest and manifest.digest in job.input_digests) for job in jobs)
        return any(in_use) or self.is_current()

    def delete_unless_needed(self) -> bool:
        if self.is_needed():
            return False
        # A run announces itself and then looks for finished work. In the opposite order, one of the two sees the other.
        for path in (f"{self.folder}/manifest.json", f"{self.folder}/receipts"):
            self.store.files.remove(path)
        if self.is_needed():
            return False
        self.store.files.remove(self.folder)
        return True


def stored_versions(store: Storage) -> Iterator[Version]:
    for asset in ALL_ASSETS:
        for key in filter(is_valid_key, store.files.names(asset)):
            names = store.files.names(f"{asset}/{key}")
            yield from (Version(store, asset, key, name) for name in names if _VERSION.fullmatch(name))
