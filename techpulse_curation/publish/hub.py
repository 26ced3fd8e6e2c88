"""Uploads a dataset to a repository on the Hugging Face Hub, as one commit."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from huggingface_hub import CommitOperationAdd, CommitOperationDelete, DatasetInfo, HfApi, get_token
from huggingface_hub.errors import RepositoryNotFoundError

from techpulse_curation.corpus.errors import UserError, one_line
from techpulse_curation.corpus.manifest import Manifest
from techpulse_curation.corpus.store import Store
from techpulse_curation.publish.destination import dataset_files, earlier_dataset, refuse_overwriting
from techpulse_curation.publish.formats import CARD

_ADDRESS = re.compile(r"hf://datasets/([\w.-]+/[\w.-]+)/?", re.IGNORECASE)


class HubRepository:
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

    def receive(self, store: Store, manifest: Manifest) -> None:
        """Large files go first, one at a time, and the Hub skips those that it has. Nothing shows until the commit."""
        files = dataset_files(manifest)
        with self._clear_errors():
            self._api.create_repo(self._id, repo_type="dataset", private=not self._public, exist_ok=True)
            info = self._info()
            ours = self._ours(info)
            refuse_overwriting(self, _names(info) - ours, files)
            additions = []
            for name, file in files.items():
                additions.append(CommitOperationAdd(name, store.files.read(file.path)))
                self._api.preupload_lfs_files(self._id, additions[-1:], repo_type="dataset")
            self._api.create_commit(
                self._id,
                [*additions, *(CommitOperationDelete(name) for name in sorted(ours - files.keys()))],
                repo_type="dataset",
                commit_message=f"Publish {manifest.origin.asset} {manifest.origin.crawl}, version {manifest.version}",
                parent_commit=info.sha,
            )

    def _info(self) -> DatasetInfo:
        info = self._api.dataset_info(self._id)
        if not (info.private or self._public):
            raise UserError(f"{self} is public; use `techpulse publish --public` if the texts may be")
        if info.private and self._public:
            raise UserError(f"{self} is private already; leave out --public, or make it public on the Hub")
        return info

    def _ours(self, info: DatasetInfo) -> set[str]:
        return earlier_dataset(self, _names(info), lambda: self._card(info))

    def _card(self, info: DatasetInfo) -> bytes:
        with TemporaryDirectory() as cache:
            path = self._api.hf_hub_download(self._id, CARD, repo_type="dataset", revision=info.sha, cache_dir=cache)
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
