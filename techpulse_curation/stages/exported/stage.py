"""Gathers the surviving documents into data files, and describes them in a card."""

from collections.abc import Iterator, Sequence
from functools import partial
from itertools import pairwise

import pyarrow as pa
from pydantic import TypeAdapter

from techpulse_curation.engine.stage import Stage, Task, Work
from techpulse_curation.errors import UserError
from techpulse_curation.publish.card import AssetSummary, render_card
from techpulse_curation.publish.columns import Columns, ColumnType
from techpulse_curation.publish.dataset import DatasetFolder, data_files, gathered, input_columns, own_columns
from techpulse_curation.stages.exported.recipe import ExportedRecipe
from techpulse_curation.store.assets import assets_until
from techpulse_curation.store.ledger import Batch
from techpulse_curation.store.manifest import Shard, StoredFile, Tally, fingerprint
from techpulse_curation.store.schema import CLASSIFIED, with_columns

_COLUMNS = "columns.json"
_AS_JSON = TypeAdapter(dict[str, ColumnType])


class ExportedStage(Stage[ExportedRecipe]):
    name = "exported"
    upstream = "classified"
    schema = CLASSIFIED
    code_version = 2

    def other_inputs(self) -> dict[str, str]:
        # The card must stay true when a new recipe happens to keep the same documents.
        return {"card": fingerprint(render_card(self.crawl, self._earlier_steps(), {}, []))}

    def plan(self, work: Work) -> list[Task]:
        found = input_columns(work, work.shards, self.schema, carry=self.recipe.carry_columns)
        columns = own_columns(self.schema) | found
        self.store.files.write(f"{work.scratch}/{_COLUMNS}", _AS_JSON.dump_json(columns))
        groups = enumerate(gathered(work.shards, self.recipe.shard_bytes))
        return [partial(self._write_data_file, work.folder, number, shards, columns) for number, shards in groups]

    def finish(self, work: Work, shards: Sequence[Shard]) -> list[StoredFile]:
        if self.other_inputs()["card"] != work.origin.inputs["card"]:
            raise UserError(f"another run changed crawl {self.crawl} while it was being exported; run again")
        this_step = AssetSummary(self.name, Tally.total(shard.tally for shard in shards), work.origin.recipe, {})
        columns = _AS_JSON.validate_json(self.store.files.read(f"{work.scratch}/{_COLUMNS}"))
        card = render_card(self.crawl, [*self._earlier_steps(), this_step], columns, data_files(shards))
        return DatasetFolder(self.store, work.folder).seal(card, shards)

    def _earlier_steps(self) -> list[AssetSummary]:
        manifests = [self.store.current(asset, self.crawl) for asset in assets_until(self.upstream)]
        chain = [manifest for manifest in manifests if manifest]
        for before, after in pairwise(chain):
            if after.origin.inputs.get(before.origin.asset) != before.digest:
                raise UserError(
                    f"{after.origin.asset} of crawl {self.crawl} is stale; materialize it before the export"
                )
        return [AssetSummary.of(manifest) for manifest in chain]

    def _write_data_file(self, folder: str, number: int, shards: list[Shard], columns: Columns) -> Iterator[Batch]:
        documents = pa.concat_tables(self.store.read_table(shard.documents) for shard in shards).combine_chunks()
        pa.default_memory_pool().release_unused()  # Or Arrow would keep the room that the pieces took.
        if not self.recipe.carry_columns:
            documents = with_columns(documents, carried=pa.nulls(documents.num_rows, pa.string()))
        dataset = DatasetFolder(self.store, folder)
        yield dataset.with_data_file(Batch(documents), f"train-{number:05}", columns, self.recipe.format)
