"""Commands that make a release, and that hand a dataset on."""

from typing import Annotated

import typer

from techpulse_curation.cli.options import (
    Assignments,
    OutOption,
    PipelineOption,
    RecipeOption,
    SchedulerOption,
    StoreOption,
    WorkersOption,
)
from techpulse_curation.cli.terminal import assigned, open_store, show_result
from techpulse_curation.places import DEFAULT_STORE


def blend(
    name: Annotated[str, typer.Argument(help="The release's name. An existing one keeps the settings not given.")],
    recipe: RecipeOption = None,
    assignments: Assignments = None,
    workers: WorkersOption = None,
    scheduler: SchedulerOption = None,
    out: OutOption = None,
    location: StoreOption = DEFAULT_STORE,
) -> None:
    """Mix exported crawls into a shuffled, split and tokenized release."""
    store, settings = open_store(location), assigned(assignments)
    show_result(store.blend(name, recipe=recipe, settings=settings, out=out, workers=workers, scheduler=scheduler))


def publish(
    out: Annotated[str, typer.Argument(metavar="PATH_OR_URI", help="A folder, s3://..., or hf://datasets/OWNER/NAME.")],
    release: Annotated[str | None, typer.Option(metavar="NAME", help="Publish this release.")] = None,
    crawl: Annotated[str | None, typer.Option(metavar="KEY", help="Publish this crawl's export.")] = None,
    synthetic: Annotated[bool, typer.Option("--synthetic", help="Publish the crawl's samples instead.")] = False,
    public: Annotated[bool, typer.Option("--public", help="Let the Hub repository be public.")] = False,
    pipeline: PipelineOption = None,
    workers: WorkersOption = None,
    location: StoreOption = DEFAULT_STORE,
) -> None:
    """Validate a release or a crawl's export, and copy it out."""
    result = open_store(location).publish(
        out, release=release, crawl=crawl, synthetic=synthetic, public=public, pipeline=pipeline, workers=workers
    )
    show_result(result)
