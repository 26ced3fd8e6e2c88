"""Labels the public sets, and fits the shipped heads to them as `techpulse train` would."""

import re
from collections import Counter
from collections.abc import Iterator
from hashlib import sha256
from pathlib import Path
from typing import Any

import numpy as np
import yaml

from benchmarks.data import arguments, read_rows
from techpulse_curation.store import Mask
from techpulse_curation.text.classified.heads import SHIPPED_HEADS, Heads
from techpulse_curation.text.classified.labels import TECHNOLOGY
from techpulse_curation.text.classified.train.examples import read_examples
from techpulse_curation.text.classified.train.trainer import Trainer
from techpulse_curation.text.raw.table_rows import TableRow
from training.topics import DESCRIPTIONS, STORY, TOPICS, choose_domains
from training.unlabelled import POSTS_STEP

EXAMPLES = Path(__file__).parent / "examples"

CODE = "Software Dev."
EXCERPT = re.compile(r"^.{500,1200}?$", re.DOTALL | re.MULTILINE)
MOST_EXCERPTS = 8

SPAM_FORMAT = "Spam / Ads"
GOOD_FORMATS = ("Academic Writing", "Docs.", "Knowledge Article", "News Article", "Nonfiction Writing", "Tutorial")
POOR_FORMATS = ("Content Listing", "Product Page", "Truncated", SPAM_FORMAT)
TECHNICAL_FORMATS = ("Docs.", "Q&A", "Tutorial")
MOST_SPAM_IN_HIGH = 0.04
RAREST = ("Adult", "Online_Communities")
"""Domains that the public sets have next to nothing of."""

# Sections that their publishers keep for technology. They teach what the labelled sets are too old or too small for.
SECTIONS = {
    "theguardian.com/technology/": 300,
    "theatlantic.com/technology/": 100,
    "theverge.com/20": 200,
    "cnet.com/tech/": 50,
    "wired.com/wiredenterprise/": 50,
    "openai.com/blog/": 30,
    **{f"venturebeat.com/{name}/": 70 for name in ("ai", "security", "data-infrastructure", "mobile", "social")},
}
"""The most stories to take from each."""
TOOLS = r"ai|artificial|algorithms?|machine-learning|chatgpt|software|apps?|robots?|cloud|cyber\w*|hack\w*|digital"
FIELDS = {
    "law": r"laws?|legal|lawyers?|court|lawsuit|judge|police|sues?",
    "medicine": r"health|healthcare|medic\w+|hospitals?|doctors?|drugs?|cancer|patients?|clinical|disease",
    "business": r"banks?|banking|insurance|retail\w*|hiring|supply-chain|financ\w+|sales",
}
FIELD_STEP = 2
"""One story in so many on technology in those fields is fitted on."""

Rows = list[dict[str, Any]]


class ShippedTrainer(Trainer):
    """Adds what only the shipped heads have."""

    split = 0
    """Which of the many ways to split the examples into folds `held_out` takes."""

    def __init__(self, rows: Rows) -> None:
        super().__init__(read_examples((TableRow("", row["text"], row["url"], row) for row in rows), {})[0])
        self._technical = np.array([_is_technical(row) for row in rows])

    def fit(self, chosen: Mask | bool = True) -> Heads:
        technical = self._fit("technical", self._technical, (self._technical != "") & chosen)
        return super().fit(chosen).model_copy(update={"technical": technical, "most_spam_in_high": MOST_SPAM_IN_HIGH})

    def _folds(self, folds: int) -> Iterator[Mask]:
        numbers = np.array([fold_of(each.host or each.text, folds, self.split) for each in self.examples])
        return (numbers == fold for fold in range(folds))


def fold_of(group: str, folds: int, split: int = 0) -> int:
    """By a hash, so that adding examples moves no other, and scores before and after can be compared."""
    return int(sha256(f"{split} {group[:200]}".encode()).hexdigest(), 16) % folds


def main() -> None:
    SHIPPED_HEADS.write_bytes(ShippedTrainer(labelled_rows(arguments(__doc__).parse_args().data)).fit().dump())


def labelled_rows(data: Path) -> Rows:
    """Besides what `train` reads, each row has its `source` and its public `topic`, for the benchmark."""
    written = [_row("written", {"text": text}, topic=STORY, spam=False, weight=4) for text in _written("technology")]
    topical = [*_topical(data), *_stories(data), *_technical(data), *_threads(data), *_answers(), *written]
    domains = choose_domains([row["text"] for row in topical], [row["topic"] for row in topical])
    return [
        *(row | {"domain": domain} for row, domain in zip(topical, domains, strict=True)),
        *_graded(data),
        *(
            _row("written", {"text": text}, domain=name, weight=30 if name in RAREST else 8)
            for name in DESCRIPTIONS
            for text in DESCRIPTIONS[name]
        ),
        *(_row("written", {"text": text}, spam="yes", weight=10) for text in _written("spam")),
    ]


def _is_technical(row: dict[str, Any]) -> str:
    """Whether it explains software. Other sound pages on technology could be called either, and get no label."""
    topic, format_ = row.get("topic"), row.get("format")
    if topic == CODE and format_ in (None, *TECHNICAL_FORMATS):
        return "yes"
    is_other = topic is not None and set(TOPICS[topic]).isdisjoint(TECHNOLOGY)
    return "no" if is_other or format_ in POOR_FORMATS or row.get("quality") == 0 else ""


def _topical(data: Path) -> Iterator[dict[str, Any]]:
    for row in read_rows(data, "labelled/web-topics"):
        spam = row["format"] == SPAM_FORMAT
        yield _row("web-topics", row, topic=row["label"], spam=spam, format=row["format"])
    for row in read_rows(data, "labelled/bbc"):
        yield _row("bbc", row, topic=row["label"], spam=False, weight=0.5)
    for row in read_rows(data, "labelled/news-2022"):
        yield _row("news-2022", row, topic=row["label"], spam=False, weight=5 if row["label"] == "technology" else 2)


def _graded(data: Path) -> Iterator[dict[str, Any]]:
    for row in read_rows(data, "labelled/quality"):
        yield _row("quality", row, quality=row["label"], spam=False if row["label"] else None)
    for row in read_rows(data, "labelled/web-topics"):  # A page's format is weak evidence of its quality.
        if row["format"] in GOOD_FORMATS + POOR_FORMATS:
            yield _row("formats", row, quality=row["format"] in GOOD_FORMATS, weight=0.03)
        if row["format"] == SPAM_FORMAT:  # Again, to weigh more, because a crawl has more of it than this set.
            yield _row("spam", row, spam=True, weight=5)


def _technical(data: Path) -> Iterator[dict[str, Any]]:
    for row in read_rows(data, "text/rust-blog")[::POSTS_STEP]:
        yield _row("rust-blog", row | {"url": "https://blog.rust-lang.org"}, topic=CODE, weight=0.3)
    for row in read_rows(data, "html/forums-docs"):
        if row["label"] == "documentation" and "//www." not in row["url"]:  # Those of `www` are not all on software.
            yield from _with_excerpts("documentation", row, CODE)


def thread_topics() -> dict[str, str]:
    return {id_: topic for topic, ids in _written("forums").items() for id_ in ids.split()}


def _answers() -> Iterator[dict[str, Any]]:
    for topic, texts in {CODE: _written("answers"), **_written("other_answers")}.items():
        for text in texts:
            yield _row("written", {"text": text}, topic=topic, spam=False, weight=2.5 if topic == CODE else 5)


def _threads(data: Path) -> Iterator[dict[str, Any]]:
    topics = thread_topics()
    for row in read_rows(data, "html/forums-docs"):
        if row["id"] in topics:
            yield from _with_excerpts("forums", row, topics[row["id"]])


def _with_excerpts(source: str, page: dict[str, Any], topic: str) -> Iterator[dict[str, Any]]:
    """A page, and parts of it that are as short as an answer. Those lack the words that give the topic away."""
    yield _row(source, page | {"text": page["gold"]}, topic=topic, spam=False)
    excerpts = EXCERPT.findall(page["gold"])
    weight = 0.1 if topic in ("Software", "Hardware") else 0.4  # Much of a thread on those is mere chat.
    for text in excerpts[:: len(excerpts) // MOST_EXCERPTS + 1]:
        yield _row(source, page | {"text": text}, topic=topic, spam=False, weight=weight)


def _written(name: str) -> Any:
    return yaml.safe_load((EXAMPLES / f"{name}.yaml").read_bytes())


def _stories(data: Path) -> Iterator[dict[str, Any]]:
    pages = list({row["text"]: row for row in read_rows(data, "text/technews")}.values())
    sections = {name: [page for page in pages if name in page["url"]] for name in SECTIONS}
    for name, found in (sections | stories_by_field(pages)).items():
        step = -(-len(found) // SECTIONS[name]) if name in SECTIONS else FIELD_STEP
        repeats = Counter(line for page in found for line in set(page["text"].splitlines()))
        for page in found[::step]:
            # The first and last lines hold the site's menus, which a head would learn in place of the topic.
            text = "\n".join(line for line in page["text"].splitlines()[1:-2] if repeats[line] == 1)
            if len(text) > 1000:
                yield _row("technews", page | {"text": text}, topic=STORY, spam=False, weight=0.5)


def stories_by_field(pages: Rows) -> dict[str, Rows]:
    """Stories outside `SECTIONS` whose addresses name both a technology and another field."""
    paths = [(page["url"].split("/", 3)[-1], page) for page in pages if not any(s in page["url"] for s in SECTIONS)]
    return {
        field: [page for path, page in paths if all(re.search(rf"\b({each})\b", path) for each in (TOOLS, words))]
        for field, words in FIELDS.items()
    }


def _row(source: str, row: dict[str, Any], **columns: Any) -> dict[str, Any]:
    return {"source": source, "text": row["text"], "url": row.get("url"), **columns}


if __name__ == "__main__":
    main()
