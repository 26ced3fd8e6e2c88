"""The promise that no document goes missing."""

from collections.abc import Sequence

from techpulse_curation.core import Job
from techpulse_curation.store import Manifest, Storage, Tally


def to_account_for(job: Job) -> list[Manifest]:
    """The partitions of whose documents each must have a row in the job's ledger."""
    if upstream := job.upstream():
        return [upstream]
    return [source for step in job.steps if not step.makes_parts for source in step.sources()]


def balance(due: int, tally: Tally) -> dict[str, float]:
    """The figures of a check that each of the records that are due has been kept or dropped."""
    figures = {"due": due, "kept": tally.documents_out, "dropped": tally.dropped}
    return {**figures, "unaccounted": abs(due - tally.documents_out - tally.dropped), "unaccounted_at_most": 0}


def discrepancies(store: Storage, manifest: Manifest, before: Sequence[Manifest]) -> list[str]:
    """Empty when every document that came in has one ledger row, and every kept one is stored."""
    tally = manifest.tally
    found = [f"{file.path} is missing or has the wrong size" for file in store.missing_files(manifest)]
    if tally.documents_in != tally.documents_out + tally.dropped:
        found.append(f"{tally.documents_in} came in, but {tally.documents_out} were kept and {tally.dropped} dropped")
    if not before:
        return found
    rows = tally.documents_in - sum(shard.parts for shard in manifest.shards)
    if rows != (kept := sum(each.tally.documents_out for each in before)):
        found.append(f"{before[0].origin.asset} kept {kept}, but the ledger has {rows} rows")
    elif sum(each.ids_in for each in manifest.shards) != sum(each.ids_out for one in before for each in one.shards):
        found.append(f"the ledger's ids are not those that {before[0].origin.asset} kept")
    return found
