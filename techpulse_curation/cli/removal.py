"""Commands that delete."""

from collections.abc import Iterable
from typing import Annotated

import typer

from techpulse_curation.cli.options import DeviceOption, SchedulerOption, StoreOption, WorkersOption
from techpulse_curation.cli.terminal import note, show
from techpulse_curation.corpus.defaults import DEFAULT_STORE

DryRun = Annotated[bool, typer.Option("--dry-run", help="Show the effect, and change nothing.")]

_ITEMS_SHOWN = 20


def forget(
    target: Annotated[str, typer.Argument(metavar="ID_OR_URL", help="A document's id, a URL, or a whole host.")],
    keep_copies: Annotated[bool, typer.Option("--keep-copies", help="Let its duplicates stay.")] = False,
    dry_run: DryRun = False,
    workers: WorkersOption = None,
    device: DeviceOption = "auto",
    scheduler: SchedulerOption = None,
    location: StoreOption = DEFAULT_STORE,
) -> None:
    """Take a document down: delete its text from the store, and keep it out of later runs."""
    from techpulse_curation.cli.pipeline import Pipeline
    from techpulse_curation.cli.progress import shown_progress
    from techpulse_curation.corpus.crawls import crawl_keys
    from techpulse_curation.corpus.store import Store
    from techpulse_curation.engine.runner import Runner
    from techpulse_curation.engine.workers import Workers
    from techpulse_curation.lineage.removal.forget import Takedown

    store = Store.at(location)
    if not crawl_keys(store):
        note(f"warning: {store.files.location()} holds no crawl")
    with Workers(workers, scheduler) as pool:
        with shown_progress() as progress:
            takedown = Takedown.plan(store, Runner(pool, device, progress), target, keep_copies=keep_copies)
        documents = (f"{each.id}  {each.crawl}  {each.url or each.source_id or ''}" for each in takedown.documents)
        _list("Documents to forget", documents)
        _list("Crawls to compute again", takedown.crawls())
        _list("Releases to write again", takedown.releases())
        sources = list(takedown.source_places())
        if not dry_run:
            pipeline = Pipeline(store, workers, device, scheduler)
            takedown.carry_out(Runner(pool, device), lambda key: pipeline.recompute(pool, key))
    _list("Source files, which this cannot reach", sources)
    show("Also out of reach: Dagster's event log (ids and URLs only), and copies that were published or backed up.")
    done = f"Forgotten: {takedown.tombstone.target}. Later runs keep out its address and its exact text."
    show("Nothing was changed." if dry_run else done)


def prune(dry_run: DryRun = False, location: StoreOption = DEFAULT_STORE) -> None:
    """Delete old versions and abandoned work that nothing needs."""
    from rich.filesize import decimal

    from techpulse_curation.corpus.store import Store
    from techpulse_curation.lineage.removal.prune import prune

    sizes = []
    for version, size in prune(Store.at(location), dry_run=dry_run):
        show(f"{version.folder}  {decimal(size)}")
        sizes.append(size)
    show(f"{'Would delete' if dry_run else 'Deleted'} {len(sizes):,} versions, {decimal(sum(sizes))}.")


def remove(
    key: Annotated[str | None, typer.Argument(metavar="KEY", help="The crawl's key.")] = None,
    crawl: Annotated[str | None, typer.Option(metavar="KEY", help="The same, as other commands take it.")] = None,
    location: StoreOption = DEFAULT_STORE,
) -> None:
    """Delete a mistaken crawl. What drew on it becomes stale."""
    from techpulse_curation.corpus.store import Store
    from techpulse_curation.lineage.removal.remove import remove_crawl
    from techpulse_curation.orchestration.removal import delete_crawl_partition

    keys = [each for each in {key, crawl} if each is not None]
    if len(keys) != 1:
        raise typer.BadParameter("name one crawl, as in `techpulse remove 2026-01`")
    store = Store.at(location)
    remove_crawl(store, keys[0])
    delete_crawl_partition(store, keys[0])
    show(f"Removed crawl {keys[0]}. `techpulse status` shows what is stale now; a release keeps its documents.")


def _list(heading: str, items: Iterable[str]) -> None:
    lines = list(items)
    show(f"{heading}: {len(lines):,}" if lines else f"{heading}: none")
    show(*(f"  {line}".rstrip() for line in lines[:_ITEMS_SHOWN]))
    if len(lines) > _ITEMS_SHOWN:
        show(f"  and {len(lines) - _ITEMS_SHOWN:,} more")
