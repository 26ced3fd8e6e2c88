"""Runs in a peer's environment: does one job on a JSON list of texts, and prints each step's CPU seconds as JSON."""

import atexit
import json
import shutil
import subprocess
import sys
import tarfile
import time
from collections import Counter
from collections.abc import Callable
from functools import cache, partial
from importlib import import_module
from io import BytesIO
from pathlib import Path
from tempfile import TemporaryDirectory, mkdtemp
from typing import Any, cast

Seconds = dict[str, float]

UNTIL_DROPPED = "until dropped"
"""No step, but the part of all steps that was spent on documents which no earlier step had dropped."""
FIRST_RELEASE = "8861c05"
_WARM_UP_TEXTS = 3


def cpu_seconds(job: Callable[[], object]) -> float:
    """A peer's environment may lack the threadpoolctl that `benchmarks.timing` needs."""
    started = time.process_time()
    job()
    return time.process_time() - started


def fineweb(texts: list[str]) -> Seconds:
    from datatrove.data import Document
    from datatrove.pipeline import filters
    from datatrove.pipeline.dedup import MinhashDedupSignature

    with TemporaryDirectory() as unused:
        minhash = MinhashDedupSignature(unused)

    def sign(document: Any) -> bool:
        shingles = minhash.get_shingles(document.text)
        return bool(shingles.size and minhash.get_signature(shingles))

    steps = {
        "Gopher repetition": filters.GopherRepetitionFilter().filter,
        "Gopher quality": filters.GopherQualityFilter().filter,
        "C4": filters.C4QualityFilter(filter_no_terminal_punct=False).filter,
        "FineWeb": filters.FineWebQualityFilter().filter,
        "MinHash": sign,
    }
    seconds: Counter[str] = Counter()
    for text in texts:
        document, alive = Document(text, id=""), True
        for name, step in steps.items():
            started = time.process_time()
            verdict = step(document)
            spent = time.process_time() - started
            seconds.update({name: spent, UNTIL_DROPPED: spent * alive})
            alive &= verdict is True
    return dict(seconds)


def heuristics(texts: list[str]) -> Seconds:
    from benchmarks.curator_reference import stock_heuristics

    return {each.signal: cpu_seconds(partial(each.their_scores, texts)) for each in stock_heuristics()}


def wikitext(texts: list[str]) -> Seconds:
    from benchmarks.curator_reference import wikitext_verdicts

    return {"cleaning and rules": cpu_seconds(partial(wikitext_verdicts, texts))}


def extraction(pages: list[str]) -> Seconds:
    from trafilatura import extract

    return {"extraction": cpu_seconds(lambda: [extract(page, fast=True, include_comments=False) for page in pages])}


def first_extractor(pages: list[str]) -> Seconds:
    """Timed as ours is: on bytes, and without the idle threads of BLAS, which would double its CPU time."""
    from benchmarks.timing import with_cpu_seconds

    read_page, encoded = _extractor_of_first_release(), [page.encode() for page in pages]
    return {"extraction": with_cpu_seconds(lambda: [read_page(page) for page in encoded])[1]}


@cache
def _extractor_of_first_release() -> Callable[[bytes], object]:
    """From this repository's history."""
    archive = subprocess.run(["git", "archive", FIRST_RELEASE, "techpulse_curation"], capture_output=True, check=True)
    folder = mkdtemp()
    atexit.register(shutil.rmtree, folder)
    with tarfile.open(fileobj=BytesIO(archive.stdout)) as files:
        files.extractall(folder, filter="data")
    sys.path.insert(0, folder)
    return cast(Callable[[bytes], object], import_module("techpulse_curation.stages.extracted.page.reading").read_page)


def main() -> None:
    name, sample = sys.argv[1:]
    job = {job.__name__: job for job in (fineweb, heuristics, wikitext, extraction, first_extractor)}[name]
    texts = json.loads(Path(sample).read_bytes())
    job(texts[:_WARM_UP_TEXTS])  # Imports and models are not charged to a peer.
    print(json.dumps(job(texts)))


if __name__ == "__main__":
    main()
