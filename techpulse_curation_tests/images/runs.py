"""Runs the first assets of the pipeline in this process."""

from techpulse_curation.core.crawl import Crawl
from techpulse_curation.images.pipeline import IMAGES
from techpulse_curation_tests.images.drawing import folder_of
from techpulse_curation_tests.support import run_stage


def curate(store, pictures, until, crawl="a", workers=1, **sections):
    """The last asset's result. `sections` are as in a recipe: `filtered={"min_ink": 0}`."""
    folder = folder_of(store.files.local_folder.parent / f"pictures-{crawl}", pictures)
    settings = {f"images.{name}.{key}": value for name, keys in sections.items() for key, value in keys.items()}
    jobs = (Crawl(IMAGES, crawl, (str(folder),), settings=settings).job(each, store) for each in IMAGES.until(until))
    return [run_stage(job, workers) for job in jobs][-1]


def reasons(result):
    return {row["source_id"]: row["reasons"] for row in result.ledger}


def copies(result, *earlier):
    """For each file that went as a copy, the one that stays."""
    names = {row["id"]: row["source_id"] for each in (result, *earlier) for row in each.documents}
    return {row["source_id"]: names[row["duplicate_of"]] for row in result.ledger if row["reasons"]}
