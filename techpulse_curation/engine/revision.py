"""Takes documents out of a stored version, and leaves every other verdict as it was."""

from collections.abc import Collection
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from techpulse_curation.store.ledger import EVIDENCE, Batch
from techpulse_curation.store.manifest import Manifest, Origin, Shard, fingerprint
from techpulse_curation.store.rules import Mask
from techpulse_curation.store.schema import IDENTITY, with_columns
from techpulse_curation.store.storage import Storage

FORGOTTEN = "forgotten"
REVISION = "revision"
"""The input that sets a revised version apart. It is no cause for calling that version stale."""


@dataclass(frozen=True, kw_only=True)
class Revision:
    """Mixed into a stage whose tasks then rewrite `stored`, and read nothing else."""

    stored: Manifest
    ids: frozenset[str]

    def origin(self, upstream: Manifest | None) -> Origin:
        inputs = self.stored.origin.inputs | {REVISION: fingerprint([self.stored.version, sorted(self.ids)])}
        return self.stored.origin.model_copy(update={"inputs": inputs})

    def input_bytes(self, upstream: Manifest | None) -> int:
        return self.stored.bytes_in

    def pinned_versions(self) -> dict[str, str]:
        return self.stored.pinned_versions


def to_revise(store: Storage, asset: str, key: str, ids: Collection[str]) -> Manifest | None:
    """The current version, if it has yet to forget any of these documents."""
    stored = store.current(asset, key) if ids else None
    for ledger in store.ledgers(stored, ["id", "source_id", "reasons"]) if stored else ():
        if any(reasons != [FORGOTTEN] for reasons in ledger["reasons"].filter(_made_from(ledger, ids)).to_pylist()):
            return stored
    return None


def as_revised(wanted: Origin, stored: Manifest) -> Origin:
    """`wanted`, with the stored version's mark of revision, so that the two differ only if something else changed."""
    mark = {name: digest for name, digest in stored.origin.inputs.items() if name == REVISION}
    return wanted.model_copy(update={"inputs": mark | wanted.inputs})


def verdicts_without(store: Storage, shard: Shard, ids: Collection[str]) -> Batch:
    """The shard's verdicts, with these documents and the samples made from them dropped as forgotten."""
    ledger, kept = store.read_table(shard.ledger), store.read_table(shard.documents)
    gone = _made_from(ledger, ids)
    aligned = kept.take(pc.index_in(ledger["id"], kept["id"]))
    reasons = ledger["reasons"].to_pylist()
    edits = [dict(each) for each in ledger["edits"].to_pylist()]
    signals = pa.table(ledger["signals"]) if "signals" in ledger.column_names else pa.table({})
    addresses = [name for name in (*IDENTITY.names, "canonical_url") if name in ledger.column_names]
    return Batch(
        with_columns(aligned, **{name: ledger[name] for name in addresses}),
        signals={name: _blanked(signals[name].combine_chunks(), gone) for name in signals.column_names},
        reasons={name: np.array([name in each for each in reasons]) & ~gone for name in shard.tally.reasons}
        | {FORGOTTEN: gone | np.array([FORGOTTEN in each for each in reasons])},
        edits={kind: np.array([each.get(kind, 0) for each in edits]) * ~gone for kind in set().union(*edits)},
        evidence={name: _blanked(ledger[name], gone) for name in EVIDENCE.names},
    )


def _made_from(ledger: pa.Table, ids: Collection[str]) -> Mask:
    """A sample's `source_id` is the id of its document."""
    wanted = pa.array(sorted(ids), pa.string())
    return np.asarray(pc.or_(pc.is_in(ledger["id"], wanted), pc.is_in(ledger["source_id"], wanted)))


def _blanked(values: pa.Array, gone: Mask) -> pa.Array:
    return pc.if_else(gone, pa.scalar(None, values.type), values)
