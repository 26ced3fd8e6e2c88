"""`techpulse forget`."""

import re
from pathlib import Path
from typing import Annotated

import typer

from techpulse_curation.cli.options import DeviceOption, DryRun, SchedulerOption, StoreOption, WorkersOption
from techpulse_curation.cli.terminal import open_store, show_result
from techpulse_curation.errors import UserError
from techpulse_curation.places import DEFAULT_STORE, expanded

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

    from techpulse_curation.operations.removal.target_file import read_targets

    store, named = open_store(location), [*(targets or ()), *(read_targets(expanded(file)) if file else ())]
    if listing:
        show_result(store.takedowns())
    elif containing is not None:
        show_result(store.containing(containing, workers=workers, scheduler=scheduler))
    elif lifting:
        show_result(store.lift(named, dry_run=dry_run))
    else:
        show_result(
            store.forget(
                named, keep_copies=keep_copies, dry_run=dry_run, workers=workers, device=device, scheduler=scheduler
            )
        )
