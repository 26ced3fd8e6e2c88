"""A small site's crawl, and operations on it without Dagster's start-up. Its texts are model-written."""

import io
from contextlib import nullcontext
from pathlib import Path

import pyarrow.parquet as pq

from techpulse_curation.engine.workers import Workers
from techpulse_curation.operations.materialize import materialize
from techpulse_curation.operations.removal.forget import forget
from techpulse_curation.operations.run import refresh, run
from techpulse_curation.operations.session import Session
from techpulse_curation.pipelines import pipeline_named
from techpulse_curation.pipelines.request import Request
from techpulse_curation_tests.images.drawing import chart, encoded, photo
from techpulse_curation_tests.images.reading import page_response, picture_response
from techpulse_curation_tests.shell import Shell, article

FRONT, STORY, OTHER = "https://news.example.com/", "https://news.example.com/story", "https://blog.example.org/other"
PICTURES = {
    "lead.jpg": encoded(photo(1)),
    "shared.jpg": encoded(photo(2)),
    "chart.png": encoded(chart(3), "PNG"),
    "small-lead.jpg": encoded(photo(1).resize((280, 210))),
    "alone.jpg": encoded(photo(4)),
    "cut.jpg": encoded(photo(5))[:2000],
}
SHOWN = {
    FRONT: ["shared.jpg"],
    STORY: ["lead.jpg", "shared.jpg", "chart.png"],
    OTHER: ["small-lead.jpg", "alone.jpg", "cut.jpg"],
}
CONTACT = "jane.doe@mailbox.org"


def address(name):
    return f"https://cdn.example.net/{name}"


def caption(name):
    return f"What the file {name.partition('.')[0]} has to show, says {CONTACT}"


def page(number, names, head="", source=address):
    figures = (f'<figure><img src="{source(each)}"><figcaption>{caption(each)}</figcaption></figure>' for each in names)
    words = f"<p>{article(number)} This is the mark of page{number}.</p>"
    return f"<head><title>Page {number}</title>{head}</head><article>{words}{''.join(figures)}</article>"


def write_warc(path):
    records = [page_response(url, page(number, names)) for number, (url, names) in enumerate(SHOWN.items())]
    records += [picture_response(address(name), body=content) for name, content in PICTURES.items()]
    path.write_bytes(b"".join(each.replace(b"uuid:1>", b"uuid:%d>" % n, 1) for n, each in enumerate(records)))
    return path


def _launch(store, runner, key, assets, request):
    return [materialize(asset, key, request, store, runner) for asset in assets]


class Newsroom(Shell):
    def _session(self):
        return Session(self.store, Workers(1), "cpu", _launch, lambda: nullcontext(lambda *_: None), lambda _: None)

    def run(self, source, key="a", pipelines=("images",), until=None, **settings):
        request = Request((str(source),), {}, settings, until)
        return run(self._session(), list(map(pipeline_named, pipelines)), key, request, None)

    def refresh(self):
        return refresh(self._session(), Request())

    def forget(self, *targets, keep_copies=False, dry_run=False):
        return forget(self._session(), targets, keep_copies=keep_copies, dry_run=dry_run)

    def pictures(self):
        """Those whose files the store holds."""
        held = {file.read_bytes() for file in Path(self.location, "payloads").rglob("*") if file.is_file()}
        return {name for name, content in PICTURES.items() if content in held}

    def holding(self, sought):
        """The files that have these bytes or words, packed or not."""
        sought, found = sought.encode() if isinstance(sought, str) else sought, []
        for file in filter(Path.is_file, Path(self.location).rglob("*")):
            content = file.read_bytes()
            if content.startswith(b"PAR1"):
                content = repr(pq.read_table(io.BytesIO(content)).to_pylist()).encode()
            found += [str(file.relative_to(self.location))] * (sought in content)
        return found
