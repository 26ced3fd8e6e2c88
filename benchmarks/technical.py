"""How much technical text a recipe keeps, and how much else, through the real stages up to `classified`.

A page that the shipped heads were fitted on is judged by heads that were fitted without its host.
"""

import gzip
import json
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any
from xml.etree import ElementTree

import numpy as np

from benchmarks.data import arguments, read_rows
from techpulse_curation.core.crawl import Crawl
from techpulse_curation.engine.runner import Runner
from techpulse_curation.engine.workers import Workers
from techpulse_curation.hosts import host_of
from techpulse_curation.pipelines.settings import read_settings
from techpulse_curation.store import Storage
from techpulse_curation.text.pipeline import TEXT
from techpulse_curation_tests.support import assets_until
from training.heads import CODE, SPAM_FORMAT, Rows, ShippedTrainer, fold_of, labelled_rows, thread_topics
from training.toxicity import BBC_STEP
from training.unlabelled import POSTS_STEP

FOLDS = 5
ANSWER_WORDS, PAGE_WORDS = 80, 300
NOT_ON_SOFTWARE = ("0349", "0369")
"""Model-labelled: the documentation of `forums-docs` that is about safety at work, and about fitness."""


def main() -> None:
    parser = arguments(__doc__)
    parser.add_argument("--manuals", type=Path, nargs="*", default=[], help="folders of other projects' documentation")
    options = parser.parse_args()
    data = options.data
    manuals = {folder.name: list(pages_in(folder)) for folder in options.manuals}
    answers = {"stack-overflow": [{"html": row["body"]} for row in read_rows(data, "html/stack-overflow")]}
    posts = [row for index, row in enumerate(read_rows(data, "text/rust-blog")) if index % POSTS_STEP]
    pages = {"flask-docs": read_rows(data, "text/flask-docs"), "rust-blog": posts, **manuals}
    coffee = {"coffee, which is off topic": list(dump_posts(data / "formats/Posts.xml.gz"))}

    for sets, least, preset in ((answers | coffee, ANSWER_WORDS, "qa"), (pages, PAGE_WORDS, "documentation")):
        for name, rows in sets.items():
            by_default = verdicts(rows)
            report_kept(name, by_default, least)
            report_kept(name, by_default, 0)
            report_kept(f"{name} under {preset}", verdicts(rows, preset), 0)
    report_news(data)
    report_fitted(data)


def report_news(data: Path) -> None:
    sets = {
        "articles": read_rows(data, "html/articles"),
        "news-2022": read_rows(data, "labelled/news-2022"),
        "bbc": [row for index, row in enumerate(read_rows(data, "labelled/bbc")) if index % BBC_STEP],
    }
    for name, rows in sets.items():
        scored = [each for each in verdicts(rows) if each.get("toxicity") is not None]
        print(f"{name}: {sum('toxic' in each['reasons'] for each in scored)} of {len(scored):,} dropped as toxic")


def report_fitted(data: Path) -> None:
    pages, topics = read_rows(data, "html/forums-docs"), thread_topics()
    sets = {
        "programming threads": [page for page in pages if topics.get(page["id"]) == CODE],
        "documentation": [row for row in pages if row["label"] == "documentation" and row["id"] not in NOT_ON_SOFTWARE],
        "spam": [row for row in read_rows(data, "labelled/web-topics") if row["format"] == SPAM_FORMAT],
    }
    examples = labelled_rows(data)
    trainer, folds = ShippedTrainer(examples), np.array([fold_of_page(row) for row in examples])
    found: dict[str, Rows] = {name: [] for name in sets}
    with TemporaryDirectory() as folder:
        heads = Path(folder) / "heads.json"
        for fold in range(FOLDS):
            heads.write_bytes(trainer.fit(folds != fold).dump())
            for name, rows in sets.items():
                found[name] += verdicts([row for row in rows if fold_of_page(row) == fold], heads=heads)
    report_kept("programming threads", found["programming threads"], ANSWER_WORDS)
    report_kept("documentation", found["documentation"], PAGE_WORDS)
    grades = Counter(each["quality"] for each in found["spam"] if "quality" in each)
    print(f"spam: {grades['High']} High of {grades.total()} graded ({grades['High'] / grades.total():.1%})")


def report_kept(name: str, found: Rows, least_words: int) -> None:
    """A copy of another page is no loss. One that `extracted` refused has no length, and counts as long."""
    counted = [each for each in found if each.get("length", least_words) >= least_words and not each["duplicate_of"]]
    kept = sum(not each["reasons"] for each in counted)
    reasons = dict(Counter(reason for each in counted for reason in each["reasons"]).most_common())
    print(f"{name}, from {least_words} words: {kept} of {len(counted)} kept ({kept / len(counted):.1%}) {reasons}")


def verdicts(rows: Rows, preset: str = "techpulse", heads: Path | None = None) -> Rows:
    """For each row, its last ledger row, with all its signals and the `length` of its extracted text."""
    settings = read_settings(preset) | ({"classified.heads": str(heads)} if heads else {})
    found: dict[str, dict[str, Any]] = {}
    with TemporaryDirectory() as folder, Workers(1) as workers:
        file, store = Path(folder) / "rows.jsonl", Storage.at(f"{folder}/store")
        records = ({key: row[key] for key in row.keys() & {"id", "url", "text", "html"}} for row in rows)
        file.write_text("".join(json.dumps(record) + "\n" for record in records))
        crawl = Crawl(TEXT, key="bench", inputs=(str(file),), settings=settings)
        for asset in assets_until("classified") if rows else ():
            manifest = Runner(workers).run(crawl.job(asset, store)).manifest
            for entry in (entry for table in store.ledgers(manifest) for entry in table.to_pylist()):
                found.setdefault(entry["id"], {}).update(entry | (entry.get("signals") or {}))
            for table in store.documents(manifest, ["id", "text"]) if asset == "extracted" else ():
                for document in table.to_pylist():
                    found[document["id"]]["length"] = len(document["text"].split())
    return list(found.values())


def fold_of_page(row: dict[str, Any]) -> int:
    return fold_of(host_of(row["url"]) or row.get("text") or row["gold"], FOLDS)


def dump_posts(file: Path) -> Iterator[dict[str, Any]]:
    with gzip.open(file) as stream:
        yield from ({"html": post.get("Body")} for post in ElementTree.parse(stream).getroot() if post.get("Body"))


def pages_in(folder: Path) -> Iterator[dict[str, Any]]:
    for file in sorted(folder.rglob("*")):
        if file.suffix in (".html", ".md", ".rst"):
            yield {"id": str(file), "html" if file.suffix == ".html" else "text": file.read_text(errors="replace")}


if __name__ == "__main__":
    main()
