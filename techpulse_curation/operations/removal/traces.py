"""What stays of a removed crawl, so that a later takedown of one of its pages finds that page's copies elsewhere.

A trace has two kinds of row. One leads from the hash of an id, address or host to a group of duplicates, and the other
from a group to a member in another crawl. It holds no text and no address of the removed crawl.
"""

from collections import defaultdict
from collections.abc import Collection

import pyarrow as pa
import pyarrow.compute as pc

from techpulse_curation.core import Stage
from techpulse_curation.pipelines import assets_having, stages
from techpulse_curation.store import Storage, StoredFile
from techpulse_curation.store.pages import ADDRESS_COLUMNS, PAGES, all_addresses
from techpulse_curation.store.screen import address_keys
from techpulse_curation.store.tombstones import Identity, digest

_FOLDER = "removed"
_SCHEMA = pa.schema((name, pa.string()) for name in ("hash", "group", *Identity._fields))


def leave_trace(store: Storage, key: str) -> None:
    for asset in assets_having("finds_copies"):
        _leave_trace(store, stages()[asset], key)


def _leave_trace(store: Storage, stage: Stage, key: str) -> None:
    own = _groups(store, stage.asset, key)
    elsewhere = (_groups(store, stage.asset, other) for other in store.partitions(stage.asset) if other != key)
    members = [row for table in elsewhere for row in table.filter(pc.is_in(table["group"], own["group"])).to_pylist()]
    if not members:
        return
    shared = {row["group"] for row in members}
    group_of = {row["id"]: row["group"] for row in own.select(["id", "group"]).to_pylist() if row["group"] in shared}
    before = store.current(stage.inputs[0], key)
    links = {
        (digest(name), group_of[document])
        for documents in (store.documents(before, ["id", *ADDRESS_COLUMNS, PAGES]) if before else ())
        for document, addresses in zip(documents["id"].to_pylist(), all_addresses(documents), strict=True)
        if document in group_of
        for name in (document, *address_keys(*addresses))
    }
    rows = [{"hash": hashed, "group": group} for hashed, group in sorted(links)]
    store.put_table(f"{_FOLDER}/{key}", pa.Table.from_pylist(rows + members, _SCHEMA))


def traced_copies(store: Storage, names: Collection[str]) -> dict[str, set[Identity]]:
    """The copies of removed pages, by the ids and `address_keys` that have any."""
    name_of = {digest(name): name for name in names}
    found: dict[str, set[Identity]] = defaultdict(set)
    for path, size in store.files.sizes(_FOLDER).items() if names else ():
        trace = store.read_table(StoredFile(path=path, size=size, sha256=""))
        links = trace.filter(pc.is_in(trace["hash"], pa.array(name_of, pa.string())))
        members = defaultdict(set)
        for row in trace.filter(pc.and_(pc.is_in(trace["group"], links["group"]), trace["id"].is_valid())).to_pylist():
            members[row["group"]].add(Identity.of(row))
        for link in links.to_pylist():
            found[name_of[link["hash"]]] |= members[link["group"]]
    return dict(found)


def _groups(store: Storage, asset: str, key: str) -> pa.Table:
    """The documents that the asset saw, each with the id of the one that stays for it."""
    manifest = store.current(asset, key)
    ledgers = store.ledgers(manifest, [*Identity._fields, "duplicate_of"]) if manifest else ()
    tables = [each.append_column("group", pc.coalesce(each["duplicate_of"], each["id"])) for each in ledgers]
    return pa.concat_tables(tables) if tables else _SCHEMA.empty_table()
