"""`techpulse label`."""

from pathlib import Path
from typing import Annotated, Literal

import typer

from techpulse_curation.cli.options import Assignments, StoreOption
from techpulse_curation.cli.terminal import assigned, open_store, show_result
from techpulse_curation.places import DEFAULT_STORE


def label(
    crawl: Annotated[str, typer.Option(metavar="KEY", help="The crawl to choose from.")],
    out: Annotated[Path, typer.Option(metavar="FILE", dir_okay=False, help="JSON Lines, or a .csv or .tsv file.")],
    documents: Annotated[
        list[str] | None, typer.Argument(metavar="[ID_OR_URL]...", help="Write these, to correct their verdicts.")
    ] = None,
    limit: Annotated[int | None, typer.Option(metavar="N", min=1, help="How many to choose. Default: 25.")] = None,
    about: Annotated[Literal["topic", "quality"], typer.Option(help="What the labels are to teach.")] = "topic",
    ask: Annotated[
        str | None, typer.Option(metavar="QUESTION", help="Have synthetic.model answer this with yes or no.")
    ] = None,
    assignments: Assignments = None,
    location: StoreOption = DEFAULT_STORE,
) -> None:
    """Write the documents whose labels would teach most, for you or a language model to label."""
    store, settings = open_store(location), assigned(assignments)
    show_result(
        store.label(crawl, out=out, limit=limit, documents=documents or (), about=about, ask=ask, settings=settings)
    )
