"""`blended`: surveys the sources, chooses, deals the documents out to files, and writes each file."""

from collections.abc import Iterator, Sequence
from functools import partial

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from techpulse_curation.engine.stage import Stage
from techpulse_curation.core import Task
from techpulse_curation.core import Work
from techpulse_curation.errors import UserError
from techpulse_curation.publish.dataset import DatasetFolder, input_columns, own_columns
from techpulse_curation.engine.passes import gathered
from techpulse_curation.publish.formats import TOKENIZER
from techpulse_curation.releases.catalog import survey
from techpulse_curation.releases.choice import choose
from techpulse_curation.releases.files import describe, with_files
from techpulse_curation.releases.recipe import BlendedRecipe
from techpulse_curation.releases.report import REPORT, FileFormat, ReleaseReport
from techpulse_curation.releases.shuffle import Pile, deal
from techpulse_curation.releases.sources import ReleaseSource, find_sources, partition_name, source_digests
from techpulse_curation.releases.tokenizer import StoredTokenizer, TokenizerSource
from techpulse_curation.core import Batch
from techpulse_curation.store.manifest import Manifest, Shard, StoredFile
from techpulse_curation.store.schema import RELEASE
from techpulse_curation.text.schema import CLASSIFIED

_BYTES_DEALT_AT_ONCE = 64 * 2**20


class BlendedStage(Stage[BlendedRecipe]):
    """A release's name takes the place of the crawl's key."""

    name = "blended"
    upstream = None
    schema = RELEASE
    code_version = 2

    def other_inputs(self) -> dict[str, str]:
        return source_digests(self.sources())

    def pinned_versions(self) -> dict[str, str]:
        return {partition_name(source): source.version for source in self.sources()}

    def models(self) -> dict[str, str]:
        return {"tokenizer": source.revision} if (source := self._tokenizer_source()) else {}

    def input_bytes(self, upstream: Manifest | None) -> int:
        return sum(source.tally.bytes_out for source in self.sources())

    def sources(self) -> list[Manifest]:
        return find_sources(self.store, self.recipe)

    def plan(self, work: Work) -> list[Task]:
        sources = self._sources_as_pinned(work)
        shards = [shard for source in sources for shard in source.filled_shards]
        if not shards:
            raise UserError("there is nothing to blend: every export is empty")
        folder = DatasetFolder(self.store, work.folder)
        layout = self._layout(work, folder, shards)
        catalog = survey(work, shards, self.recipe, layout.tokenizer)
        choice = choose(catalog, self.recipe)
        report = ReleaseReport(
            unit=self.recipe.unit,
            layout=layout,
            sources=[ReleaseSource.of(self.store, source) for source in sources],
            supply=choice.supply,
        )
        self.store.files.write(f"{work.scratch}/{REPORT}", report.dump())
        groups = list(gathered(shards, _BYTES_DEALT_AT_ONCE))
        piles = deal(work, groups, catalog, choice.reasons, self.recipe.shard_bytes)
        return [partial(_write_pile, folder, layout, pile) for pile in piles]

    def finish(self, work: Work, shards: Sequence[Shard]) -> list[StoredFile]:
        candidates = sum(shard.ids_out for source in self._sources_as_pinned(work) for shard in source.shards)
        if sum(shard.ids_in for shard in shards) != candidates:
            raise RuntimeError(f"the ledger of release {self.crawl} does not hold the ids that its sources kept")
        return describe(work, ReleaseReport.read(self.store, f"{work.scratch}/{REPORT}"), shards)

    def _sources_as_pinned(self, work: Work) -> list[Manifest]:
        sources = self.sources()
        if source_digests(sources) != work.origin.inputs:
            raise UserError(f"another run changed a source of release {self.crawl} meanwhile; run again")
        return sources

    def _tokenizer_source(self) -> TokenizerSource | None:
        return TokenizerSource.find(self.recipe.tokenizer, self.recipe.end_token) if self.recipe.tokenizer else None

    def _layout(self, work: Work, folder: DatasetFolder, shards: Sequence[Shard]) -> FileFormat:
        tokenizer = None
        if source := self._tokenizer_source():
            tokenizer = StoredTokenizer(file=folder.put(TOKENIZER, source.content), end_token=source.end_token)
            tokenizer.load(self.store)  # A wrong end token shows now, and not after two passes.
        own = own_columns(RELEASE if self.recipe.mixes_in_samples else CLASSIFIED)
        own.pop("split", None)  # A file's name says it.
        columns = own | input_columns(work, shards, RELEASE)
        return FileFormat(columns=columns, format=self.recipe.format, tokenizer=tokenizer)


def _write_pile(folder: DatasetFolder, layout: FileFormat, pile: Pile) -> Iterator[Batch]:
    rows = pile.read(folder.store)
    signals = {name: rows[name].combine_chunks() for name in ("split", "domain", "quality", "source")}
    signals |= {"tokens": pa.nulls(len(rows), pa.int64()), "decodes_back": pa.nulls(len(rows), pa.bool_())}
    documents = rows.select(RELEASE.names)
    if pile.stem:
        yield with_files(folder, layout, pile.stem, Batch(documents, signals))
    else:
        reasons = {name: np.asarray(pc.equal(rows["reason"], name)) for name in rows["reason"].unique().to_pylist()}
        yield Batch(documents, signals, reasons)
