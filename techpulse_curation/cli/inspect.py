"""Commands that only read. None of them imports Dagster."""

import sys
from typing import Annotated

import typer

from techpulse_curation.cli.options import CrawlFilter, JsonFlag, PartitionFilter, StoreOption, any_asset
from techpulse_curation.cli.terminal import note, show, show_json, warn
from techpulse_curation.places import DEFAULT_STORE
from techpulse_curation.store.assets import ALL_ASSETS


def status(as_json: JsonFlag = False, crawl: CrawlFilter = None, location: StoreOption = DEFAULT_STORE) -> None:
    """Show the funnel of each crawl and release, and what is stale."""
    from techpulse_curation.cli.funnel import funnel_lines
    from techpulse_curation.lineage.status import crawl_status, release_status
    from techpulse_curation.stages.crawl import recall
    from techpulse_curation.stages.release import release_names
    from techpulse_curation.store.crawls import crawl_keys
    from techpulse_curation.store.storage import Storage
    from techpulse_curation.store.tombstones import unfinished

    store = Storage.at(location)
    crawls = {key: crawl_status(store, recall(store, key)) for key in crawl_keys(store, crawl)}
    releases = {} if crawl else {name: release_status(store, name, crawls) for name in release_names(store)}
    for tombstone in unfinished(store)[:1]:
        warn(tombstone.unfinished_warning)
    if as_json:
        # No crawl's key has a slash.
        everything = crawls | {f"releases/{name}": [each] for name, each in releases.items()}
        show_json({key: {each.asset: each.as_json() for each in statuses} for key, statuses in everything.items()})
        return
    for key, statuses in crawls.items():
        show(*funnel_lines(key, statuses), "")
    for name, release in releases.items():
        show(*funnel_lines(name, [release], "Release"), "")
    if not crawls:
        note(f"{store.files.location()} holds no crawl yet. Try `techpulse demo`.")
    elif any(each.state != "fresh" for statuses in crawls.values() for each in statuses):
        note("`techpulse refresh` brings the crawls up to date.")
    for name in (name for name, release in releases.items() if release.state != "fresh"):
        note(f"`techpulse blend {name}` blends that release again.")


def explain(
    id_or_url: Annotated[str, typer.Argument(help="A document's id, its id in the input, or its URL.")],
    as_json: JsonFlag = False,
    location: StoreOption = DEFAULT_STORE,
) -> None:
    """Say why a document is in or out."""
    from techpulse_curation.cli.story import story_lines
    from techpulse_curation.lineage.explain import explain
    from techpulse_curation.store.storage import Storage

    explanation = explain(Storage.at(location), id_or_url)
    if as_json:
        show_json(explanation.rows)
    else:
        show(*story_lines(explanation.rows))
    if explanation.left_out:
        note(f"{explanation.left_out:,} more documents match. `techpulse ledger --asset raw` gives their ids.")


def cat(
    asset: Annotated[str, typer.Argument(callback=any_asset, help=f"One of {', '.join(ALL_ASSETS)}.")],
    crawl: PartitionFilter = None,
    location: StoreOption = DEFAULT_STORE,
) -> None:
    """Print an asset's documents as JSON Lines."""
    from techpulse_curation.lineage.partitions import stored_manifests
    from techpulse_curation.store.rows import document_rows, json_lines
    from techpulse_curation.store.storage import Storage
    from techpulse_curation.store.tombstones import unfinished

    store = Storage.at(location)
    for tombstone in unfinished(store)[:1]:
        warn(tombstone.unfinished_warning)
    for manifest in stored_manifests(store, [asset], crawl):
        for documents in store.documents(manifest):
            sys.stdout.buffer.write(json_lines(document_rows(documents)))


def ledger(
    asset: Annotated[str | None, typer.Option(callback=any_asset, help="Only this asset.")] = None,
    crawl: PartitionFilter = None,
    location: StoreOption = DEFAULT_STORE,
) -> None:
    """Print ledger rows as JSON Lines: one for each document that an asset saw."""
    from techpulse_curation.lineage.partitions import stored_manifests
    from techpulse_curation.store.ledger import ledger_rows
    from techpulse_curation.store.rows import json_lines
    from techpulse_curation.store.storage import Storage

    store = Storage.at(location)
    for manifest in stored_manifests(store, [asset] if asset else ALL_ASSETS, crawl):
        for rows in store.ledgers(manifest):
            sys.stdout.buffer.write(json_lines(ledger_rows(rows)))
