"""`techpulse audit`."""

from typing import Annotated

import typer

from techpulse_curation.cli.options import JsonFlag, PipelineOption, StoreOption
from techpulse_curation.cli.terminal import open_store, show_result
from techpulse_curation.places import DEFAULT_STORE


def audit(
    crawl: Annotated[str | None, typer.Option(metavar="KEY[@VERSION]", help="Default: the store's only crawl.")] = None,
    release: Annotated[str | None, typer.Option(metavar="NAME", help="A release, in place of a crawl.")] = None,
    groups: Annotated[
        str | None, typer.Option(metavar="FILE", help="Your own groups, as YAML or CSV. Default: checks.groups.")
    ] = None,
    pipeline: PipelineOption = None,
    as_json: JsonFlag = False,
    location: StoreOption = DEFAULT_STORE,
) -> None:
    """Describe a crawl or a release, and whom curation left out."""
    result = open_store(location).audit(crawl, release=release, groups=groups, pipeline=pipeline)
    show_result(result, result.as_json() if as_json else None)
