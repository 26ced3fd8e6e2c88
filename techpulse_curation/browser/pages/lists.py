"""Lists of documents, and their downloads."""

import math
from collections.abc import Iterator
from contextlib import ExitStack
from typing import Any

from flask import Blueprint, Response, redirect, render_template, request
from flask.typing import ResponseReturnValue

from techpulse_curation.browser.downloads import as_csv, as_json_lines
from techpulse_curation.browser.site import looking, named_scope, parameter, site
from techpulse_curation.errors import UserError
from techpulse_curation.lineage.audit.auditing import ids_in_group
from techpulse_curation.lineage.corpus.filters import Filters
from techpulse_curation.lineage.corpus.listing import PAGE, Listed, Listing
from techpulse_curation.lineage.corpus.look import Look
from techpulse_curation.lineage.corpus.scope import Scope
from techpulse_curation.lineage.corpus.selection import SORTS
from techpulse_curation.lineage.links import address
from techpulse_curation.store.tombstones import tombstones
from techpulse_curation.text.classified.labels import DOMAINS, GRADES

pages = Blueprint("lists", __name__)

MOST_SORTED = 20_000
"""A longer download comes in the order of the store, since any other reads each shard over and over."""
_FORMATS = {"csv": (as_csv, "text/csv"), "jsonl": (as_json_lines, "application/x-ndjson")}
_THOROUGH = "thorough"


@pages.get("/documents")
@looking
def documents(look: Look) -> ResponseReturnValue:
    filters, scope = _filters(), named_scope(look)
    if not (filters.crawl or filters.release) or not all(value.strip() for _, value in request.args.items(multi=True)):
        return redirect(address(request.path, **filters.stated(**({} if filters.release else {"crawl": scope.name}))))
    listing = _listing(look, scope, filters, thorough=bool(parameter(_THOROUGH)))
    asks_for_redacted = not listing and look.redaction.words(filters.q) != (filters.q or "")
    if asks_for_redacted:
        filters = filters.model_copy(update={"q": look.redaction.words(filters.q)})
    number = min(filters.page, listing.pages)
    return render_template(
        "list.html",
        scope=scope,
        filters=filters,
        listing=listing,
        documents=listing.page(number),
        number=number,
        first=(number - 1) * PAGE + 1,
        forgotten=len(look.forgotten.of(scope.pipeline, scope.key)),
        asks_for_redacted=asks_for_redacted,
        choices={"sort": SORTS, "domain": DOMAINS, "quality": list(GRADES)[::-1]},
        most_sorted=MOST_SORTED,
    )


@pages.get(f"/documents.<any({', '.join(_FORMATS)}):suffix>")
def download(suffix: str) -> Response:
    filters, (encode, kind) = _filters(), _FORMATS[suffix]
    with ExitStack() as stack:
        look = stack.enter_context(site().corpus.look())
        scope = named_scope(look)
        listing = _listing(look, scope, filters, seconds=math.inf)
        if len(listing) > MOST_SORTED and filters.sort:
            listing = _listing(look, scope, filters.model_copy(update={"sort": None}), seconds=math.inf)
        response = Response(encode(_until_a_takedown(listing)), mimetype=kind)
        response.headers.set("Content-Disposition", "attachment", filename=f"{scope.key}-documents.{suffix}")
        response.call_on_close(stack.pop_all().close)
    return response


def _listing(look: Look, scope: Scope, filters: Filters, **options: Any) -> Listing:
    members = ids_in_group(look, scope, filters.group, filters.definition) if filters.group else None
    return Listing.of(look, scope, filters, members=members, **options)


def _filters() -> Filters:
    return Filters.parse({name: values for name, values in request.args.lists() if name != _THOROUGH})


def _until_a_takedown(listing: Listing) -> Iterator[Listed]:
    """Raising breaks the connection, so that a browser calls the download failed."""
    store = listing.look.store
    known = {each.name for each in tombstones(store)}
    for part in listing.parts():
        if not known.issuperset(each.name for each in tombstones(store)):
            raise UserError("a download was stopped, because a takedown has begun")
        yield from part
