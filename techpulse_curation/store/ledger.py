"""The ledger: one row for every document that an asset saw."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from techpulse_curation.store.rules import Mask, Rule, apply_rules
from techpulse_curation.store.schema import IDENTITY, column

KEPT = "kept"
DROPPED = "dropped"

FORGOTTEN = "forgotten"
SPLIT, OVER_BUDGET = UNJUDGED = "split", "over_budget"
"""These say nothing against a record."""
UNANSWERED = "unanswered"
"""The reason for a record whose request failed through no fault of its own. Such a version is never up to date."""

EVIDENCE = pa.schema(
    [
        column("duplicate_of", pa.string(), "The id of the document that stays in this one's place."),
        column("similarity", pa.float64(), "The similarity to that document."),
        column("file", pa.string(), "The source file that it was read from, or the dataset's file that it went to."),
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


def reason_of_rule(name: str) -> str:
    """A user's rule may read a column such as `split`, which as a reason means something else."""
    return f"{name}_rule" if name in (FORGOTTEN, *UNJUDGED, UNANSWERED) else name


def ledger_rows(ledger: pa.Table) -> list[dict[str, Any]]:
    """The rows as users see them, ready for JSON."""
    return [row | {"edits": dict(row["edits"]), "signals": row.get("signals", {})} for row in ledger.to_pylist()]


def reasons_beyond(ledger: pa.Table, rules: Sequence[Rule]) -> dict[str, Mask]:
    """A flattened ledger's reasons, less those that these rules account for."""
    by_rules = apply_rules(rules, {rule.signal: ledger[f"signals.{rule.signal}"].combine_chunks() for rule in rules})
    reasons = ledger["reasons"].combine_chunks()
    names, rows, everyone = reasons.flatten(), np.asarray(pc.list_parent_indices(reasons)), np.arange(len(reasons))
    return {
        name: np.isin(everyone, rows[np.asarray(pc.equal(names, name))]) & ~by_rules.get(name, np.False_)
        for name in names.unique().to_pylist()
    }


def nonzero_by_document(
    columns: Mapping[str, NDArray[Any]], count: int
) -> tuple[NDArray[np.int32], pa.Array, pa.Array]:
    """List offsets, names and values. Names are sorted, so that a row does not depend on the rest of its shard."""
    names = sorted(columns)
    matrix = np.array([columns[name] for name in names], dtype=np.int64).reshape(len(names), count).T
    documents, kinds = np.nonzero(matrix)
    offsets = np.searchsorted(documents, np.arange(count + 1)).astype(np.int32)
    return offsets, pa.array(names, pa.string()).take(kinds), pa.array(matrix[documents, kinds])
