"""Datasets on the Hugging Face Hub. Its client lists them, and their files are streamed like any on the web."""

import os
import re
from collections.abc import Callable, Collection
from dataclasses import dataclass, field
from typing import Any, Self, TypeVar
from urllib.parse import unquote

import requests
from huggingface_hub import HfApi, constants, hf_hub_url
from huggingface_hub import errors as hub_errors
from huggingface_hub.hf_api import RepoFile
from huggingface_hub.utils import build_hf_headers

from techpulse_curation.errors import MissingInput, PassingFault, UserError, suggestion
from techpulse_curation.sources import dataset_layout as layout
from techpulse_curation.sources.dataset_layout import CARD, DEFAULT_CONFIG, DatasetConfig, Files, Splits
from techpulse_curation.sources.files import Source
from techpulse_curation.sources.local import WILDCARD
from techpulse_curation.sources.locations import with_options, without_secrets
from techpulse_curation.sources.services import PATIENT, Refused, Service
from techpulse_curation.sources.web import WebFile

Result = TypeVar("Result")

_ADDRESS = re.compile(
    r"datasets/(?P<id>[\w.-]+/[\w.-]+)(?:@(?P<revision>refs/(?:convert/[\w.-]+|pr/\d+)|[^/]+))?(?:/(?P<path>.*))?",
    re.IGNORECASE,
)
_COMMIT = re.compile(r"[0-9a-f]{40}")
_TIMEOUT_SECONDS = 30
_TOKEN_ADVICE = "set HF_TOKEN to a token that may read it, on the workers too"


@dataclass(frozen=True)
class Repository:
    id: str
    revision: str | None

    def __str__(self) -> str:
        return f"hf://datasets/{self.id}{f'@{self.revision}' if self.revision else ''}"

    def commit(self, *, is_patient: bool = True) -> str:
        def ask(api: HfApi) -> Any:
            return api.dataset_info(self.id, revision=self.revision, timeout=_TIMEOUT_SECONDS, expand=["sha"]).sha

        if not isinstance(commit := self._ask(ask, is_patient=is_patient), str):
            raise UserError(f"the Hub names no commit for {self}; check HF_ENDPOINT")
        return commit

    def files(self, commit: str, folder: str) -> Files:
        def ask(api: HfApi) -> list[Any]:
            return list(api.list_repo_tree(self.id, folder, recursive=True, revision=commit, repo_type="dataset"))

        service = Service(authorize=_with_token)

        def source(path: str, size: int) -> Source:
            url = hf_hub_url(self.id, path, repo_type="dataset", revision=commit, endpoint=_endpoint())
            # To cut any other format would download it twice.
            options: dict[str, Any] = {"service": service, "splittable": path.lower().endswith(".parquet")}
            return Source(path, HubFile(url, size, checksum=f"commit:{commit}", address=f"{self}/{path}", **options))

        return {each.path: source(each.path, each.size) for each in self._ask(ask) if isinstance(each, RepoFile)}

    def _ask(self, question: Callable[[HfApi], Result], *, is_patient: bool = True) -> Result:
        retry = PATIENT.new(total=None)
        for retries_left in reversed(range(5 if is_patient else 1)):
            try:
                return question(HfApi(_endpoint()))
            except Exception as error:  # Each release of the client raises those of another HTTP library.
                problem = self._explain(error)
            if not (retries_left and isinstance(problem, PassingFault)):
                break
            retry = retry.increment()
            retry.sleep()
        raise problem

    def _explain(self, error: Exception) -> UserError:
        """Without the client's own message, which may quote a header."""
        status = getattr(getattr(error, "response", None), "status_code", None)
        match error:
            case hub_errors.GatedRepoError():
                return _gated(str(self))
            case hub_errors.RepositoryNotFoundError():
                return MissingInput(f"the Hub has no dataset {self.id}; if it is private, {_TOKEN_ADVICE}")
            case hub_errors.RevisionNotFoundError():
                return MissingInput(f"the dataset {self.id} has no branch, tag or commit {self.revision or 'main'}")
            case hub_errors.EntryNotFoundError():
                return MissingInput(f"{self} has no such folder")
            case hub_errors.HFValidationError():
                return UserError(f"{self.id} is not a valid name for a dataset")
            case hub_errors.OfflineModeIsEnabled():
                return UserError(f"cannot read {self} while HF_HUB_OFFLINE is set")
        if status in (401, 403):
            return UserError(f"the Hub refuses to show {self} (HTTP {status}); {_TOKEN_ADVICE}")
        is_passing = status in PATIENT.status_forcelist or not (status or isinstance(error, ValueError | TypeError))
        cause = f"HTTP {status}" if status else type(error).__name__
        return (PassingFault if is_passing else UserError)(
            f"cannot list {self} at {without_secrets(_endpoint())}: {cause}"
        )


@dataclass(frozen=True)
class HubFile(WebFile):
    address: str = field(default="", compare=False)
    """Without the commit, since it may enter the file's name and so its ids."""

    @property
    def location(self) -> str:
        return self.address

    def request(self, url: str, **headers: str) -> requests.Response:
        """Anyone may list a gated dataset."""
        try:
            return super().request(url, **headers)
        except Refused as error:
            raise _gated(self.address) from error


@dataclass(frozen=True)
class Selection:
    """An input, taken apart."""

    repository: Repository
    path: str
    config: str
    splits: tuple[str, ...]

    @classmethod
    def of(cls, location: str) -> Self:
        address, options = with_options(location, config="", split="", revision="")
        if not (parts := _ADDRESS.fullmatch(address)):
            raise UserError(f"name a dataset as hf://datasets/OWNER/NAME, not as {without_secrets(location)}")
        revisions = {unquote(parts["revision"] or ""), options["revision"]} - {""}
        if len(revisions) > 1:
            raise UserError(f"{without_secrets(location)} names two revisions; leave one out")
        if parts["path"] and options["config"]:
            raise UserError(f"{without_secrets(location)} chooses files by both a path and a config; leave one out")
        splits = tuple(re.findall(r"[^\s,+]+", options["split"]))
        return cls(
            Repository(parts["id"], min(revisions, default=None)), parts["path"] or "", options["config"], splits
        )

    def sources(self, commit: str, media: Collection[str]) -> list[Source]:
        files = self.repository.files(commit, WILDCARD.split(self.path)[0].rpartition("/")[0])
        if self.path in files and not self.splits:
            return [files[self.path]]
        splits = self._at_path(files, media) if self.path else self._of_config(files, media)
        for name in self.splits:
            if name not in splits:
                raise MissingInput(f"{self.repository} has no split {name}; {suggestion(name, splits)}")
        chosen = {name: splits[name] for name in self.splits or splits}
        if empty := [name for name in chosen if not chosen[name]]:
            raise MissingInput(
                f"the card of {self.repository} names files for the split {empty[0]}, but there are none"
            )
        return layout.as_rows(chosen.values())

    def _at_path(self, files: Files, media: Collection[str]) -> Splits:
        found = layout.matching([self.path], files)
        found = found or layout.data_files(layout.matching([f"{self.path}/**"], files), media)
        if not found:
            raise MissingInput(f"{self.repository}/{self.path} matches no files to read")
        return layout.splits_by_name(found) if self.splits else {"all": found}

    def _of_config(self, files: Files, media: Collection[str]) -> Splits:
        card = layout.front_matter(files[CARD].file) if CARD in files else {}
        configs = layout.declared_configs(card, f"{self.repository}/{CARD}")
        script = f"{self.repository.id.partition('/')[2]}.py"
        # Beside a script, a text file is more likely a list of addresses than the data.
        if script in files and not configs and not layout.of_kind(layout.TABLE_SUFFIXES, layout.data_files(files)):
            raise UserError(
                f"{self.repository} is made by the script {script}, which is never run; name its files, or the Hub's "
                f"copy in Parquet, as in hf://datasets/{self.repository.id}@refs/convert/parquet/CONFIG"
            )
        if not (splits := self._chosen(configs or {DEFAULT_CONFIG: DatasetConfig()}).splits(files, media)):
            raise MissingInput(f"{self.repository} holds no data files in a format that can be read")
        if not configs:  # Then our rules chose the files, and not the dataset's maker.
            layout.warn_of_left_out(str(self.repository), files.values(), layout.as_rows(splits.values()))
        return splits

    def _chosen(self, configs: dict[str, DatasetConfig]) -> DatasetConfig:
        marked = (name for name, config in configs.items() if config.is_default or len(configs) == 1)
        name = self.config or next(marked, DEFAULT_CONFIG)
        if name in configs:
            return configs[name]
        if self.config:
            raise MissingInput(f"{self.repository} has no config {name}; {suggestion(name, configs)}")
        raise UserError(f"{self.repository} has no default config; add ?config= with one of {', '.join(configs)}")


def hub_sources(location: str, commits: dict[object, str], media: Collection[str] = ()) -> list[Source]:
    """`commits` is shared by a crawl's inputs, so that a branch which moves meanwhile is one commit for them all."""
    selection = Selection.of(location)
    if selection.repository not in commits:
        commits[selection.repository] = selection.repository.commit()
    return selection.sources(commits[selection.repository], media)


def moved_branch(location: str, checksums: Collection[str]) -> str | None:
    """Says so if the input no longer stands for a commit that was read. It asks once, and a failure says nothing."""
    try:
        repository = Selection.of(location).repository
        if _COMMIT.fullmatch(repository.revision or ""):
            return None
        commit = repository.commit(is_patient=False)
    except UserError:
        return None
    was_read = any(f"commit:{commit}" in checksum for checksum in checksums)
    return None if was_read else f"{repository} has moved to commit {commit[:7]}"


def _endpoint() -> str:
    """The client reads the variable only once, when it is imported."""
    return (os.environ.get("HF_ENDPOINT") or constants.ENDPOINT).rstrip("/")


def _with_token(request: requests.PreparedRequest) -> requests.PreparedRequest:
    """Looked up where the request is made, so that no task holds it."""
    if authorization := build_hf_headers().get("authorization"):
        request.headers["Authorization"] = authorization
    return request


def _gated(address: str) -> UserError:
    return UserError(f"{address} is gated or private; accept the dataset's terms on the Hub, and {_TOKEN_ADVICE}")
