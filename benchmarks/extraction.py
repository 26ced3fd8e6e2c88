"""Main-text extraction beside trafilatura and resiliparse: F1 of word 4-grams, and CPU time."""

from collections import Counter
from collections.abc import Callable, Sequence
from functools import partial
from statistics import mean
from typing import Any
from zlib import crc32

import trafilatura
from resiliparse.extract.html2text import extract_plain_text

from benchmarks.data import arguments
from benchmarks.timing import with_cpu_seconds
from techpulse_curation.hosts import host_of
from techpulse_curation.text.extracted.page.reading import read_page
from techpulse_curation.text.extracted.page.selection import main_text
from training.extraction import examples_of, fit, four_grams, outline_and_clues, read_pages, words_of

FOLDS = 5
KINDS = ("article", "documentation", "forum")
PEERS: dict[str, Callable[[str], str | None]] = {
    "trafilatura": trafilatura.extract,
    "trafilatura, fast, no comments": partial(trafilatura.extract, fast=True, include_comments=False),
    "resiliparse, main content": partial(extract_plain_text, main_content=True),
}

Pages = Sequence[dict[str, Any]]


def f1(text: str, gold: str) -> float:
    found, wanted = (Counter(four_grams(words_of(each))) for each in (text, gold))
    return 2 * (found & wanted).total() / max(found.total() + wanted.total(), 1)


def held_out_texts(pages: Pages) -> list[str]:
    """Each page's text, from a classifier that saw no page of its host or of any host under the same domain."""
    domains = [".".join((host_of(page["url"]) or "").split(".")[-2:]) for page in pages]
    folds = [crc32(domain.encode()) % FOLDS for domain in domains]
    examples = [(fold, example) for fold, page in zip(folds, pages, strict=True) for example in examples_of(page)]
    classifiers = [fit([example for fold, example in examples if fold != held_out]) for held_out in range(FOLDS)]
    return [main_text(*outline_and_clues(page), classifiers[fold]) for page, fold in zip(pages, folds, strict=True)]


def timed(extract: Callable[[str], str | None], pages: Pages) -> tuple[list[str], float]:
    extract(pages[0]["html"])
    return with_cpu_seconds(lambda: [extract(page["html"]) or "" for page in pages])


def report(name: str, pages: Pages, texts: Sequence[str] | None, seconds: float) -> None:
    scores = [(page["label"], f1(text, page["gold"])) for page, text in zip(pages, texts or (), strict=False)]
    means = [f"{mean(score for label, score in scores if label == kind):.3f}" if texts else "" for kind in KINDS]
    print(f"{name:32}", *(f"{each:>14}" for each in means), f"{len(pages) / seconds:14.0f}", flush=True)


def main() -> None:
    parser = arguments(__doc__)
    parser.add_argument("--no-fit", action="store_true", help="skip cross-validation, and so our F1")
    options = parser.parse_args()
    pages = read_pages(options.data)
    print(f"{'':32}", *(f"{each:>14}" for each in (*KINDS, "pages/CPU s")))
    _, seconds = timed(lambda html: read_page(html).text, pages)
    report("techpulse", pages, None if options.no_fit else held_out_texts(pages), seconds)
    for name, extract in PEERS.items():
        report(name, pages, *timed(extract, pages))


if __name__ == "__main__":
    main()
