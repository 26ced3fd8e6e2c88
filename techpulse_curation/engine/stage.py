"""What a stage provides, and what the runner lends it."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from typing import ClassVar, Generic, TypeVar

import pyarrow as pa

from techpulse_curation.core.section import Section
from techpulse_curation.engine.devices import DeviceRequest
from techpulse_curation.engine.workers import Map
from techpulse_curation.errors import UserError
from techpulse_curation.store.ledger import Batch
from techpulse_curation.store.lifts import lifts
from techpulse_curation.store.manifest import Device, Manifest, Origin, Shard, StoredFile
from techpulse_curation.store.storage import Storage

SCRATCH = "scratch"

SectionT = TypeVar("SectionT", bound=Section)

Task = Callable[[], Iterable[Batch]]
"""A picklable piece of a partition. Each of its verdicts becomes a shard. A finished task is never run again."""


@dataclass(frozen=True)
class Work:
    """One version in the making. It stays with the runner: tasks must not hold it."""

    store: Storage
    origin: Origin
    folder: str
    """The version's own folder in the store."""
    shards: Sequence[Shard]
    """The upstream shards that hold documents."""
    map: Map
    """Calls a picklable function on each item, on the workers, and returns the results in order."""

    @property
    def scratch(self) -> str:
        """A folder in the store for a pass over the whole crawl. It outlives a crash, and goes before the commit."""
        return f"{self.folder}/{SCRATCH}"

    def each_shard(self, judge: Callable[[pa.Table], Batch]) -> list[Task]:
        return [partial(_judge_shard, self.store, shard, judge) for shard in self.shards]


def _judge_shard(store: Storage, shard: Shard, judge: Callable[[pa.Table], Batch]) -> Iterator[Batch]:
    yield judge(store.read_table(shard.documents))


@dataclass(frozen=True)
class Stage(ABC, Generic[SectionT]):
    """Turns one crawl's documents into verdicts. It is sent to the workers, so it holds no model and no data."""

    name: ClassVar[str]
    upstream: ClassVar[str | None]
    schema: ClassVar[pa.Schema]
    code_version: ClassVar[int]
    """Raise it with any change to the code that can change the output."""
    screens_takedowns: ClassVar[bool] = False
    """Whether the runner drops documents that have a tombstone, and notes every document's canonical address in the
    ledger. That is needed where a text or such an address first appears."""

    store: Storage
    crawl: str
    recipe: SectionT
    device: Device = "cpu"

    @abstractmethod
    def plan(self, work: Work) -> Sequence[Task]:
        """Makes any pass over the whole crawl, and returns the same tasks in the same order every time."""

    def finish(self, work: Work, shards: Sequence[Shard]) -> Sequence[StoredFile]:
        """Writes the files that cover the whole partition. Raising here stops the commit."""
        return ()

    def other_inputs(self) -> dict[str, str]:
        """Content digests of whatever the stage reads besides its upstream partition."""
        return {}

    def pinned_versions(self) -> dict[str, str]:
        """The versions of those other inputs that are partitions."""
        return {}

    def models(self) -> dict[str, str]:
        """The revision of each model that the recipe uses."""
        return {}

    def rehearse(self) -> None:
        """Raises if the recipe cannot take effect, as for a missing file. Earlier assets may not exist yet."""
        self.models()

    def input_bytes(self, upstream: Manifest | None) -> int:
        return upstream.tally.bytes_out if upstream else 0

    def pick_device(self, request: DeviceRequest) -> Device:
        """Where the stage should run. One that has GPU code raises if `cuda` is asked for and cannot be had."""
        return "cpu"

    def upstream_manifest(self) -> Manifest | None:
        if self.upstream is None:
            return None
        if manifest := self.store.current(self.upstream, self.crawl):
            return manifest
        raise UserError(f"{self.name} of crawl {self.crawl} needs {self.upstream}; materialize that first")

    def origin(self, upstream: Manifest | None) -> Origin:
        return Origin(
            asset=self.name,
            crawl=self.crawl,
            inputs=({upstream.origin.asset: upstream.digest} if upstream else {}) | self.other_inputs(),
            recipe=self.recipe.model_dump(mode="json"),
            code_version=self.code_version,
            models=self.models(),
            lifts=lifts(self.store, self.name, self.crawl),
        )
