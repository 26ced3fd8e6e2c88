"""Copies a dataset out of the store: to a folder, a bucket, or the Hugging Face Hub."""

import hashlib
from collections.abc import Callable, Collection
from pathlib import Path, PurePosixPath
from typing import Protocol

import fsspec
from fsspec.implementations.local import LocalFileSystem

from techpulse_curation.errors import UserError
from techpulse_curation.places import expanded, refuse_mistyped
from techpulse_curation.publish.card import SIGNATURE, declared_files
from techpulse_curation.publish.formats import CARD, CHECKSUMS, DATA_FILE, dataset_folder
from techpulse_curation.store import Manifest, Storage, StoredFile

# fsspec knows these too, but they cannot be written, or vanish with the process, or only wrap another.
_NO_PLACES = frozenset(
    """asyncwrapper blockcache cached data dir filecache generic git github http https libarchive memory reference
    simplecache tar zip""".split()  # noqa: SIM905
)
_RECORDS = ("copies", "crawls", "jobs", "payloads", "removed", "replies", "steps", "tombstones")


class Destination(Protocol):
    """An earlier dataset of ours there is replaced, and any other file is left alone."""

    keeps_history: bool

    def check(self, store: Storage, manifest: Manifest) -> None:
        """Raises if the dataset cannot go there. It writes nothing."""

    def receive(self, store: Storage, manifest: Manifest) -> None: ...


def dataset_files(manifest: Manifest) -> dict[str, StoredFile]:
    folder = f"{dataset_folder(manifest.folder)}/"
    return {file.path.removeprefix(folder): file for file in manifest.files if file.path.startswith(folder)}


def writing_order(names: Collection[str]) -> list[str]:
    return [CARD, *sorted(set(names) - {CARD, CHECKSUMS}), CHECKSUMS]


def earlier_dataset(place: object, present: Collection[str], read: Callable[[str], bytes]) -> dict[str, str | None]:
    """The files in a place that we wrote, with their checksums where a whole copy states them.

    The card and the checksums must both name a file, since its owner may have added their own to either.
    """
    lookalikes = {name for name in present if name in (CARD, CHECKSUMS) or DATA_FILE.fullmatch(name)}
    card = read(CARD) if CARD in present else b""
    if lookalikes and SIGNATURE.encode() not in card:
        raise UserError(
            f"{place} holds a {min(lookalikes)} that is not from an export or a release; choose another place"
        )
    ours: dict[str, str | None] = dict.fromkeys(declared_files(card))
    if CHECKSUMS in present:
        lines = (line.partition(" ") for line in read(CHECKSUMS).decode(errors="replace").splitlines())
        ours = {name: checksum for checksum, _, rest in lines if (name := rest.lstrip(" *")) in ours}
    return {name: checksum for name, checksum in (ours | {CARD: None, CHECKSUMS: None}).items() if name in present}


def refuse_overwriting(place: object, foreign: set[str], files: Collection[str]) -> None:
    if clashes := foreign.intersection(files):
        raise UserError(
            f"{place} holds a {min(clashes)} that was not written by this command; move it, or choose another place"
        )


class Folder:
    """A local folder, or one at a URI."""

    keeps_history = False

    def __init__(self, location: str, assets: Collection[str] = ()) -> None:
        """It must not lie among the versions of these assets."""
        self._assets = assets
        refuse_mistyped(location, "the place for the dataset")
        scheme, is_uri, rest = location.partition("://")
        if "::" in location or (is_uri and (scheme.lower() in _NO_PLACES or not rest.strip("/"))):
            raise UserError("a dataset goes to a folder, s3://BUCKET/PREFIX or hf://datasets/OWNER/NAME, without `::`")
        if is_uri and scheme.lower() == "s3":
            from techpulse_curation.store.s3 import split_location

            split_location(location)
        try:
            uri = f"{scheme.lower()}://{rest}" if is_uri else str(expanded(location).absolute())
            self._filesystem, self._root = fsspec.url_to_fs(uri, use_listings_cache=False)
        except (ValueError, ImportError) as error:
            raise UserError(f"cannot copy the dataset there: {error}") from error
        self._ours(self._present())

    def __str__(self) -> str:
        return str(self._filesystem.unstrip_protocol(self._root)).removeprefix("file://")

    def check(self, store: Storage, manifest: Manifest) -> None:
        self._refuse_if_inside(store)
        present = self._present()
        ours = self._ours(present)
        refuse_overwriting(self, present - ours.keys(), dataset_files(manifest))
        for name, checksum in ours.items():
            if checksum and hashlib.sha256(self._read(name)).hexdigest() != checksum:
                raise UserError(f"{self}/{name} has been changed since it was copied there; move it or delete it")

    def receive(self, store: Storage, manifest: Manifest) -> None:
        files = dataset_files(manifest)
        self._filesystem.makedirs(self._root, exist_ok=True)
        # The card claims its files, so that a broken copy can be repeated. The checksums say that it is whole.
        for name in sorted(self._ours(self._present()).keys() - {CARD}, key=lambda name: name != CHECKSUMS):
            self._filesystem.rm_file(f"{self._root}/{name}")
        for name in writing_order(files):
            self._write(name, store.files.read(files[name].path))

    def _read(self, name: str) -> bytes:
        return bytes(self._filesystem.cat_file(f"{self._root}/{name}"))

    def _write(self, name: str, content: bytes) -> None:
        if not isinstance(self._filesystem, LocalFileSystem):  # An object appears whole or not at all.
            self._filesystem.pipe_file(f"{self._root}/{name}", content)
            return
        draft = Path(self._root, ".techpulse.draft")
        try:
            draft.write_bytes(content)
            draft.replace(draft.with_name(name))
        finally:
            draft.unlink(missing_ok=True)

    def _present(self) -> set[str]:
        if not self._filesystem.exists(self._root):
            return set()
        if not self._filesystem.isdir(self._root):
            raise UserError(f"a dataset is a folder of files, but {self} is a file")
        return {PurePosixPath(path).name for path in self._filesystem.ls(self._root, detail=False)}

    def _ours(self, present: set[str]) -> dict[str, str | None]:
        return earlier_dataset(self, present, self._read)

    def _refuse_if_inside(self, store: Storage) -> None:
        """Replacing the files of a stored version would destroy it."""
        local = isinstance(self._filesystem, LocalFileSystem)
        place = Path(self._root).resolve() if local else PurePosixPath(str(self))
        if any(place.is_relative_to(store.files.location(folder)) for folder in (*self._assets, *_RECORDS)):
            raise UserError(f"{self} is inside the store; choose a folder outside it")
