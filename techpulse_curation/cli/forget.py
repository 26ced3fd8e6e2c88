"""`techpulse forget`."""

import re
from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from techpulse_curation.cli.options import DeviceOption, DryRun, SchedulerOption, StoreOption, WorkersOption
from techpulse_curation.cli.terminal import note, show, warn
from techpulse_curation.errors import UserError
from techpulse_curation.places import DEFAULT_STORE, expanded

if TYPE_CHECKING:
    from techpulse_curation.cli.pipeline import Pipeline
    from techpulse_curation.store.storage import Storage
    from techpulse_curation.store.tombstones import Identity, Tombstone

_ITEMS_SHOWN = 20
_STRAY_BYTE = re.compile("[\udc80-\udcff]")


def forget(
    targets: Annotated[
        list[str] | None, typer.Argument(metavar="ID_OR_URL...", help="Documents' ids, URLs, or whole hosts.")
    ] = None,
    file: Annotated[
        Path | None, typer.Option("--from", metavar="FILE", help="Targets: one on each line, or a table's url column.")
    ] = None,
    containing: Annotated[
        str | None, typer.Option(metavar="TEXT", help="Only list the documents that mention this text.")
    ] = None,
    listing: Annotated[bool, typer.Option("--list", help="Only list the takedowns.")] = False,
    lifting: Annotated[bool, typer.Option("--lift", help="Let the targets in again.")] = False,
    keep_copies: Annotated[bool, typer.Option("--keep-copies", help="Let their duplicates stay.")] = False,
    dry_run: DryRun = False,
    workers: WorkersOption = None,
    device: DeviceOption = "auto",
    scheduler: SchedulerOption = None,
    location: StoreOption = DEFAULT_STORE,
) -> None:
    """Take documents down: delete their text from the store, and keep them out of later runs."""
    only_lists = listing + (containing is not None)
    if only_lists + bool(targets or file) != 1:
        raise UserError("give either targets (ids, URLs or hosts, or --from FILE), or --containing TEXT, or --list")
    if (only_lists and (lifting or keep_copies)) or (lifting and keep_copies):
        raise UserError("--lift and --keep-copies each need targets, and do not go together")
    if any(_STRAY_BYTE.search(each) for each in (*(targets or ()), containing or "")):
        raise UserError("an argument is not valid UTF-8; in a URL, write such a byte as an escape, as in %E9")

    from techpulse_curation.cli.pipeline import Pipeline
    from techpulse_curation.operations.removal.target_file import read_targets
    from techpulse_curation.store.crawls import crawl_keys
    from techpulse_curation.store.storage import Storage

    store = Storage.at(location)
    if not crawl_keys(store):
        warn(f"{store.files.location()} holds no crawl")
    named = [*(targets or ()), *(read_targets(expanded(file)) if file else ())]
    if listing:
        _list_takedowns(store)
    elif containing is not None:
        _list_candidates(Pipeline(store, workers, device, scheduler), containing)
    elif lifting:
        _lift(store, named, dry_run)
    else:
        _take_down(Pipeline(store, workers, device, scheduler), named, keep_copies, dry_run)


def _take_down(pipeline: "Pipeline", targets: list[str], keep_copies: bool, dry_run: bool) -> None:
    from techpulse_curation.cli.progress import shown_progress
    from techpulse_curation.engine.runner import Runner
    from techpulse_curation.engine.workers import Workers
    from techpulse_curation.operations.removal.forget import Takedown

    with Workers(pipeline.workers, pipeline.scheduler) as pool:
        with shown_progress() as progress:
            runner = Runner(pool, pipeline.device, progress)
            takedown = Takedown.begin(pipeline.store, runner, targets, keep_copies=keep_copies, dry_run=dry_run)
        _list("Documents to forget", map(_document_line, takedown.documents))
        _list("Crawls to compute again", takedown.crawls())
        _list("Releases to write again", takedown.releases())
        # Now and in full, since a later command can no longer tell.
        _list("Source files, which this cannot reach", takedown.source_places(), most=None)
        _list("Copies made by --out or publish, which this cannot reach", takedown.copies(), most=None)
        show("Also out of reach: Dagster's event log (ids and URLs only), backups, and any other copies.")
        if dry_run:
            for damage in takedown.found.damage:
                warn(f"the search {damage.message}")
            return show("Nothing was changed.")
        takedown.carry_out(Runner(pool, pipeline.device), lambda key: pipeline.recompute(pool, key))
    return show(*(_outcome_line(tombstone, deleted) for tombstone, deleted in takedown.outcomes()))


def _outcome_line(tombstone: "Tombstone", deleted: bool) -> str:
    if deleted:
        return f"Forgotten: {tombstone.target}. Later runs keep out {_kept_out(tombstone)}."
    if tombstone.texts:
        return f"Nothing was deleted for {tombstone.target}: an earlier takedown left nothing, and still holds."
    later = " Later runs keep out its address." if tombstone.urls or tombstone.hosts else ""
    return (
        f"Nothing was deleted for {tombstone.target}: no stored document matches.{later} "
        "Without its text, this cannot know whether a copy stands at another address; --containing looks for one."
    )


def _kept_out(tombstone: "Tombstone") -> str:
    parts = {
        "the host": tombstone.hosts,
        "its address": tombstone.urls,
        "this capture": tombstone.captures,
        "its text": tombstone.texts and not tombstone.keep_copies,
        "near copies": tombstone.sketches,
    }
    *others, last = [words for words, applies in parts.items() if applies] or ["nothing"]
    return f"{', '.join(others)} and {last}" if others else last


def _list_takedowns(store: "Storage") -> None:
    from techpulse_curation.cli.funnel import table_lines
    from techpulse_curation.store.tombstones import tombstones

    rows = [
        {
            "name": each.name,
            "since": f"{each.since:%Y-%m-%d}" if each.since else "unknown",
            "state": "finished" if each.finished else "unfinished",
            "keeps out": _kept_out(each),
            "target": " ".join(dict.fromkeys([each.target, *sorted(each.urls)])),
        }
        for each in tombstones(store)
    ]
    show(*map(str.rstrip, table_lines(sorted(rows, key=lambda row: (row["since"], row["target"])))))
    note(f"Takedowns: {len(rows):,}")


def _list_candidates(pipeline: "Pipeline", text: str) -> None:
    from techpulse_curation.cli.progress import shown_progress
    from techpulse_curation.engine.runner import Runner
    from techpulse_curation.engine.workers import Workers
    from techpulse_curation.operations.removal.candidates import containing

    with Workers(pipeline.workers, pipeline.scheduler) as pool, shown_progress() as progress:
        candidates = containing(pipeline.store, Runner(pool, progress=progress), text)
    show(*map(_document_line, candidates))
    advice = " Keep the lines that should go in a file, and give it to --from." if candidates else ""
    note(f"Documents that mention it: {len(candidates):,}. Nothing was changed.{advice}")


def _lift(store: "Storage", targets: list[str], dry_run: bool) -> None:
    from techpulse_curation.operations.removal.lift import lift, lift_obstacles

    result = lift(store, targets, dry_run=dry_run)
    show(*(f"{'Would lift' if dry_run else 'Lifted'}: {each.target}" for each in result.lifted))
    for each in result.overlapping:
        warn(f"the takedown of {each.target} still keeps some of it out")
    if result.partitions:
        _list("To be computed again", (f"{asset}/{key}" for asset, key in result.partitions))
        show("`techpulse refresh` brings the documents back, as far as their crawls' source files can still be read.")
    for obstacle in lift_obstacles(store):
        warn(obstacle)


def _document_line(document: "Identity") -> str:
    return f"{document.id}  {document.crawl}  {document.url or document.source_id or ''}".rstrip()


def _list(heading: str, items: Iterable[str], most: int | None = _ITEMS_SHOWN) -> None:
    lines = list(items)
    show(f"{heading}: {len(lines):,}" if lines else f"{heading}: none")
    show(*(f"  {line}" for line in lines[:most]))
    if most and len(lines) > most:
        show(f"  and {len(lines) - most:,} more")
