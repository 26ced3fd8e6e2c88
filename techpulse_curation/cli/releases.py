"""Commands that make a release, and that hand a dataset on."""

from typing import Annotated

import typer

from techpulse_curation.cli.options import (
    Assignments,
    OutOption,
    RecipeOption,
    SchedulerOption,
    StoreOption,
    WorkersOption,
)
from techpulse_curation.errors import UserError
from techpulse_curation.places import DEFAULT_STORE
from techpulse_curation.store.assets import BLENDED, SYNTHETIC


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
    from techpulse_curation.cli.pipeline import Pipeline
    from techpulse_curation.stages.crawl import Request
    from techpulse_curation.store.storage import Storage

    request = Request.stated(recipe, assignments)
    Pipeline(Storage.at(location), workers, "cpu", scheduler).blend(name, request, out)


def publish(
    out: Annotated[str, typer.Argument(metavar="PATH_OR_URI", help="A folder, s3://..., or hf://datasets/OWNER/NAME.")],
    release: Annotated[str | None, typer.Option(metavar="NAME", help="Publish this release.")] = None,
    crawl: Annotated[str | None, typer.Option(metavar="KEY", help="Publish this crawl's export.")] = None,
    synthetic: Annotated[bool, typer.Option("--synthetic", help="Publish the crawl's samples instead.")] = False,
    public: Annotated[bool, typer.Option("--public", help="Let the Hub repository be public.")] = False,
    workers: WorkersOption = None,
    location: StoreOption = DEFAULT_STORE,
) -> None:
    """Validate a release or a crawl's export, and copy it out."""
    from techpulse_curation.cli.pipeline import Pipeline
    from techpulse_curation.store.storage import Storage

    if release and not (crawl or synthetic):
        asset, key = BLENDED, release
    elif crawl and not release:
        asset, key = SYNTHETIC if synthetic else "exported", crawl
    else:
        raise UserError("say what to publish: either --release NAME, or --crawl KEY with or without --synthetic")
    Pipeline(Storage.at(location), workers, "cpu", None).publish(asset, key, out, public)
