"""`techpulse train`."""

from pathlib import Path
from typing import Annotated

import typer

from techpulse_curation.cli.options import Assignments, JsonFlag, StoreOption
from techpulse_curation.cli.terminal import assigned, open_store, show_result
from techpulse_curation.errors import UserError
from techpulse_curation.places import DEFAULT_STORE


def train(
    inputs: Annotated[
        list[str] | None, typer.Argument(help="Files with a text column, and any of domain, quality and spam.")
    ] = None,
    crawl: Annotated[str | None, typer.Option(metavar="KEY", help="Learn from NVIDIA's labels of this crawl.")] = None,
    out: Annotated[Path, typer.Option(metavar="FILE", dir_okay=False, help="Where the heads go.")] = Path("heads.json"),
    renames: Annotated[
        list[str] | None, typer.Option("--map", metavar="OLD=NEW", help="Rename a label, as in sport=Sports.")
    ] = None,
    assignments: Assignments = None,
    as_json: JsonFlag = False,
    location: StoreOption = DEFAULT_STORE,
) -> None:
    """Fit the built-in classifier to labelled documents, and report held-out scores."""
    if malformed := [each for each in renames or [] if "=" not in each]:
        raise UserError(f"--map takes OLD=NEW, as in sport=Sports, not {malformed[0]}")
    mapping = dict(each.rsplit("=", 1) for each in renames or [])
    result = open_store(location).train(
        inputs or (), crawl=crawl, out=out, renames=mapping, settings=assigned(assignments)
    )
    show_result(result, result.scores if as_json else None)
