"""What every page needs: the store, a look at it, and the crawl or release that the address names."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import wraps
from typing import Any, TypeVar

from flask import current_app, request

from techpulse_curation.errors import MissingVersion, NotFound, UserError
from techpulse_curation.lineage.corpus.look import Corpus, Look
from techpulse_curation.lineage.corpus.scope import Scope
from techpulse_curation.operations.label_file import LabelFile
from techpulse_curation.pipelines import first_assets

Answer = TypeVar("Answer")

_ATTEMPTS = 4


@dataclass(frozen=True)
class Site:
    corpus: Corpus
    labels: LabelFile
    hosts: tuple[str, ...] = ()
    """The names under which it is reached, besides those of loopback."""


def site() -> Site:
    found: Site = current_app.extensions["techpulse"]
    return found


def looking(view: Callable[..., Answer]) -> Callable[..., Answer]:
    """Hands a view its `Look`. If a run, `forget` or `prune` deletes a version under it, it looks again."""

    @wraps(view)
    def answer(**parts: Any) -> Answer:
        for _ in range(_ATTEMPTS - 1):
            try:
                with site().corpus.look() as look:
                    return view(look, **parts)
            except (FileNotFoundError, UserError) as error:
                if not (is_missing_file(error) or isinstance(error, MissingVersion)):
                    raise
        with site().corpus.look() as look:
            return view(look, **parts)

    return answer


def is_missing_file(error: BaseException) -> bool:
    return isinstance(error, FileNotFoundError) or isinstance(error.__cause__, FileNotFoundError)


def parameter(name: str) -> str | None:
    return request.values.get(name, "").strip() or None


def latest_crawl(look: Look) -> str:
    if keys := [key for asset in first_assets() for key in look.store.partitions(asset)]:
        return max(keys)
    raise NotFound("the store holds no crawl yet. `techpulse demo` makes a small one")


def named_scope(look: Look) -> Scope:
    """By default, the latest crawl."""
    if release := parameter("release"):
        return Scope.of_release(look.store, release)
    return Scope.of_crawl(
        look.store, parameter("crawl") or latest_crawl(look), parameter("pipeline"), parameter("asset")
    )
