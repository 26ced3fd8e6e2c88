"""What the last step of every crawl's pipeline has in common."""

from collections.abc import Sequence
from itertools import pairwise

import pyarrow as pa
from pydantic import TypeAdapter

from techpulse_curation.core import Step, Work
from techpulse_curation.core.step import SettingsT
from techpulse_curation.errors import UserError
from techpulse_curation.publish.card import AssetSummary
from techpulse_curation.publish.columns import Columns, ColumnType
from techpulse_curation.publish.dataset import input_columns, own_columns, schema_of
from techpulse_curation.publish.validation import EXPORT_VALID
from techpulse_curation.store import Manifest, Shard, fingerprint

_COLUMNS = "columns.json"
_AS_JSON = TypeAdapter(dict[str, ColumnType])


class WriteExport(Step[SettingsT]):
    """Writes a dataset whose card tells of all the assets before it."""

    writes_dataset = True
    checks = (EXPORT_VALID,)

    def inputs(self) -> dict[str, str]:
        # What the card states must stay true when a new recipe happens to keep the same documents.
        chain = self.chain()
        stated = [[each.tally.model_dump(), each.origin.settings, each.origin.models] for each in chain]
        stated += [[name, tally.model_dump()] for each in chain for name, tally in each.by_source.items()]
        return {"card": fingerprint(stated)}

    def chain(self) -> list[Manifest]:
        """The crawl's versions before this one."""
        assets = self.job.pipeline.until(self.job.asset)[:-1]
        chain = list(filter(None, (self.store.current(asset, self.job.crawl) for asset in assets)))
        if stale := next((after for before, after in pairwise(chain) if not after.follows(before)), None):
            raise UserError(
                f"{stale.origin.asset} of crawl {self.job.crawl} is stale; materialize it before the export"
            )
        return chain

    def summaries(self, work: Work, shards: Sequence[Shard]) -> list[AssetSummary]:
        return [*map(AssetSummary.of, self.chain()), AssetSummary.of_shards(work.origin, shards)]

    def settle_columns(self, work: Work, own: pa.Schema, *, carry: bool) -> Columns:
        """Gives these columns, and the input's other ones, one type each for the whole crawl."""
        schema, switch = schema_of(own, self.chain()), f"{self.job.stage.key_prefix}carry_columns"
        columns = own_columns(schema) | input_columns(
            self.store, work.map, work.shards, schema, carry=carry, switch=switch
        )
        self.store.files.write(f"{work.scratch}/{_COLUMNS}", _AS_JSON.dump_json(columns))
        return columns

    def settled_columns(self, work: Work) -> Columns:
        """They come through the store, since a version may be planned on another machine."""
        return _AS_JSON.validate_json(self.store.files.read(f"{work.scratch}/{_COLUMNS}"))
