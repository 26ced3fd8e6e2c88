"""The step of `exported`."""

from collections.abc import Sequence
from functools import partial
from itertools import pairwise
from typing import Literal

import pyarrow as pa
from pydantic import PositiveInt, TypeAdapter

from techpulse_curation.core import Batch, Section, Step, Task, Work
from techpulse_curation.core.work import then
from techpulse_curation.engine.passes import gathered
from techpulse_curation.errors import UserError
from techpulse_curation.publish.card import AssetSummary, render_card
from techpulse_curation.publish.columns import Columns, ColumnType
from techpulse_curation.publish.dataset import DatasetFolder, data_files, input_columns, own_columns, schema_of
from techpulse_curation.publish.makeup import Makeup
from techpulse_curation.publish.screenings import screenings
from techpulse_curation.publish.validation import EXPORT_VALID
from techpulse_curation.store import Manifest, Shard, StoredFile, fingerprint

_COLUMNS = "columns.json"
_AS_JSON = TypeAdapter(dict[str, ColumnType])


class ExportedSettings(Section):
    format: Literal["jsonl", "parquet"] = "jsonl"
    """The format of the data files."""
    shard_bytes: PositiveInt = 64 * 2**20
    """A data file is closed once it holds this much text. A worker needs about five times as much memory."""
    carry_columns: bool = True
    """Whether the input's other columns appear in the export."""


class WriteDataset(Step[ExportedSettings]):
    """Writes a validated dataset, with checksums and a card."""

    revision = 3
    writes_dataset = True
    checks = (EXPORT_VALID,)

    def inputs(self) -> dict[str, str]:
        # What the card states must stay true when a new recipe happens to keep the same documents.
        chain = self._chain()
        stated = [[each.tally.model_dump(), each.origin.settings, each.origin.models] for each in chain]
        stated += [[name, tally.model_dump()] for each in chain for name, tally in each.by_source.items()]
        return {"card": fingerprint(stated)}

    def plan(self, work: Work, tasks: Sequence[Task]) -> Sequence[Task]:
        schema = schema_of(self.job.stage.schema, self._chain())
        found = input_columns(self.store, work.map, work.shards, schema, carry=self.settings.carry_columns)
        columns = own_columns(schema) | found
        self.store.files.write(f"{work.scratch}/{_COLUMNS}", _AS_JSON.dump_json(columns))
        files = enumerate(work.reading(gathered(work.shards, self.settings.shard_bytes)))
        return [then(task, partial(self._write, work.folder, number, columns)) for number, task in files]

    def finish(self, work: Work, shards: Sequence[Shard]) -> list[StoredFile]:
        own = AssetSummary.of_shards(work.origin, shards)
        columns = _AS_JSON.validate_json(self.store.files.read(f"{work.scratch}/{_COLUMNS}"))
        crawl, chain = self.job.crawl, self._chain()
        # The same documents as its own, in shards that are far smaller.
        makeup = Makeup.of_shards(self.store, work.shards, work.map)
        screened = screenings(self.store, {crawl: chain}, shards)
        card = render_card(crawl, [*map(AssetSummary.of, chain), own], columns, data_files(shards), makeup, screened)
        return DatasetFolder(self.store, work.folder).seal(card, shards)

    def _chain(self) -> list[Manifest]:
        assets = self.job.pipeline.until(self.job.asset)[:-1]
        chain = list(filter(None, (self.store.current(asset, self.job.crawl) for asset in assets)))
        if stale := next((after for before, after in pairwise(chain) if not after.follows(before)), None):
            raise UserError(
                f"{stale.origin.asset} of crawl {self.job.crawl} is stale; materialize it before the export"
            )
        return chain

    def _write(self, folder: str, number: int, columns: Columns, batch: Batch) -> Batch:
        if not self.settings.carry_columns:
            batch = batch.adding({"carried": pa.nulls(len(batch), pa.string())})
        return DatasetFolder(self.store, folder).with_data_file(
            batch, f"train-{number:05}", columns, self.settings.format
        )
