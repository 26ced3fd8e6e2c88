"""Real corpora, curated by a preset or not at all, and the targets to score them on."""

import argparse
import json
from collections.abc import Iterable, Sequence
from pathlib import Path

from resiliparse.extract.html2text import extract_plain_text

import techpulse_curation as tp
from benchmarks.data import arguments, read_rows
from techpulse_curation.lineage.evaluation.pools import Pool
from techpulse_curation.lineage.evaluation.target import read_target

DEFAULT, FINEWEB, UNCURATED = "techpulse", "fineweb", "no curation"
TECHNOLOGY = ("Hardware", "Software", "Software Dev.")
TARGETS = {
    "news-2022": ("labelled/news-2022", ["technology"], "text"),
    "bbc": ("labelled/bbc", ["tech"], "text"),
    "web-topics": ("labelled/web-topics", TECHNOLOGY, "text"),
    "forums-docs": ("html/forums-docs", ["documentation"], "gold"),
    "flask-docs": ("text/flask-docs", [None], "text"),
}


def options(description: str | None) -> argparse.ArgumentParser:
    parser = arguments(description)
    parser.add_argument("--work", type=Path, required=True, help="a folder for stores, which a later run reuses")
    return parser


def technews(data: Path) -> list[Path]:
    return list(data.glob("text/technews.jsonl.*"))


def curated(store: Path, inputs: Sequence[Path], preset: str) -> Pool:
    (opened := tp.Store(store / preset)).run(inputs, "crawl", recipe=preset)
    documents = opened.documents("exported").to_pandas()
    return Pool.of(list(documents["id"]), list(documents["text"]))


def uncurated(store: Path) -> Pool:
    """Each text as it came, and all the text of each page, as in Common Crawl's WET files."""
    rows = tp.Store(store / DEFAULT).documents("raw").to_pandas().fillna({"text": "", "html": ""})
    texts = [text or extract_plain_text(html) for text, html in zip(rows["text"], rows["html"], strict=True)]
    return Pool.of(list(rows["id"]), texts)


def target_file(data: Path, work: Path, name: str) -> Path:
    source, labels, column = TARGETS[name]
    rows = ({"text": row[column]} for row in read_rows(data, source) if row.get("label") in labels)
    return written(work / f"{name}.jsonl", rows)


def target(data: Path, work: Path, name: str) -> list[str]:
    return read_target(str(target_file(data, work, name))).texts


def written(path: Path, rows: Iterable[dict[str, str | None]]) -> Path:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text("".join(json.dumps(row) + "\n" for row in rows))
    return path
