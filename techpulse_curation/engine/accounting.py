"""The promise that no document goes missing."""

from techpulse_curation.store.manifest import Manifest
from techpulse_curation.store.storage import Storage


def discrepancies(store: Storage, manifest: Manifest, upstream: Manifest | None) -> list[str]:
    """Empty when every document that came in has one ledger row, and every kept one is stored."""
    tally = manifest.tally
    found = [f"{file.path} is missing or has the wrong size" for file in store.missing_files(manifest)]
    if tally.documents_in != tally.documents_out + tally.dropped:
        found.append(f"{tally.documents_in} came in, but {tally.documents_out} were kept and {tally.dropped} dropped")
    if upstream is None:
        return found
    if tally.documents_in != upstream.tally.documents_out:
        found.append(
            f"{upstream.origin.asset} kept {upstream.tally.documents_out}, but the ledger has {tally.documents_in} rows"
        )
    elif sum(shard.ids_in for shard in manifest.shards) != sum(shard.ids_out for shard in upstream.shards):
        found.append(f"the ledger's ids are not those that {upstream.origin.asset} kept")
    return found
