"""What a pipeline's drop sensor remembers. It is in the store, because Dagster would copy a cursor into every tick."""

from typing import Self, TypeVar

from pydantic import Field

from techpulse_curation.core import Pipeline
from techpulse_curation.store import Storage, Versioned

_INDEX = "drops.json"

Kept = TypeVar("Kept", bound=Versioned)


class DropIndex(Versioned):
    settled: dict[str, str] = Field(default_factory=dict)
    """For each drop that has had its run, the state in which it was last seen."""
    unchanged_since: dict[str, tuple[str, float]] = Field(default_factory=dict)
    """For each drop in its quiet period, its state and when that was first seen."""

    @classmethod
    def load(cls, store: Storage, pipeline: Pipeline) -> Self:
        return _load(cls, store, pipeline.folder + _INDEX)

    def save(self, store: Storage, pipeline: Pipeline) -> None:
        store.files.write(pipeline.folder + _INDEX, self.dump())


class LaunchedFiles(Versioned):
    """The files that a drop had when a run was last requested for it."""

    files: tuple[str, ...] = ()

    @classmethod
    def load(cls, store: Storage, pipeline: Pipeline, key: str) -> Self:
        return _load(cls, store, f"{pipeline.folder}drops/{key}.json")

    def save(self, store: Storage, pipeline: Pipeline, key: str) -> None:
        store.files.write(f"{pipeline.folder}drops/{key}.json", self.dump())


def _load(kind: type[Kept], store: Storage, path: str) -> Kept:
    try:
        return kind.parse(store.files.read(path), store.files.location(path))
    except FileNotFoundError:
        return kind()
