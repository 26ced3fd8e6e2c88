"""Commands that weigh a recipe or a crawl. They only read the store."""

from dataclasses import asdict
from pathlib import Path
from typing import Annotated

import typer

from techpulse_curation.cli.options import Assignments, CrawlFilter, JsonFlag, RecipeOption, StoreOption
from techpulse_curation.cli.terminal import show, show_json
from techpulse_curation.errors import UserError
from techpulse_curation.places import DEFAULT_STORE, expanded


def whatif(
    crawl: Annotated[str, typer.Option(metavar="KEY", help="The crawl to try the change on.")],
    assignments: Assignments = None,
    recipe: RecipeOption = None,
    as_json: JsonFlag = False,
    location: StoreOption = DEFAULT_STORE,
) -> None:
    """Say what other thresholds would drop or keep, without running anything."""
    from techpulse_curation.cli.changes import forecast_lines
    from techpulse_curation.lineage.whatif import whatif
    from techpulse_curation.stages.crawl import Request
    from techpulse_curation.store.storage import Storage

    request = Request.stated(recipe, assignments)
    forecasts = whatif(Storage.at(location), crawl, request)
    if as_json:
        show_json({asset: asdict(forecast) for asset, forecast in forecasts.items()})
    else:
        show(*forecast_lines(forecasts))


def diff(
    before: Annotated[str, typer.Argument(metavar="KEY[@VERSION]", help="Alone, a crawl's last two versions.")],
    after: Annotated[str | None, typer.Argument(metavar="[KEY[@VERSION]]", help="What to compare it with.")] = None,
    versions: Annotated[bool, typer.Option("--versions", help="List the crawl's versions instead.")] = False,
    as_json: JsonFlag = False,
    location: StoreOption = DEFAULT_STORE,
) -> None:
    """Compare two versions of a crawl, or two crawls."""
    from techpulse_curation.cli.changes import difference_lines, version_lines
    from techpulse_curation.lineage.diff import diff, version_list
    from techpulse_curation.store.storage import Storage

    store = Storage.at(location)
    if versions and after:
        raise UserError("--versions takes one crawl")
    if versions:
        listed = version_list(store, before.partition("@")[0])
        return show_json(listed) if as_json else show(*version_lines(listed))
    difference = diff(store, before, after)
    return show_json(asdict(difference)) if as_json else show(*difference_lines(difference))


def report(
    crawl: CrawlFilter = None,
    out: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Where to write the page. Default: reports/ in the store.")
    ] = None,
    location: StoreOption = DEFAULT_STORE,
) -> None:
    """Write one HTML page on a crawl, or on all, and print its location."""
    from techpulse_curation.lineage.report.page import render_report
    from techpulse_curation.lineage.report.stored import report_path
    from techpulse_curation.store.storage import Storage

    if out and ":/" in out.as_posix() and not out.drive:
        raise UserError("--out takes a local file; without it, the report goes into the store")
    store = Storage.at(location)
    page = render_report(store, crawl).encode()
    if out is None:
        store.files.write(report_path(crawl), page)
        return show(store.files.location(report_path(crawl)))
    out = expanded(out)
    file = out / Path(report_path(crawl)).name if out.is_dir() else out
    file.parent.mkdir(parents=True, exist_ok=True)
    file.write_bytes(page)
    return show(str(file))
