"""Seeds the asset before a stage with pictures, and runs that stage."""

from functools import partial

import pyarrow as pa

from techpulse_curation.core import Batch
from techpulse_curation.core.crawl import Crawl
from techpulse_curation.images.pipeline import IMAGES
from techpulse_curation.store import fingerprint
from techpulse_curation_tests.images.drawing import encoded, photo
from techpulse_curation_tests.support import commit, run_stage


def seed_pictures(store, asset, rows, shard_rows=1000):
    """A row's `picture` is its content, which by default is a small photo of its own."""
    columns = IMAGES[asset].schema
    contents = [row.get("picture") or encoded(photo(number, (32, 24))) for number, row in enumerate(rows)]
    usual = {"crawl": "a", "width": 320, "height": 240, "format": "jpeg", "frames": 1, "kind": "photo"}
    documents = [usual | {"id": f"{number:032x}"} | row for number, row in enumerate(rows)]

    def shard(rows):
        yield Batch(pa.Table.from_pylist(documents[rows], columns)).holding(contents[rows])

    tasks = [partial(shard, slice(start, start + shard_rows)) for start in range(0, len(rows), shard_rows)]
    commit(store, f"images/{asset}", "a", columns, tasks, fingerprint([repr(documents), shard_rows]))


def job_of(store, asset, **keys):
    settings = {f"images.{asset}.{key}": value for key, value in keys.items()}
    return Crawl(IMAGES, "a", settings=settings).job(asset, store)


def annotated(store, rows=None, shard_rows=1000, **keys):
    if rows is not None:
        seed_pictures(store, "deduped", rows, shard_rows)
    return run_stage(job_of(store, "annotated", **keys))
