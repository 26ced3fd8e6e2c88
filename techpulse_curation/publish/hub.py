"""Uploads a dataset to a repository on the Hugging Face Hub."""

import re
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

from huggingface_hub import CommitOperationAdd, CommitOperationDelete, DatasetInfo, HfApi, get_token
from huggingface_hub.errors import RepositoryNotFoundError

from techpulse_curation.errors import UserError, one_line
from techpulse_curation.publish.destination import dataset_files, earlier_dataset, refuse_overwriting, writing_order
from techpulse_curation.publish.formats import CHECKSUMS
from techpulse_curation.store import Manifest, Storage

MOST_FILES_IN_A_COMMIT = 99
MOST_FILES_IN_A_FOLDER = 10_000

_ADDRESS = re.compile(r"hf://datasets/([\w.-]+/[\w.-]+)/?", re.IGNORECASE)


class HubRepository:
    keeps_history = True

    def __init__(self, location: str, public: bool) -> None:
        if not (address := _ADDRESS.fullmatch(location)):
            raise UserError(f"name a repository on the Hub as hf://datasets/OWNER/NAME, not as {location}")
        if not get_token():
            raise UserError("uploading to the Hub needs a token; set HF_TOKEN, or run `hf auth login`")
        self._id, self._public, self._api = address[1], public, HfApi()
        with self._clear_errors():
            try:
                self._ours(self._info())
            except RepositoryNotFoundError:
                return

    def __str__(self) -> str:
        return f"hf://datasets/{self._id}"

    def check(self, store: Storage, manifest: Manifest) -> None:
        files, foreign = dataset_files(manifest), set[str]()
        with self._clear_errors(), suppress(RepositoryNotFoundError):
            info = self._info()
            foreign = _names(info) - self._ours(info)
        refuse_overwriting(self, foreign, files)
        if (count := len(files) + len({name.partition("/")[0] for name in foreign})) > MOST_FILES_IN_A_FOLDER:
            raise UserError(
                f"{self} would hold {count:,} files, and the Hub allows {MOST_FILES_IN_A_FOLDER:,} in a folder; "
                "raise shard_bytes in the recipe"
            )

    def receive(self, store: Storage, manifest: Manifest) -> None:
        """If it takes several commits, the checksums go in the first and return in the last, as in a folder."""
        files = dataset_files(manifest)
        message = f"Publish {manifest.origin.asset} {manifest.origin.crawl}, version {manifest.version}"
        with self._clear_errors():
            self._api.create_repo(self._id, repo_type="dataset", private=not self._public, exist_ok=True)
            info = self._info()
            ours = self._ours(info)
            steps: list[tuple[str, str | None]] = [(name, None) for name in sorted(ours - files.keys())]
            steps += ((name, files[name].path) for name in writing_order(files))
            is_replaced = CHECKSUMS in ours and self._read(info, CHECKSUMS) != store.files.read(files[CHECKSUMS].path)
            if len(steps) > MOST_FILES_IN_A_COMMIT and is_replaced:
                steps.insert(0, (CHECKSUMS, None))
            head = info.sha
            for start in range(0, len(steps), MOST_FILES_IN_A_COMMIT):
                operations = [self._operation(store, *step) for step in steps[start : start + MOST_FILES_IN_A_COMMIT]]
                head = self._api.create_commit(
                    self._id, operations, repo_type="dataset", commit_message=message, parent_commit=head
                ).oid

    def _operation(self, store: Storage, name: str, path: str | None) -> CommitOperationAdd | CommitOperationDelete:
        """A large file is sent at once, so that it need not stay in memory. The Hub skips those that it has."""
        if path is None:
            return CommitOperationDelete(name)
        addition = CommitOperationAdd(name, store.files.read(path))
        self._api.preupload_lfs_files(self._id, [addition], repo_type="dataset")
        return addition

    def _info(self) -> DatasetInfo:
        info = self._api.dataset_info(self._id)
        if not (info.private or self._public):
            raise UserError(f"{self} is public; use `techpulse publish --public` if the texts may be")
        if info.private and self._public:
            raise UserError(f"{self} is private already; leave out --public, or make it public on the Hub")
        return info

    def _ours(self, info: DatasetInfo) -> set[str]:
        return set(earlier_dataset(self, _names(info), partial(self._read, info)))

    def _read(self, info: DatasetInfo, name: str) -> bytes:
        with TemporaryDirectory() as cache:
            path = self._api.hf_hub_download(self._id, name, repo_type="dataset", revision=info.sha, cache_dir=cache)
            return Path(path).read_bytes()

    @contextmanager
    def _clear_errors(self) -> Iterator[None]:
        try:
            yield
        except UserError:
            raise
        except Exception as error:  # Each release of the client raises those of another HTTP library.
            cause = one_line(error.__cause__ or error)[:300]
            raise UserError(f"the upload to {self} failed, and is safe to repeat: {cause}") from error


def _names(info: DatasetInfo) -> set[str]:
    return {file.rfilename for file in info.siblings or ()}
