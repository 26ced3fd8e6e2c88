"""Works out what a user wants forgotten: a document, a page or a whole host."""

import re
from collections import defaultdict
from collections.abc import Collection, Sequence
from contextlib import suppress
from datetime import UTC, datetime

from techpulse_curation.engine.lookup import Column, find_rows
from techpulse_curation.errors import UserError
from techpulse_curation.hosts import could_exist, host_of, looks_like_a_file, parse_host
from techpulse_curation.lineage.records import RecordPlace, record_of, without_passed_over
from techpulse_curation.operations.removal.traces import traced_copies
from techpulse_curation.pipelines import RELEASES, first_assets, stages
from techpulse_curation.store import KEPT, Row, Storage
from techpulse_curation.store.tombstones import PLACEHOLDER, Identity, Tombstone, tombstones
from techpulse_curation.text.redaction.documents import redacted_addresses
from techpulse_curation.urls import page_key, without_user

_WHAT_A_TARGET_IS = "a target is a document's id, a source id, a page's URL or a host"
_WEB_SCHEME = re.compile(r"(?:https?|ftps?)://", re.IGNORECASE)
_DOCUMENT_ID = re.compile(r"[0-9a-f]{24}", re.IGNORECASE)


def cleaned(typed: str) -> str:
    """As pasted from a message or a spreadsheet."""
    target = typed.strip().removeprefix("<").removesuffix(">").strip("\"'“”").strip()
    return target.lower() if _DOCUMENT_ID.fullmatch(target) else without_user(target)


def resolve(store: Storage, typed: Sequence[str]) -> list[Tombstone]:
    """A tombstone for each target's address, which knows nothing of its text yet. One bad target refuses them all."""
    targets = list(dict.fromkeys(map(cleaned, typed)))
    names = [target for target in targets if "://" not in target]
    by_id, by_source_id = _documents(store, "id", names), _documents(store, "source_id", names)
    # A part cannot go alone: its content is in its parent's.
    parents = _documents(
        store, "id", [each.source_id or "" for found in by_id.values() for each in found], first_assets()
    )
    for name, (document, *_) in by_id.items():
        by_id[name] = [
            each for each in parents.get(document.source_id or "", []) if each.crawl == document.crawl
        ] or by_id[name]
    unstored = [name for name in names if _DOCUMENT_ID.fullmatch(name) and name not in by_id]
    known = {each.target for each in tombstones(store)} | traced_copies(store, unstored).keys()
    resolved = []
    for target in targets:
        if documents := by_id.get(target) or by_source_id.get(target):
            resolved.append(_of_document(target, documents))
        elif _DOCUMENT_ID.fullmatch(target) and target in known:
            resolved.append(Tombstone(target=target))
        else:
            resolved.append(_of_address(target))
    distinct = {each.target: each.model_copy(update={"since": datetime.now(UTC)}) for each in resolved}
    return _with_redacted_pages(store, list(distinct.values()))


def _of_document(target: str, documents: list[Identity]) -> Tombstone:
    if len(documents) > 1:
        ids = ", ".join(f"{each.id} in {each.crawl}" for each in documents[:5])
        raise UserError(f"{len(documents)} documents have the source id {target}; name one by its id ({ids})")
    (document,) = documents
    # An address with a placeholder is that of other pages too.
    urls = [without_user(document.url)] if document.url and not PLACEHOLDER.search(document.url) else []
    return Tombstone(target=document.id, urls=frozenset(urls), documents=frozenset(documents))


def _of_address(target: str) -> Tombstone:
    """Only a scheme, or `*.`, vouches for a name that could be something else."""
    host = host_of(target.removeprefix("*."))
    if _WEB_SCHEME.match(target) and host and not re.search(r"\s", host):
        return Tombstone(target=target, urls=frozenset([target]))
    if "@" in target.partition("/")[0]:
        raise UserError(
            f"{target} is an e-mail address, and {_WHAT_A_TARGET_IS}; "
            "`techpulse forget --containing TEXT` lists the documents that mention it"
        )
    is_bare = not target.startswith("*.")
    if "://" in target or (is_bare and looks_like_a_file(host or "")):
        raise UserError(
            f"{target} looks like a file, and {_WHAT_A_TARGET_IS}; "
            "give a file of targets with --from, and a host of that name as *.HOST"
        )
    if "." not in (host or "") or (is_bare and not could_exist(host or "")) or re.search(r"\s", target):
        raise UserError(f"{target} is no stored document's id, and neither a URL nor a host; {_WHAT_A_TARGET_IS}")
    if "/" in target or "?" in target:
        if not is_bare:
            raise UserError(f"{target} cannot be both a page and a whole host; leave out either `*.` or the path")
        return Tombstone(target=target, urls=frozenset([target]))
    try:
        host = parse_host(target)
    except ValueError as error:
        raise UserError(f"{error}; {_WHAT_A_TARGET_IS}") from None
    needs_vouching = looks_like_a_file(host) or not could_exist(host)
    return Tombstone(target=f"*.{host}" if needs_vouching else host, hosts=frozenset([host]))


def _with_redacted_pages(store: Storage, resolved: list[Tombstone]) -> list[Tombstone]:
    """A release outlives its crawl, and then has the page's address only with its placeholders."""
    urls = [url for each in resolved for url in each.urls]
    spellings = {url: shown for url, shown in zip(urls, redacted_addresses(urls), strict=True) if shown != url}
    released = _documents(store, "url", spellings.values(), RELEASES.assets)
    in_a_crawl = _documents(store, "id", [each.id for found in released.values() for each in found], first_assets())

    def orphans(url: str) -> list[Identity]:
        found = released.get(page_key(spellings[url]), []) if url in spellings else []
        return [each for each in found if not any(map(each.matches, in_a_crawl.get(each.id, [])))]

    return [each.model_copy(update={"documents": each.documents.union(*map(orphans, each.urls))}) for each in resolved]


def _documents(
    store: Storage, column: Column, values: Collection[str], assets: Sequence[str] = ()
) -> dict[str, list[Identity]]:
    found: dict[str, dict[str, Identity]] = defaultdict(dict)
    assets = assets or [asset for asset, stage in stages().items() if not stage.job]
    partitions = [(asset, key) for asset in assets for key in store.partitions(asset)] if values else []
    rows: list[Row] = []
    for asset, key in partitions:
        with suppress(UserError):  # Damage in one partition must not delay a tombstone. The survey reports it.
            manifest = store.current(asset, key)
            rows += find_rows(store, manifest, column, values) if manifest else ()
    for row in _one_for_each_record(rows):
        value = page_key(row["url"]) if column == "url" else row[column]
        found[value].setdefault(row["id"], Identity.of(row))
    return {value: list(documents.values()) for value, documents in found.items()}


def _one_for_each_record(rows: list[Row]) -> list[Row]:
    """Of the rows that several pipelines have for a record which none of them has read, the first pipeline's."""
    rows, first, unread = without_passed_over(rows), first_assets(), dict[RecordPlace, str]()
    return [
        row
        for row in rows
        if row["asset"] not in first
        or row["outcome"] == KEPT
        or unread.setdefault(record_of(row), row["asset"]) == row["asset"]
    ]
