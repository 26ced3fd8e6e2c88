"""The ledger: one row for every document that an asset saw."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from techpulse_curation.store.manifest import StoredFile
from techpulse_curation.store.rules import Mask, Rule, apply_rules
from techpulse_curation.store.schema import IDENTITY, column

KEPT = "kept"
DROPPED = "dropped"

EVIDENCE = pa.schema(
    [
        column("duplicate_of", pa.string(), "The id of the document that stays in this one's place."),
        column("similarity", pa.float64(), "The similarity to that document."),
        column("file", pa.string(), "In raw, the source file; in exported, the dataset's file."),
        column("position", pa.string(), "Where in that file, such as 'line 2'."),
        column("detail", pa.string(), "What else explains the verdict. Never the document's text."),
    ]
)

# A ledger also has a `signals` struct, whose fields depend on the asset. Parquet cannot hold an empty one.
LEDGER = pa.schema(
    [
        *IDENTITY,
        column("asset", pa.string(), "The asset that gave the verdict.", required=True),
        column("outcome", pa.string(), "kept or dropped.", required=True),
        column("reasons", pa.list_(pa.string()), "Every rule that failed.", required=True),
        column("edits", pa.map_(pa.string(), pa.int64()), "Each kind of change made, with its count.", required=True),
        *EVIDENCE,
    ]
)


@dataclass(frozen=True)
class Batch:
    """What a stage makes of a shard. Every array has one entry for each document, dropped ones included."""

    documents: pa.Table
    """The documents as the stage leaves them. Only those that stay must fit the stage's schema."""
    signals: Mapping[str, pa.Array | NDArray[Any]] = field(default_factory=dict)
    """Measurements, which the recipe's rules then judge. NaN is stored as null."""
    reasons: Mapping[str, Mask] = field(default_factory=dict)
    """Drops that no threshold decides, such as duplicates."""
    edits: Mapping[str, NDArray[Any]] = field(default_factory=dict)
    """For each kind of change, how often it was made."""
    evidence: Mapping[str, Any] = field(default_factory=dict)
    """Any of the `EVIDENCE` columns, as arrays or lists."""
    attachments: tuple[StoredFile, ...] = ()
    """Further files that the stage wrote for this shard."""


def build_ledger(asset: str, verdicts: Batch, rules: Iterable[Rule], *, with_canonical: bool = False) -> pa.Table:
    count = verdicts.documents.num_rows
    signals = {name: pa.array(values, from_pandas=True) for name, values in verdicts.signals.items()}
    reasons = apply_rules(rules, signals)
    for reason, mask in verdicts.reasons.items():
        reasons[reason] = reasons.get(reason, False) | mask

    reason_offsets, reason_names, _ = nonzero_by_document(reasons, count)
    ledger = pa.table(
        {
            **{name: verdicts.documents[name] for name in IDENTITY.names},
            "asset": pa.repeat(asset, count),
            "outcome": np.where(np.diff(reason_offsets) > 0, DROPPED, KEPT),
            "reasons": pa.ListArray.from_arrays(reason_offsets, reason_names),
            "edits": pa.MapArray.from_arrays(*nonzero_by_document(verdicts.edits, count)),
            **{each.name: pa.nulls(count, each.type) for each in EVIDENCE},
            **verdicts.evidence,
        }
    ).cast(LEDGER)
    if with_canonical:
        ledger = ledger.append_column("canonical_url", verdicts.documents["canonical_url"])
    if signals:
        ledger = ledger.append_column("signals", pa.StructArray.from_arrays(signals.values(), names=list(signals)))
    return ledger


def ledger_rows(ledger: pa.Table) -> list[dict[str, Any]]:
    """The rows as users see them, ready for JSON."""
    return [row | {"edits": dict(row["edits"]), "signals": row.get("signals", {})} for row in ledger.to_pylist()]


def nonzero_by_document(
    columns: Mapping[str, NDArray[Any]], count: int
) -> tuple[NDArray[np.int32], pa.Array, pa.Array]:
    """List offsets, names and values. Names are sorted, so that a row does not depend on the rest of its shard."""
    names = sorted(columns)
    matrix = np.array([columns[name] for name in names], dtype=np.int64).reshape(len(names), count).T
    documents, kinds = np.nonzero(matrix)
    offsets = np.searchsorted(documents, np.arange(count + 1)).astype(np.int32)
    return offsets, pa.array(names, pa.string()).take(kinds), pa.array(matrix[documents, kinds])
