"""The files of a model that the user names, on disk or on the Hugging Face hub."""

import hashlib
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from pathlib import Path

from techpulse_curation.errors import UserError, first_line


def file_digest(path: Path) -> str:
    """SHA-256. A file is read once in each process, and again if it has been replaced."""
    return _digest(path, path.stat().st_mtime_ns)


@cache
def _digest(path: Path, _modified: int) -> str:
    with path.open("rb") as stream:
        return hashlib.file_digest(stream, "sha256").hexdigest()


@cache
def hub_file(hub_id: str, name: str) -> Path:
    """The cache comes first, so that `status` needs no network and a new commit stales nothing."""
    from huggingface_hub import hf_hub_download, try_to_load_from_cache

    cached = try_to_load_from_cache(hub_id, name)
    return Path(cached if isinstance(cached, str) else hf_hub_download(hub_id, name))


@cache
def optional_hub_file(hub_id: str, name: str) -> Path | None:
    """The cache also remembers that a repository lacks a file."""
    from huggingface_hub import _CACHED_NO_EXIST, try_to_load_from_cache
    from huggingface_hub.errors import EntryNotFoundError

    try:
        return None if try_to_load_from_cache(hub_id, name) is _CACHED_NO_EXIST else hub_file(hub_id, name)
    except EntryNotFoundError:
        return None


@contextmanager
def hub_errors_explained(not_on_disk: str) -> Iterator[None]:
    """`not_on_disk` opens the message, as in "the tokenizer gpt2 is not a file"."""
    from huggingface_hub.errors import EntryNotFoundError

    try:
        yield
    except (OSError, ValueError, EntryNotFoundError) as error:
        raise UserError(f"{not_on_disk}, and the hub did not give it: {first_line(error)}") from error
