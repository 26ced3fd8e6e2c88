"""The `raw` asset."""

from collections.abc import Sequence
from dataclasses import dataclass, field, fields
from functools import cached_property
from typing import Any

from techpulse_curation.engine.stage import Stage
from techpulse_curation.core import Task
from techpulse_curation.core import Work
from techpulse_curation.errors import UserError
from techpulse_curation.sources.checksums import checksums
from techpulse_curation.sources.files import TEXT_SUFFIXES, Source
from techpulse_curation.sources.listing import list_sources
from techpulse_curation.sources.locations import MissingInput
from techpulse_curation.store import schema
from techpulse_curation.store.manifest import Manifest, Shard, StoredFile
from techpulse_curation.text.raw.health import check_readable
from techpulse_curation.text.raw.recipe import RawRecipe


@dataclass(frozen=True)
class RawStage(Stage[RawRecipe]):
    """Reads a crawl's files, and keeps their payloads."""

    name = "raw"
    upstream = None
    schema = schema.RAW
    code_version = 3
    screens_takedowns = True

    inputs: tuple[str, ...] = field(default=(), repr=False)
    """No part of the recipe, because a version must not depend on where files sit. They may hold secrets."""
    lost_secrets: tuple[str, ...] = ()
    """The inputs that had a secret, and are remembered without it. As they stand, they may lead to something else."""

    @cached_property
    def sources(self) -> list[Source]:
        """Listed once, so that the version and the tasks are about the same files."""
        if self.lost_secrets:
            raise MissingInput(f"{self.lost_secrets[0]} needs its password or token, which is never stored")
        return list_sources(self.inputs, self.store.files.location())

    def __getstate__(self) -> dict[str, Any]:
        """The list can be long, and every task would carry it."""
        return {each.name: getattr(self, each.name) for each in fields(self)}

    def other_inputs(self) -> dict[str, str]:
        found = checksums(self.sources, self.store, self.crawl, sample=self.recipe.limit is not None)
        return found | {source.name: f"{found[source.name]} by line" for source in self._texts_read_by_line()}

    def input_bytes(self, upstream: Manifest | None) -> int:
        return sum(source.file.size for source in self.sources)

    def plan(self, work: Work) -> Sequence[Task]:
        from techpulse_curation.text.raw.reading import plan_tasks

        if len(texts := self._texts_read_by_line()) > 1:
            raise UserError(
                f"are {texts[0].name} and {texts[1].name} a document each, or one on each line? "
                "Set raw.text_files to whole or lines"
            )
        return plan_tasks(self.sources, self.recipe, self.crawl, work.map)

    def finish(self, work: Work, shards: Sequence[Shard]) -> Sequence[StoredFile]:
        locations = {source.name: source.file.location for source in self.sources}
        check_readable(self.store, shards, locations, self.recipe.max_unreadable)
        return ()

    def _texts_read_by_line(self) -> list[Source]:
        """Those that are so only for the way they were named, which the version must therefore reflect."""
        auto = self.recipe.text_files == "auto"
        return [source for source in self.sources if auto and source.named and source.suffix in TEXT_SUFFIXES]
