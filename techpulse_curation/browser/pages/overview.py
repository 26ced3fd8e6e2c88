"""The first page: every crawl and release."""

import shlex

from flask import Blueprint, render_template

from techpulse_curation.browser.site import looking, parameter
from techpulse_curation.core.crawl import keys_of
from techpulse_curation.engine.jobs import running_jobs
from techpulse_curation.lineage.corpus.look import Look
from techpulse_curation.lineage.links import Links
from techpulse_curation.lineage.report.stored import crawls_up_to
from techpulse_curation.lineage.report.trends import trends
from techpulse_curation.lineage.status import Statuses
from techpulse_curation.pipelines import RELEASES, crawl_pipelines

pages = Blueprint("overview", __name__)


@pages.get("/")
@looking
def overview(look: Look) -> str:
    store, is_deep = look.store, bool(parameter("sources"))
    statuses = Statuses(store, deep=is_deep)
    crawls = [Links(pipeline, key) for pipeline in crawl_pipelines() for key in keys_of(store, pipeline)]
    releases = [Links(RELEASES, name) for name in keys_of(store, RELEASES)]
    latest = [Links(each, keys[-1]) for each in crawl_pipelines() if (keys := store.partitions(each.assets[0]))]
    return render_template(
        "overview.html",
        location=store.files.location(),
        crawls=[(to, statuses.of(to.pipeline, to.key)) for to in sorted(crawls, key=lambda to: to.key, reverse=True)],
        releases=[(to, statuses.of(RELEASES, to.key)) for to in releases],
        trends=[(to, trends(store, to.pipeline, crawls_up_to(store, to.pipeline, to.key))) for to in latest],
        running=running_jobs(store),
        unfinished=bool(look.forgotten.unfinished),
        is_deep=is_deep,
        demo=shlex.join(["techpulse", "demo", "--store", store.files.location()]),
    )
