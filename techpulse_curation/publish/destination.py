"""Copies a dataset out of the store: to a folder, a bucket, or the Hugging Face Hub."""

import hashlib
from collections.abc import Callable, Collection
from pathlib import PurePosixPath
from typing import Any, Protocol

import fsspec

from techpulse_curation.errors import UserError
from techpulse_curation.places import expanded, refuse_mistyped
from techpulse_curation.publish.card import SIGNATURE, declared_files
from techpulse_curation.publish.formats import CARD, CHECKSUMS, DATA_FILE, dataset_folder
from techpulse_curation.store import Manifest, Storage, StoredFile
from techpulse_curation.store.files import LocalFiles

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


class _Elsewhere:
    """Any other place that fsspec can write to, such as `gs://`, as far as a folder needs it."""

    def __init__(self, uri: str) -> None:
        self._uri, self._files = uri.rstrip("/"), fsspec.get_mapper(uri)
        self.read, self.write, self.remove = self._files.__getitem__, self._files.__setitem__, self._files.__delitem__

    def location(self) -> str:
        return self._uri

    def names(self, _: str) -> list[str]:
        return [name.partition("/")[0] for name in self._files]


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
        self._files: Any
        if not is_uri or scheme.lower() in ("file", "local"):
            self._files = LocalFiles(expanded(rest or location).absolute())
            if self._files.root.is_file():
                raise UserError(f"a dataset is a folder of files, but {self} is a file")
        else:
            try:
                self._files = (
                    Storage.at(location).files if scheme.lower() == "s3" else _Elsewhere(f"{scheme.lower()}://{rest}")
                )
            except (ValueError, ImportError) as error:
                raise UserError(f"cannot copy the dataset there: {error}") from error
        self._ours()

    def __str__(self) -> str:
        return str(self._files.location())

    def check(self, store: Storage, manifest: Manifest) -> None:
        self._refuse_if_inside(store)
        ours = self._ours()
        refuse_overwriting(self, {*self._files.names("")} - ours.keys(), dataset_files(manifest))
        for name, checksum in ours.items():
            if checksum and hashlib.sha256(self._files.read(name)).hexdigest() != checksum:
                raise UserError(f"{self}/{name} has been changed since it was copied there; move it or delete it")

    def receive(self, store: Storage, manifest: Manifest) -> None:
        files = dataset_files(manifest)
        # The card claims its files, so that a broken copy can be repeated. The checksums say that it is whole.
        for name in sorted(self._ours().keys() - {CARD}, key=lambda name: name != CHECKSUMS):
            self._files.remove(name)
        for name in writing_order(files):
            self._files.write(name, store.files.read(files[name].path))

    def _ours(self) -> dict[str, str | None]:
        return earlier_dataset(self, self._files.names(""), self._files.read)

    def _refuse_if_inside(self, store: Storage) -> None:
        """Replacing the files of a stored version would destroy it."""
        place = self._files.root.resolve() if isinstance(self._files, LocalFiles) else PurePosixPath(str(self))
        if any(place.is_relative_to(store.files.location(folder)) for folder in (*self._assets, *_RECORDS)):
            raise UserError(f"{self} is inside the store; choose a folder outside it")
