"""A few bad records are normal. A file of little else is a mistake, and must not replace a good version."""

from collections import Counter
from collections.abc import Mapping, Sequence
from typing import Any

from techpulse_curation.errors import UserError
from techpulse_curation.store import Shard, Storage, Tally
from techpulse_curation.text.raw.records import UNREADABLE, UNSUPPORTED, WHOLE_FILE

_FAILURES = {UNREADABLE, UNSUPPORTED}


def check_readable(store: Storage, shards: Sequence[Shard], locations: Mapping[str, str], max_share: float) -> None:
    """Files and members that are one document each are judged together, as the group None."""
    tally = Tally.total(shard.tally for shard in shards)
    if not _FAILURES & tally.reasons.keys():
        return
    failures = {UNREADABLE} if tally.documents_out else _FAILURES
    totals, failed = Counter[str | None](), Counter[str | None]()
    examples: dict[str | None, dict[str, Any]] = {}
    for shard in shards:
        for row in store.read_table(shard.ledger, ["file", "position", "reasons", "detail"]).to_pylist():
            group = None if row["position"].endswith(WHOLE_FILE) else row["file"]
            totals.update({group, row["file"]})
            if failures.intersection(row["reasons"]):
                failed[group] += 1
                examples.setdefault(group, row)
    for group, row in examples.items():
        location, counts = locations[row["file"]], f"{failed[group]:,} of {totals[group]:,}"
        if group and failed[group] > max_share * totals[group]:
            raise UserError(f"{location} is mostly unreadable ({counts} records); {row['position']}: {row['detail']}")
        if not group and failed[group] > max_share * tally.documents_in:
            place = f"{location}, {row['position']}".removesuffix(f", {WHOLE_FILE}")
            raise UserError(f"the input is mostly unreadable ({counts} files); {place}: {row['detail']}")
