"""Runs `images/raw` on small inputs. It decodes nothing, so a picture need only begin like one."""

from techpulse_curation.core.crawl import Crawl
from techpulse_curation.images.pipeline import IMAGES
from techpulse_curation_tests.support import run_stage
from techpulse_curation_tests.text.raw.samples import response, write


def jpeg(name):
    return b"\xff\xd8\xff\xe0" + str(name).encode()


def folder_with(folder, files):
    for name, content in files.items():
        write(folder / name, content)
    return folder


def reading_job(store, *inputs, **keys):
    settings = {f"images.raw.{key}": value for key, value in keys.items()}
    return Crawl(IMAGES, "a", tuple(map(str, inputs)), settings=settings).job("images/raw", store)


def read_pictures(store, *inputs, workers=1, **keys):
    return run_stage(reading_job(store, *inputs, **keys), workers)


def column(result, name, by="source_id"):
    return {row[by]: row[name] for row in result.documents}


def dropped(result):
    return [(row["file"], row["position"], *row["reasons"]) for row in result.ledger if row["reasons"]]


def picture_response(url, *headers, body=None, content_type="image/jpeg"):
    return response(body or jpeg(url), *headers, content_type=content_type, url=url)


def page_response(url, body, *headers):
    return response(f"<!doctype html>{body}", *headers, url=url)
