"""Loads the workers' libraries, kernels and models once, on a core that would be idle while Dagster starts."""

from contextlib import suppress

from techpulse_curation.engine.workers import Workers
from techpulse_curation.errors import UserError
from techpulse_curation.sources.locations import scheme
from techpulse_curation.stages.crawl import Crawl
from techpulse_curation.store.storage import Storage


def warm_up_workers(workers: Workers, store: Storage, crawl: Crawl) -> None:
    """Remote inputs are not measured, since that would list them twice."""
    if crawl.recipe.raw.limit or any(map(scheme, crawl.inputs)):
        return
    with suppress(UserError):  # If it matters that a source is gone, `raw` will say so.
        workers.get_ready(crawl.stage("raw", store).input_bytes(None), preload=f"{__package__}.preload")
