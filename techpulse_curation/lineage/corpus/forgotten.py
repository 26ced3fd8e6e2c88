"""Which documents must not be shown. Their addresses stay in ledgers, and their texts until a takedown is finished."""

from collections.abc import Iterator, Sequence

import pyarrow as pa
import pyarrow.compute as pc

from techpulse_curation.pipelines import stages
from techpulse_curation.store import FORGOTTEN, Manifest, Storage, with_columns
from techpulse_curation.store.screen import ADDRESS_COLUMNS, TakedownScreen
from techpulse_curation.store.tombstones import Tombstone


def forgotten_ids(store: Storage, manifests: Sequence[Manifest], unfinished: Sequence[Tombstone]) -> frozenset[str]:
    """In any of these versions. A copy that a later asset recognised is still stored in those before it."""
    ids = {each.id for tombstone in unfinished for each in tombstone.documents}
    for manifest in manifests:
        ids.update(_recorded(store, manifest))
    for manifest in manifests if unfinished else ():
        ids.update(_about_to_go(store, manifest, unfinished, pa.array(ids, pa.string())))
    return frozenset(ids)


def _recorded(store: Storage, manifest: Manifest) -> Iterator[str]:
    for shard in (shard for shard in manifest.shards if FORGOTTEN in shard.tally.reasons):
        rows = store.read_table(shard.ledger, ["id", "reasons"]).to_pylist()
        yield from (row["id"] for row in rows if FORGOTTEN in row["reasons"])


def _about_to_go(store: Storage, manifest: Manifest, unfinished: Sequence[Tombstone], known: pa.Array) -> Iterator[str]:
    """A takedown begins with nothing but addresses."""
    stage, screen = stages()[manifest.origin.asset], TakedownScreen(unfinished)
    if not (stage.has("screens_takedowns") or stage.has("makes_parts") or stage.has("is_source")):
        return
    for ledger in store.ledgers(manifest, ["id", *ADDRESS_COLUMNS]):
        missing = {name: pa.nulls(len(ledger)) for name in ADDRESS_COLUMNS if name not in ledger.column_names}
        named = pa.array(map(bool, screen.by_address(with_columns(ledger, **missing))), pa.bool_())
        yield from ledger["id"].filter(pc.or_(named, pc.is_in(ledger["source_id"], known))).to_pylist()
