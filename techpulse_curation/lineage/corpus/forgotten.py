"""Which documents must not be shown. Their addresses stay in ledgers, and their texts until a takedown is finished."""

from collections.abc import Collection, Iterator, Sequence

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
        stage = stages()[manifest.origin.asset]
        if stage.has("screens_takedowns") or stage.has("makes_parts"):  # A takedown begins with addresses alone.
            ids.update(named_by(store, manifest, unfinished, ids))
    return frozenset(ids)


def _recorded(store: Storage, manifest: Manifest) -> Iterator[str]:
    for shard in (shard for shard in manifest.shards if FORGOTTEN in shard.tally.reasons):
        rows = store.read_table(shard.ledger, ["id", "reasons"]).to_pylist()
        yield from (row["id"] for row in rows if FORGOTTEN in row["reasons"])


def named_by(store: Storage, manifest: Manifest, tombstones: Sequence[Tombstone], ids: Collection[str]) -> list[str]:
    """The rows that have the address of a takedown, or that are parts of one of these documents."""
    screen, known, found = TakedownScreen(tombstones), pa.array(ids, pa.string()), []
    for ledger in store.ledgers(manifest, ["id", *ADDRESS_COLUMNS]):
        missing = {name: pa.nulls(len(ledger)) for name in ADDRESS_COLUMNS if name not in ledger.column_names}
        named = pa.array(map(bool, screen.by_address(with_columns(ledger, **missing))), pa.bool_())
        found += ledger["id"].filter(pc.or_(named, pc.is_in(ledger["source_id"], known))).to_pylist()
    return found
