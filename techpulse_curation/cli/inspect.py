"""Commands that only read the store. None of them imports Dagster."""

import sys
from pathlib import Path
from typing import Annotated

import typer

from techpulse_curation.cli.options import (
    Assignments,
    CrawlFilter,
    JsonFlag,
    PartitionFilter,
    PipelineOption,
    RecipeOption,
    StoreOption,
)
from techpulse_curation.cli.terminal import assigned, open_store, show, show_result
from techpulse_curation.errors import UserError
from techpulse_curation.places import DEFAULT_STORE


def status(as_json: JsonFlag = False, crawl: CrawlFilter = None, location: StoreOption = DEFAULT_STORE) -> None:
    """Show the funnel of each crawl and release, and what is stale."""
    result = open_store(location).status(crawl)
    show_result(result, result.as_json() if as_json else None)


def explain(
    id_or_url: Annotated[str, typer.Argument(help="A document's id, its id or file name in the input, or its URL.")],
    as_json: JsonFlag = False,
    location: StoreOption = DEFAULT_STORE,
) -> None:
    """Say why a document is in or out."""
    result = open_store(location).explain(id_or_url)
    show_result(result, result.rows if as_json else None)


def whatif(
    crawl: CrawlFilter = None,
    assignments: Assignments = None,
    recipe: RecipeOption = None,
    as_json: JsonFlag = False,
    location: StoreOption = DEFAULT_STORE,
) -> None:
    """Say what other thresholds or rules would drop or keep, without running anything."""
    result = open_store(location).whatif(crawl, assigned(assignments), recipe=recipe)
    show_result(result, result.as_json() if as_json else None)


def diff(
    before: Annotated[str, typer.Argument(metavar="KEY[@VERSION]", help="Alone, a crawl's last two versions.")],
    after: Annotated[str | None, typer.Argument(metavar="[KEY[@VERSION]]", help="What to compare it with.")] = None,
    versions: Annotated[bool, typer.Option("--versions", help="List the crawl's versions instead.")] = False,
    pipeline: PipelineOption = None,
    as_json: JsonFlag = False,
    location: StoreOption = DEFAULT_STORE,
) -> None:
    """Compare two versions of a crawl, or two crawls."""
    if versions and after:
        raise UserError("--versions takes one crawl")
    store = open_store(location)
    result = (
        store.versions(before.partition("@")[0], pipeline=pipeline)
        if versions
        else store.diff(before, after, pipeline=pipeline)
    )
    show_result(result, result.as_json() if as_json else None)


def report(
    crawl: CrawlFilter = None,
    out: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Where to write the page. Default: reports/ in the store.")
    ] = None,
    pipeline: PipelineOption = None,
    location: StoreOption = DEFAULT_STORE,
) -> None:
    """Write one HTML page on a crawl, or on all, and print its location."""
    show(open_store(location).report(crawl, out=out, pipeline=pipeline))


def cat(
    asset: Annotated[str, typer.Argument(help="An asset, as `techpulse status` names it.")],
    crawl: PartitionFilter = None,
    location: StoreOption = DEFAULT_STORE,
) -> None:
    """Print an asset's documents as JSON Lines."""
    from techpulse_curation.store.rows import document_rows, json_lines

    store = open_store(location)
    for manifest in store._manifests(asset, crawl):
        for documents in store._storage.documents(manifest):
            sys.stdout.buffer.write(json_lines(document_rows(documents)))


def ledger(
    asset: Annotated[str | None, typer.Option(help="Only this asset.")] = None,
    crawl: PartitionFilter = None,
    location: StoreOption = DEFAULT_STORE,
) -> None:
    """Print ledger rows as JSON Lines: one for each document that an asset saw."""
    from techpulse_curation.store import ledger_rows
    from techpulse_curation.store.rows import json_lines

    store = open_store(location)
    for manifest in store._manifests(asset, crawl):
        for rows in store._storage.ledgers(manifest):
            sys.stdout.buffer.write(json_lines(ledger_rows(rows)))
