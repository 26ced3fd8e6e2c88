"""What `techpulse evaluate` has found for a crawl."""

import shlex
from collections.abc import Iterable

from flask import Blueprint, render_template

from techpulse_curation.browser.site import latest_crawl, looking, parameter
from techpulse_curation.lineage.corpus.look import Look
from techpulse_curation.lineage.corpus.scope import Scope
from techpulse_curation.lineage.evaluation.estimates import Effect
from techpulse_curation.lineage.evaluation.results import CAVEAT, SEVERAL
from techpulse_curation.lineage.evaluation.stored import stored_evaluations
from techpulse_curation.lineage.snapshots import crawl_versions

pages = Blueprint("evaluation", __name__)


@pages.get("/evaluation")
@looking
def evaluation(look: Look) -> str:
    scope = Scope.of_crawl(look.store, (parameter("crawl") or latest_crawl(look)).partition("@")[0])
    versions = crawl_versions(look.store, scope.pipeline, scope.key)
    names = {tuple(snapshot.versions): f"{scope.key}@{number}" for number, snapshot in versions.items()}
    names[tuple(scope.snapshot.versions)] = scope.key
    records, store = stored_evaluations(look.store, scope.key), look.store.files.location()
    return render_template(
        "evaluation.html",
        scope=scope,
        records=[(each, names.get(tuple(each.evaluation.versions.values()))) for each in records],
        caveat=CAVEAT,
        several=SEVERAL,
        command=shlex.join(["techpulse", "evaluate", "--crawl", scope.key, "--against", "FILE", "--store", store]),
        reach=_reach,
    )


def _reach(effects: Iterable[Effect | None]) -> float:
    return max((abs(each.value) + each.error for each in effects if each), default=0)
