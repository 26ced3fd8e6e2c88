"""Commands that materialize assets."""

import shlex
from typing import Annotated

import typer

from techpulse_curation.cli.options import (
    Assignments,
    DeviceOption,
    OutOption,
    RecipeOption,
    SchedulerOption,
    StoreOption,
    WorkersOption,
    known_asset,
)
from techpulse_curation.cli.terminal import show
from techpulse_curation.places import DEFAULT_STORE


def run(
    inputs: Annotated[list[str], typer.Argument(metavar="INPUT...", help="Files, folders, globs or URIs.")],
    crawl: Annotated[str, typer.Option(metavar="KEY", help="The crawl's name, such as 2026-01.")],
    recipe: RecipeOption = None,
    assignments: Assignments = None,
    until: Annotated[
        str, typer.Option(metavar="ASSET", callback=known_asset, help="Stop after this asset.")
    ] = "exported",
    workers: WorkersOption = None,
    device: DeviceOption = "auto",
    scheduler: SchedulerOption = None,
    limit: Annotated[int | None, typer.Option(metavar="N", min=1, help="Read only the first N records.")] = None,
    out: OutOption = None,
    location: StoreOption = DEFAULT_STORE,
) -> None:
    """Take a crawl from its files to its export."""
    from techpulse_curation.cli.pipeline import Pipeline
    from techpulse_curation.pipelines.settings import parse_assignments, read_settings
    from techpulse_curation.stages.crawl import Request
    from techpulse_curation.store.storage import Storage

    changes = parse_assignments(assignments or ()) | ({"raw.limit": limit} if limit else {})
    request = Request(tuple(inputs), read_settings(recipe) if recipe else {}, changes, until)
    Pipeline(Storage.at(location), workers, device, scheduler).run(crawl, request, out)


def refresh(
    recipe: RecipeOption = None,
    assignments: Assignments = None,
    workers: WorkersOption = None,
    device: DeviceOption = "auto",
    scheduler: SchedulerOption = None,
    location: StoreOption = DEFAULT_STORE,
) -> None:
    """Recompute what is stale, in crawl order, or roll out a recipe to every crawl."""
    from techpulse_curation.cli.pipeline import Pipeline
    from techpulse_curation.stages.crawl import Request
    from techpulse_curation.store.storage import Storage

    request = Request.stated(recipe, assignments)
    Pipeline(Storage.at(location), workers, device, scheduler).refresh(request)


def demo(out: OutOption = None, location: StoreOption = DEFAULT_STORE) -> None:
    """Curate a small built-in crawl."""
    from techpulse_curation.cli.demo_crawl import EXAMPLE_URL, write_demo_crawl
    from techpulse_curation.store.storage import Storage

    store = Storage.at(location)
    run([str(write_demo_crawl(store.files.local_folder / "demo"))], "demo", out=out, location=location)
    option = "" if location == DEFAULT_STORE else f" --store {shlex.quote(location)}"
    show("", "Next:", f"  techpulse explain {EXAMPLE_URL}{option}", f"  techpulse ui{option}")
