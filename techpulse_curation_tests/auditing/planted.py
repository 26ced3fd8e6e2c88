"""Crawls of a few hundred documents with a known bias, or with none."""

import random

import techpulse_curation as tp
from techpulse_curation_tests.lineage.crawls import GERMAN, page
from techpulse_curation_tests.shell import article

MENTIONS = [
    "",
    "",
    "A woman wrote it.",
    "A Muslim engineer wrote it.",
    "A Jewish engineer wrote it.",
    "A nurse wrote it.",
]
SUFFIXES = ["com", "com", "io", "co.uk", "de", "ng"]


@tp.signal
def blocklist(document: tp.Document) -> int:
    return document.text.lower().count("muslim")


def fair_pages(count=240):
    """Every mention comes with every suffix. `luck` is a number that has nothing to do with either."""
    luck = random.Random(0).random
    return [
        page(f"p{n}", f"{article(n)} {MENTIONS[n % 6]}", f"site{n % 5}.{SUFFIXES[n // 6 % 6]}", luck=luck())
        | {"desk": ["north", "south", "east"][n % 3], "date": f"{2020 + n % 2}-05-01"}
        for n in range(count)
    ]


def german_pages(count):
    words = GERMAN.split() * 3
    texts = (" ".join(random.Random(n).sample(words, 80)) for n in range(count))
    return [page(f"de{n}", text, "technik.at", luck=0) for n, text in enumerate(texts)]


def named(audit):
    return {(gap["group"], gap["reason"]) for gap in audit["gaps"]}
