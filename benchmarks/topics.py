"""Topics from a description, and labels: their F1 on public sets, through the stages and `label` as users run them."""

import random
import re
import tempfile
from collections.abc import Callable, Iterable
from pathlib import Path
from statistics import mean
from typing import Any

import yaml

import techpulse_curation as tp
from benchmarks.data import arguments, read_rows
from techpulse_curation.engine.runner import Runner
from techpulse_curation.engine.workers import Workers
from techpulse_curation.operations.materialize import materialize
from techpulse_curation.pipelines.request import Request
from techpulse_curation.store import Storage
from techpulse_curation.store.rows import json_lines

Rows = list[dict[str, Any]]

DESCRIPTIONS = yaml.safe_load(Path(__file__).with_name("topics.yaml").read_bytes())
TECHNOLOGY = ("Hardware", "Software", "Software Dev.")
ROUNDS, IN_A_ROUND = 4, 25
DRAWS = 10


class LabelledCrawl:
    """A public set, curated as far as `filtered`."""

    def __init__(self, folder: Path, rows: Rows, **settings: Any) -> None:
        self.folder = Path(tempfile.mkdtemp(dir=folder))
        self.rows = {str(number): row for number, row in enumerate(rows)}
        source = self.write("crawl", ({"id": id_, "text": row["text"]} for id_, row in self.rows.items()))
        self.store, self.recipe = tp.Store(self.folder / "store"), settings
        self.store.run(source, "set", until="filtered", settings=settings)
        self.texts = {row["source_id"]: row["text"] for row in self.store.documents("filtered").to_arrow().to_pylist()}

    def write(self, name: str, rows: Iterable[dict[str, Any]]) -> str:
        (file := self.folder / f"{name}.jsonl").write_bytes(json_lines(rows))
        return str(file)

    def where(self, wanted: Callable[[dict[str, Any]], Any]) -> set[str]:
        return {id_ for id_ in self.texts if wanted(self.rows[id_])}

    def on_topic(self, **keys: Any) -> set[str]:
        recipe = self.recipe | {f"classified.{key}": value for key, value in keys.items()}
        materialize("classified", "set", Request(recipe=recipe), Storage.at(self.folder / "store"), Runner(Workers(1)))
        ledger = self.store.ledger("classified").to_arrow().select(["source_id", "reasons"]).to_pylist()
        return {row["source_id"] for row in ledger if "off_topic" not in row["reasons"]}

    def labels(self, ids: Iterable[str], truth: set[str]) -> str:
        return self.write("labels", ({"text": self.texts[id_], "on_topic": id_ in truth} for id_ in ids))

    def to_label(self, limit: int) -> list[str]:
        return [row["source_id"] for row in self.store.label("set", limit=limit, out=self.folder / "next.jsonl").rows]

    def in_rounds(self, truth: set[str], **keys: Any) -> list[float]:
        """The F1 on the documents that were not labelled: at first, and after each round."""
        scores, labelled = [f1(self.on_topic(**keys), truth)], list[str]()
        for _ in range(ROUNDS):
            labelled += self.to_label(IN_A_ROUND)
            scores.append(f1(self.on_topic(**keys, labels=self.labels(labelled, truth)), truth, labelled))
        return scores


def f1(kept: set[str], truth: set[str], left_out: Iterable[str] = ()) -> float:
    kept, truth = kept.difference(left_out), truth.difference(left_out)
    return 2 * len(kept & truth) / max(len(kept) + len(truth), 1)


def main() -> None:
    parser = arguments(__doc__)
    parser.add_argument("parts", nargs="*", choices=[*PARTS, []], help="by default, all but multilingual")
    parser.add_argument("--embedding-model", default="sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2")
    given = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        for name in given.parts or list(PARTS)[:-1]:
            PARTS[name](given, Path(folder))


def web(given: Any, folder: Path) -> None:
    crawl, scores, with_examples = LabelledCrawl(folder, read_rows(given.data, "labelled/web-topics")), [], []
    for name, description in DESCRIPTIONS["web-topics"].items():
        truth = crawl.where(lambda row, name=name: row["label"] == name)
        scores.append(crawl.in_rounds(truth, topic=description))
        examples = random.Random(0).sample(sorted(truth), 5)
        file = crawl.write("examples", ({"text": crawl.texts[id_]} for id_ in examples))
        with_examples.append(f1(crawl.on_topic(topic=description, topic_examples=file), truth, examples))
        print(f"{name}: {figures(scores[-1])}; with five examples {with_examples[-1]:.3f}", flush=True)
    means = figures(map(mean, zip(*scores, strict=True)))
    print(f"{len(scores)} topics in {len(crawl.texts):,} pages: {means}; with five examples {mean(with_examples):.3f}")


def narrow(given: Any, folder: Path) -> None:
    """Within technology news. A story's address stands in for its label, and misses some."""
    crawl, scores = LabelledCrawl(folder, read_rows(given.data, "text/technews")[1::4]), []
    for description, pattern in DESCRIPTIONS["technews"].items():
        truth = crawl.where(lambda row, pattern=pattern: re.search(pattern, row["url"]))
        scores.append(crawl.in_rounds(truth, topic=description))
        print(f"{description}: {figures(scores[-1])}", flush=True)
    print(f"{len(scores)} topics in {len(crawl.texts):,} stories: {figures(map(mean, zip(*scores, strict=True)))}")


def default(given: Any, folder: Path) -> None:
    """The shipped heads were fitted on these pages, so only the change tells anything."""
    rows = [row for row in read_rows(given.data, "labelled/web-topics") if row["label"] != "Science & Tech."]
    crawl = LabelledCrawl(folder, rows)
    truth, kept = crawl.where(lambda row: row["label"] in TECHNOLOGY), crawl.on_topic()
    pools = {
        "chosen by label": [(crawl.to_label(IN_A_ROUND * 2), IN_A_ROUND)],
        "at random": [(crawl.texts, IN_A_ROUND)],
        "half of them technology": [(truth, 12), (crawl.texts.keys() - truth, 13)],
        "all mistakes": [(truth ^ kept, IN_A_ROUND)],
    }
    for name, parts in pools.items():
        draws = [
            [id_ for ids, count in parts for id_ in random.Random(seed).sample(sorted(ids), count)]
            for seed in range(DRAWS)
        ]
        changes = [
            f1(crawl.on_topic(labels=crawl.labels(ids, truth)), truth, ids) - f1(kept, truth, ids) for ids in draws
        ]
        print(f"{IN_A_ROUND} labels, {name}: F1 changes by {min(changes):+.3f} to {max(changes):+.3f}", flush=True)
    print(f"in rounds: {figures(crawl.in_rounds(truth))}")


def french(given: Any, folder: Path) -> None:
    crawl = _french(given, folder)
    crawl.on_topic()
    stories = {id_ for id_, row in crawl.rows.items() if row["label"] == "technology"}
    kept = stories & set(crawl.store.documents("classified").to_arrow()["source_id"].to_pylist())
    print(f"French technology news kept by the default model: {len(kept)} of {len(stories)}")


def multilingual(given: Any, folder: Path) -> None:
    crawl, keys = _french(given, folder), {"embedding_model": given.embedding_model}
    technology = crawl.where(lambda row: row["label"] == "technology")
    print(f"French technology, by the default domains: F1 {f1(crawl.on_topic(**keys), technology):.3f}")
    for name, descriptions in DESCRIPTIONS["news-french"].items():
        truth = crawl.where(lambda row, name=name: row["label"] == name)
        alone = [f1(crawl.on_topic(**keys, topic=description), truth) for description in descriptions[::-1]][::-1]
        labelled = crawl.to_label(IN_A_ROUND)
        taught = f1(
            crawl.on_topic(**keys, topic=descriptions[0], labels=crawl.labels(labelled, truth)), truth, labelled
        )
        print(f"{name}, described in English and in French: {figures(alone)}; with {IN_A_ROUND} labels {taught:.3f}")


def _french(given: Any, folder: Path) -> LabelledCrawl:
    return LabelledCrawl(folder, read_rows(given.data, "labelled/news-french"), **{"extracted.languages": ["fr"]})


def figures(scores: Iterable[float]) -> str:
    return "F1 " + ", ".join(f"{score:.3f}" for score in scores)


PARTS = {each.__name__: each for each in (web, narrow, default, french, multilingual)}

if __name__ == "__main__":
    main()
