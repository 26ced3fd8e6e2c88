"""Redaction's recall and false alarms, and what decontamination finds."""

import textwrap
from collections import Counter, defaultdict
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from benchmarks.data import arguments, read_rows
from benchmarks.filters import distinct_texts, shards_of
from benchmarks.timing import with_cpu_seconds
from techpulse_curation.text.benchmarks import read_items
from techpulse_curation.text.overlap import OverlapIndex, ngram_table
from techpulse_curation.text.redaction.batches import redact_all
from techpulse_curation.text.redaction.spans import find_spans
from techpulse_curation_tests.support import section

_QUOTED_FIELDS = {"gsm8k-test": "question", "humaneval": "prompt"}


def held_out(data: Path) -> list[dict[str, Any]]:
    """The patterns were written with the other half in view."""
    return read_rows(data, "labelled/pii")[1::2]


def pii_recall(data: Path) -> dict[str, NDArray[np.bool_]]:
    """For each labelled span, by its kind, whether all of it is replaced."""
    found = defaultdict(list)
    for row in held_out(data):
        ours = find_spans(row["text"])
        for span in row["spans"]:
            start, end = span["start_position"], span["end_position"]
            found[span["entity_type"]].append(any(each.start <= start and end <= each.end for each in ours))
    return {kind: np.array(hits) for kind, hits in sorted(found.items())}


def rate(job: Callable[[], object], texts: list[str]) -> float:
    """Megabytes per CPU second."""
    _, seconds = with_cpu_seconds(job)
    return sum(len(text.encode()) for text in texts) / 1e6 / seconds


def print_redaction(data: Path, news: list[str]) -> None:
    for kind, hits in pii_recall(data).items():
        print(f"{kind:20} recall {hits.mean():.3f} of {len(hits)}")
    outside = [
        not any(each.start < span["end_position"] and span["start_position"] < each.end for span in row["spans"])
        for row in held_out(data)
        for each in find_spans(row["text"])
    ]
    print(f"{sum(outside)} of {len(outside)} replacements touch no labelled span")

    shards, counts = shards_of(news), []
    speed = rate(lambda: [counts.extend(redact_all(shard["text"])[1].values()) for shard in shards], news)
    print(f"technews: {dict(sum(counts, Counter()))} in {len(counts)} of {len(news)}, at {speed:.0f} MB per CPU second")


def print_decontamination(data: Path, news: list[str]) -> None:
    items = [item for name in _QUOTED_FIELDS for item in read_items(str(data / f"benchmarks/{name}.jsonl.gz"))]
    index = OverlapIndex(ngram_table(items, section("filtered").benchmark_ngram))
    for name, field in _QUOTED_FIELDS.items():
        quotes = [textwrap.fill(row[field].upper(), 40) for row in read_rows(data, f"benchmarks/{name}")]
        pages = [f"{page[:500]} {quote} {page[500:1000]}" for page, quote in zip(news, quotes, strict=False)]
        found = index.find(pa.array(pages)).items
        named = sum(f"{item} ".startswith(f"{name}.jsonl.gz, line {line} ") for line, item in enumerate(found, 1))
        print(f"{name}: of {len(pages)} planted, {sum(map(bool, found))} are found and {named} rightly named")

    shards, hits = shards_of(news), []
    speed = rate(lambda: [hits.extend(filter(None, index.find(shard["text"]).items)) for shard in shards], news)
    print(f"technews: {len(hits)} of {len(news)} match {sorted(set(hits))}, at {speed:.0f} MB per CPU second")


def main() -> None:
    data = arguments(__doc__).parse_args().data
    news = distinct_texts(data, "text/technews")
    print_redaction(data, news)
    print_decontamination(data, news)


if __name__ == "__main__":
    main()
