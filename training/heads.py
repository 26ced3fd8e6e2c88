"""Makes one labelled file of the public sets, and has `techpulse train` fit the shipped heads to it."""

import json
import tempfile
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import yaml

from benchmarks.data import arguments, read_rows
from techpulse_curation.cli.main import main as techpulse
from techpulse_curation.text.classified.heads import SHIPPED_HEADS
from training.topics import DESCRIPTIONS, STORY, choose_domains
from training.unlabelled import POSTS_STEP

EXAMPLES = Path(__file__).parent / "examples"

SPAM_FORMAT = "Spam / Ads"
GOOD_FORMATS = ("Academic Writing", "Docs.", "Knowledge Article", "News Article", "Nonfiction Writing", "Tutorial")
POOR_FORMATS = ("Content Listing", "Product Page", "Truncated", SPAM_FORMAT)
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

Rows = list[dict[str, Any]]


def main() -> int:
    rows = labelled_rows(arguments(__doc__).parse_args().data)
    with tempfile.TemporaryDirectory() as folder:
        file = Path(folder) / "examples.jsonl"
        file.write_text("".join(json.dumps(row) + "\n" for row in rows))
        return techpulse(["train", str(file), "--out", str(SHIPPED_HEADS)])


def labelled_rows(data: Path) -> Rows:
    """Besides what `train` reads, each row has its `source` and its public `topic`, for the benchmark."""
    written = [_row("written", {"text": text}, topic=STORY, spam=False, weight=4) for text in _written("technology")]
    topical = [*_topical(data), *_stories(data), *_technical(data), *written]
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
        yield _row("rust-blog", row | {"url": "https://blog.rust-lang.org"}, topic="Software Dev.", weight=0.3)
    for row in read_rows(data, "html/forums-docs"):
        if row["label"] == "documentation" and "//www." not in row["url"]:  # Those of `www` are not all on software.
            yield _row("documentation", row | {"text": row["gold"]}, topic="Software Dev.", spam=False)


def _written(name: str) -> list[str]:
    return list(yaml.safe_load((EXAMPLES / f"{name}.yaml").read_bytes()))


def _stories(data: Path) -> Iterator[dict[str, Any]]:
    pages = list({row["text"]: row for row in read_rows(data, "text/technews")}.values())
    for section, most in SECTIONS.items():
        found = [page for page in pages if section in page["url"]]
        repeats = Counter(line for page in found for line in set(page["text"].splitlines()))
        for page in found[:: -(-len(found) // most)]:
            # The first and last lines hold the site's menus, which a head would learn in place of the topic.
            text = "\n".join(line for line in page["text"].splitlines()[1:-2] if repeats[line] == 1)
            if len(text) > 1000:
                yield _row("technews", page | {"text": text}, topic=STORY, spam=False, weight=0.5)


def _row(source: str, row: dict[str, Any], **columns: Any) -> dict[str, Any]:
    return {"source": source, "text": row["text"], "url": row.get("url"), **columns}


if __name__ == "__main__":
    raise SystemExit(main())
