"""A few bad records are normal. A file of little else is a mistake, and must not replace a good version."""

from collections import Counter
from collections.abc import Mapping, Sequence
from typing import Any

import pyarrow.compute as pc

from techpulse_curation.core import Check, Finding, Subject
from techpulse_curation.errors import UserError
from techpulse_curation.sources.files import Source
from techpulse_curation.store import Shard, Storage, Tally
from techpulse_curation.text.raw.records import MEMBER, NO_TEXT_COLUMN, UNREADABLE, UNSUPPORTED, WHOLE_FILE

_FAILURES = {UNREADABLE, UNSUPPORTED}


def check_readable(store: Storage, shards: Sequence[Shard], files: Mapping[str, Source], max_share: float) -> None:
    """Files and members that are one document each are judged together, as the group None.

    So are all members of an archive that was only found in a folder, since it may be anything.
    """
    tally = Tally.total(shard.tally for shard in shards)
    if not _FAILURES & tally.reasons.keys():
        return
    failures = {UNREADABLE} if tally.documents_out else _FAILURES
    totals, failed = Counter[str | None](), Counter[str | None]()
    examples: dict[str | None, dict[str, Any]] = {}
    for shard in shards:
        for row in store.read_table(shard.ledger, ["file", "position", "reasons", "detail"]).to_pylist():
            is_stray = row["position"].startswith(MEMBER) and not files[row["file"]].named
            group = None if is_stray or row["position"].endswith(WHOLE_FILE) else row["file"]
            totals.update({group, row["file"]})
            if failures.intersection(row["reasons"]):
                failed[group] += 1
                examples.setdefault(group, row)
    for group, row in examples.items():
        location, counts = files[row["file"]].file.location, f"{failed[group]:,} of {totals[group]:,}"
        if group and failed[group] > max_share * totals[group]:
            raise UserError(f"{location} is mostly unreadable ({counts} records); {row['position']}: {row['detail']}")
        if not group and failed[group] > max_share * tally.documents_in:
            place = f"{location}, {row['position']}".removesuffix(f", {WHOLE_FILE}")
            raise UserError(f"the input is mostly unreadable ({counts} files); {place}: {row['detail']}")


def _members_without_text(subject: Subject) -> Finding:
    """Such a file would fail the run, but a member cannot be left out of its archive."""
    shards = (shard for shard in subject.manifest.shards if UNREADABLE in shard.tally.reasons)
    ledgers = (subject.job.store.read_table(shard.ledger, ["file", "position", "detail"]) for shard in shards)
    rows = [row for each in ledgers for row in each.filter(pc.ends_with(each["detail"], NO_TEXT_COLUMN)).to_pylist()]
    return Finding(
        [f"{row['file']}, {row['position'].removesuffix(f', {WHOLE_FILE}')} {NO_TEXT_COLUMN}" for row in rows[:3]],
        {"tables_without_text": len(rows), "tables_without_text_at_most": 0},
    )


TABLES_HAVE_TEXT = Check("tables_have_text", "Each table inside an archive has a text column.", _members_without_text)
