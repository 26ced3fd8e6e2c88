"""The version folders in a store, whether current, replaced or never finished."""

import re
from collections.abc import Collection, Iterator
from dataclasses import dataclass

from techpulse_curation.core import Pipeline
from techpulse_curation.core.crawl import Crawl
from techpulse_curation.engine.jobs import running_jobs
from techpulse_curation.pipelines import stages
from techpulse_curation.store import Manifest, Storage, StoredFile, payloads
from techpulse_curation.store.keys import is_valid_key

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

    def document_files(self) -> list[StoredFile]:
        """Also of a version that was never finished."""
        sizes = self.store.files.sizes(f"{self.folder}/documents")
        return [StoredFile(path=path, size=size, sha256="") for path, size in sizes.items()]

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
    for asset in stages():
        for key in filter(is_valid_key, store.files.names(asset)):
            names = store.files.names(f"{asset}/{key}")
            yield from (Version(store, asset, key, name) for name in names if _VERSION.fullmatch(name))


def delete_unused_payloads(store: Storage, as_if_without: Collection[str] | None = None) -> int | None:
    """Returns their size, or None if it must wait. Given the folders of versions, it only counts what would go too."""
    unused = store.files.sizes(payloads.FOLDER)
    holders = [asset for asset, stage in stages().items() if payloads.PAYLOAD.name in stage.schema.names]
    for version in stored_versions(store) if unused else ():
        if version.asset in holders and version.folder not in (as_if_without or ()):
            for file in payloads.payload_files(
                store.read_table(each, ["payload"]) for each in version.document_files()
            ):
                unused.pop(file.path, None)
    if unused and running_jobs(store):  # A job writes a payload before the document that refers to it.
        return None
    for path in unused if as_if_without is None else ():
        store.files.remove(path)
    return sum(unused.values())


def clear_caches(store: Storage, pipeline: Pipeline, key: str, ids: Collection[str] | None) -> None:
    crawl = Crawl(pipeline, key)
    for stage in pipeline:
        for step in stage.steps:
            step.clear_cache(crawl.job(stage.asset, store), ids)
