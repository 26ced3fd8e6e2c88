"""Commands that delete old versions and whole crawls."""

from typing import Annotated

import typer

from techpulse_curation.cli.options import DryRun, StoreOption
from techpulse_curation.cli.terminal import open_store, show, show_result
from techpulse_curation.places import DEFAULT_STORE


def prune(dry_run: DryRun = False, location: StoreOption = DEFAULT_STORE) -> None:
    """Delete old versions and abandoned work that nothing needs."""
    show_result(open_store(location).prune(dry_run=dry_run))


def remove(
    key: Annotated[str | None, typer.Argument(metavar="KEY", help="The crawl's key.")] = None,
    crawl: Annotated[str | None, typer.Option(metavar="KEY", help="The same, as other commands take it.")] = None,
    location: StoreOption = DEFAULT_STORE,
) -> None:
    """Delete a mistaken crawl. What drew on it becomes stale."""
    keys = [each for each in {key, crawl} if each is not None]
    if len(keys) != 1:
        raise typer.BadParameter("name one crawl, as in `techpulse remove 2026-01`")
    open_store(location).remove(keys[0])
    show(f"Removed crawl {keys[0]}. `techpulse status` shows what is stale now; a release keeps its documents.")
