"""What a crawl remembers, so that it can be materialized again without being told anything."""

from typing import Any, Self

from techpulse_curation.errors import UserError, suggestion
from techpulse_curation.store.keys import validate_key
from techpulse_curation.store.manifest import Versioned
from techpulse_curation.store.storage import Storage

_FOLDER = "crawls"


class CrawlRecord(Versioned):
    key: str
    inputs: tuple[str, ...] = ()
    lost_secrets: tuple[str, ...] = ()
    """The inputs that were given with a password or token, which is left out here."""
    settings: dict[str, Any] = {}  # noqa: RUF012 (pydantic copies defaults)
    """The whole recipe, so that a new default in a later release does not change an old crawl."""
    until: str = "exported"
    """The last asset that was asked for. A refresh finishes a broken run up to here."""

    @classmethod
    def load(cls, store: Storage, key: str) -> Self:
        """A crawl that the store does not know has no inputs and no settings."""
        path = crawl_path(key)
        if not store.files.exists(path):
            return cls(key=key)
        return cls.parse(store.files.read(path), store.files.location(path))


def crawl_path(key: str) -> str:
    return f"{_FOLDER}/{validate_key(key)}.json"


def crawl_keys(store: Storage, only: str | None = None) -> list[str]:
    """The store's crawls in order, or just `only`, which must be one of them."""
    keys = sorted(name.removesuffix(".json") for name in store.files.names(_FOLDER))
    if only is not None and only not in keys:
        hint = suggestion(only, keys) if keys else f"{store.files.location()} holds none"
        raise UserError(f"there is no crawl {only}; {hint}")
    return keys if only is None else [only]
