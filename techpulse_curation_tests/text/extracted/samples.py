"""Model-written text for the tests, and a way to run the stage on it."""

import random

import pyarrow as pa

from techpulse_curation.store.sketches import sketches
from techpulse_curation.store.tombstones import Tombstone
from techpulse_curation.text.contents import fingerprints
from techpulse_curation.text.extracted.page.reading import read_page
from techpulse_curation_tests.support import job, run_stage, seed

PARAGRAPHS = [
    "The new compiler turns every module into a graph, and then looks for the parts that can run at the same time.",
    "Its authors say that builds are twice as fast on a laptop, although very small projects gain nothing from it.",
    "A stable release is planned for the spring, once the team has written a guide for people who maintain plugins.",
    "Until then the old pipeline remains the default, and anyone who wants to try the new one has to ask for it.",
]
ENGLISH = " ".join(PARAGRAPHS)
GERMAN = "Der neue Übersetzer zerlegt jedes Modul in einen Graphen und sucht dann nach Teilen, die zugleich laufen."
PYTHON = (
    "class Tree:\n    def walk(self):\n        for child in self.children:\n            if child:\n\t\t\t\tyield child"
)


def prose(number, sentences=8):
    """English words in an order that no other number gives."""
    words, generator = ENGLISH.lower().replace(".", "").split(), random.Random(number)
    return " ".join(" ".join(generator.choices(words, k=14)).capitalize() + "." for _ in range(sentences))


def extract(store, rows, *, workers=1, shard_rows=1000, **recipe):
    seed(store, "raw", rows, shard_rows=shard_rows)
    return run_stage(job("extracted", store, "2026-01", **recipe), workers)


BODY = "".join(f"<p>{paragraph}</p>" for paragraph in PARAGRAPHS)
LINKS = "".join(f"<li><a href='/{number}'>Section number {number}</a></li>" for number in range(25))


def framed(content, links=LINKS, head=""):
    return (
        f"<html><head><title>A faster compiler</title>{head}</head><body><header><ul class='menu'>{links}</ul></header>"
        f"{content}<aside><h3>Popular</h3><ul>{links}</ul></aside>"
        "<div class='cookie-banner'>We use cookies to improve your experience. By going on you accept them.</div>"
        "<div class='footer'>Copyright 2026 Example Media. All rights reserved.</div></body></html>"
    )


def in_article(markup, **options):
    """What this markup becomes in the midst of an article on a whole page."""
    first, second, third, fourth = (f"<p>{paragraph}</p>" for paragraph in PARAGRAPHS)
    page = framed(f"<article><h1>A faster compiler</h1>{first}{second}{markup}{third}{fourth}</article>")
    text = read_page(page, **options).text
    assert text.endswith("\n\n".join(PARAGRAPHS[2:]))
    return text.partition(PARAGRAPHS[1])[2].partition(PARAGRAPHS[2])[0].strip("\n")


def take_down(store, *texts):
    """As a release does that stored these texts in `extracted`."""
    table = pa.table({"text": texts})
    found = {each.hex(): 0.75 for group in sketches(table, fingerprints(table)) for each in group}
    Tombstone(target="a", sketches=found, finished=True).save(store)
