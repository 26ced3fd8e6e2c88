"""Main-text extraction: F1 for each kind of page, cross-validated by domain, beside trafilatura and resiliparse."""

from collections import Counter, defaultdict
from collections.abc import Callable, Sequence
from functools import partial
from statistics import mean
from typing import Any
from zlib import crc32

import pyarrow as pa
from publicsuffixlist import PublicSuffixList

from benchmarks.data import arguments
from benchmarks.timing import with_cpu_seconds
from techpulse_curation.hosts import host_of
from techpulse_curation.text.extracted.page.classifier import BlockClassifier
from techpulse_curation.text.extracted.page.reading import read_page
from techpulse_curation.text.markup import without_markup
from training.extraction import examples_of, fit, four_grams, read_pages, words_of

FOLDS = 5

Pages = Sequence[dict[str, Any]]


def peers() -> dict[str, Callable[[str], str | None]]:
    import trafilatura
    from resiliparse.extract.html2text import extract_plain_text

    return {
        "trafilatura": trafilatura.extract,
        "trafilatura, fast, no comments": partial(trafilatura.extract, fast=True, include_comments=False),
        "resiliparse, main content": partial(extract_plain_text, main_content=True),
    }


def f1(text: str, page: dict[str, Any]) -> float:
    """Each set has its authors' measure: single words for `mixed`, and 4-grams for the others."""
    found, wanted = (
        Counter(words_of(each.lower()) if page["set"] == "mixed" else four_grams(words_of(each)))
        for each in (text, page["gold"])
    )
    return 2 * (found & wanted).total() / max(found.total() + wanted.total(), 1)


def held_out_classifiers(pages: Pages) -> list[BlockClassifier]:
    """For each page, one that saw no page of its domain."""
    suffixes = PublicSuffixList(only_icann=True)
    folds = [crc32((suffixes.privatesuffix(host_of(page["url"]) or "") or "").encode()) % FOLDS for page in pages]
    examples = [(fold, example) for fold, page in zip(folds, pages, strict=True) for example in examples_of(page)]
    classifiers = [fit([example for fold, example in examples if fold != held_out]) for held_out in range(FOLDS)]
    return [classifiers[fold] for fold in folds]


def scores(pages: Pages, texts: Sequence[str]) -> dict[str, float]:
    by_group = defaultdict(list)
    for page, text in zip(pages, texts, strict=True):
        score = f1(text, page)
        by_group[f"{page['set']}: {page['label']}"].append(score)
        if page["set"] == "mixed":
            by_group["mixed: all"].append(score)
    return {group: mean(each) for group, each in sorted(by_group.items())}


def our_scores(pages: Pages, classifiers: Sequence[BlockClassifier]) -> dict[str, float]:
    read = [
        read_page(page["html"], page["url"], classifier=each) for page, each in zip(pages, classifiers, strict=True)
    ]
    kinds = [each.page_kind == page["label"].replace("forum", "thread") for page, each in zip(pages, read, strict=True)]
    return scores(pages, without_markup(pa.array([each.text for each in read])).to_pylist()) | {
        "kind is right": mean(kinds)
    }


def timed(extract: Callable[[str], str | None], pages: Pages) -> tuple[list[str], dict[str, float]]:
    extract(pages[0]["html"])
    texts, seconds = with_cpu_seconds(lambda: [extract(page["html"]) or "" for page in pages])
    return texts, {"CPU ms a page": seconds / len(pages) * 1000}


def report(name: str, figures: dict[str, float]) -> None:
    print(name, *(f"  {label:32}{figure:7.3f}" for label, figure in figures.items()), sep="\n", flush=True)


def main() -> None:
    parser = arguments(__doc__)
    parser.add_argument("--no-fit", action="store_true", help="skip cross-validation, and so our F1")
    parser.add_argument("--no-peers", action="store_true", help="they need the `bench` extra")
    options = parser.parse_args()
    pages = read_pages(options.data)
    _, speed = timed(lambda html: read_page(html).text, pages)
    report("techpulse", ({} if options.no_fit else our_scores(pages, held_out_classifiers(pages))) | speed)
    for name, extract in {} if options.no_peers else peers().items():
        texts, speed = timed(extract, pages)
        report(name, scores(pages, texts) | speed)


if __name__ == "__main__":
    main()
