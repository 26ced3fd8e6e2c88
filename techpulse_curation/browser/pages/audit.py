"""The audit of a crawl or a release."""

from flask import Blueprint, render_template

from techpulse_curation.browser.site import looking, named_scope
from techpulse_curation.lineage.audit.auditing import audit_of
from techpulse_curation.lineage.corpus.look import Look
from techpulse_curation.lineage.report.summary import terms_of
from techpulse_curation.pipelines import RELEASES
from techpulse_curation.publish import datasheet

pages = Blueprint("audit", __name__)

_FILTERS = {"hosts": "host", "languages": "language", "topics": "domain"}


@pages.get("/audit")
@looking
def audit(look: Look) -> str:
    scope = named_scope(look)
    found = audit_of(look, scope)
    of_crawls = (look.store.current(gap.asset, gap.crawl.partition("@")[0]) for gap in found.gaps)
    filters = {facet: name for facet, name in _FILTERS.items() if name == "host" or name in scope.names("signal")}
    has_sources = scope.pipeline is not RELEASES and scope.snapshot.first.by_source
    return render_template(
        "audit.html",
        scope=scope,
        audit=found,
        terms=terms_of({each.name: each for each in of_crawls if each}.values()) | scope.terms,
        filters=filters | ({"sources": "source"} if has_sources else {}),
        datasheet=datasheet,
    )
