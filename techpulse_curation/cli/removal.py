"""Commands that delete old versions and whole crawls."""

from typing import Annotated

import typer

from techpulse_curation.cli.options import DryRun, StoreOption
from techpulse_curation.cli.terminal import show
from techpulse_curation.places import DEFAULT_STORE


def prune(dry_run: DryRun = False, location: StoreOption = DEFAULT_STORE) -> None:
    """Delete old versions and abandoned work that nothing needs."""
    from rich.filesize import decimal

    from techpulse_curation.operations.removal.prune import prune
    from techpulse_curation.store.storage import Storage

    sizes = []
    for version, size in prune(Storage.at(location), dry_run=dry_run):
        show(f"{version.folder}  {decimal(size)}")
        sizes.append(size)
    show(f"{'Would delete' if dry_run else 'Deleted'} {len(sizes):,} versions, {decimal(sum(sizes))}.")


def remove(
    key: Annotated[str | None, typer.Argument(metavar="KEY", help="The crawl's key.")] = None,
    crawl: Annotated[str | None, typer.Option(metavar="KEY", help="The same, as other commands take it.")] = None,
    location: StoreOption = DEFAULT_STORE,
) -> None:
    """Delete a mistaken crawl. What drew on it becomes stale."""
    from techpulse_curation.operations.removal.remove import remove_crawl
    from techpulse_curation.orchestration.removal import delete_crawl_partition
    from techpulse_curation.store.storage import Storage

    keys = [each for each in {key, crawl} if each is not None]
    if len(keys) != 1:
        raise typer.BadParameter("name one crawl, as in `techpulse remove 2026-01`")
    store = Storage.at(location)
    remove_crawl(store, keys[0])
    delete_crawl_partition(store, keys[0])
    show(f"Removed crawl {keys[0]}. `techpulse status` shows what is stale now; a release keeps its documents.")
