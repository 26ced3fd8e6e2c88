"""The built-in classifier: held-out scores for topic, quality and spam, what it keeps, and its speed."""

import random
import re
from dataclasses import replace
from pathlib import Path

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray
from sklearn.metrics import f1_score, roc_auc_score

from benchmarks.data import arguments, read_rows
from benchmarks.timing import with_cpu_seconds
from techpulse_curation.text.classified.builtin import BuiltinClassifier
from techpulse_curation.text.classified.features import describe
from techpulse_curation.text.classified.heads import load_heads
from techpulse_curation.text.classified.labels import TECHNOLOGY
from techpulse_curation.text.classified.predictions import Predictions
from techpulse_curation.text.classified.train.scores import on_topic
from techpulse_curation.text.classified.train.trainer import Trainer
from training.heads import (
    GOOD_FORMATS,
    POOR_FORMATS,
    SPAM_FORMAT,
    Rows,
    ShippedTrainer,
    labelled_rows,
    stories_by_field,
)
from training.topics import TOPICS
from training.unlabelled import POSTS_STEP

SPLITS = 3
"""One split into folds would leave the F1 of the smallest set to chance."""


def main() -> None:
    data = arguments(__doc__).parse_args().data
    rows = labelled_rows(data)
    trainer = ShippedTrainer(rows)
    splits = []
    for split in range(SPLITS):
        trainer.split = split
        splits.append(trainer.held_out(folds=10))
    held_out = Predictions.join(splits)
    report_topics(rows * SPLITS, held_out)
    report_quality(rows * SPLITS, held_out)

    graded = [
        replace(each, labels={"quality": each.labels["quality"]})
        for each, row in zip(trainer.examples, rows, strict=True)
        if row["source"] == "quality"
    ]
    report_transfer(rows, BuiltinClassifier(Trainer(graded).fit()))
    report_shipped(data, fitted={row["url"] for row in rows if row["url"]})


def report_topics(rows: Rows, held_out: Predictions) -> None:
    topics, kept = column(rows, "topic"), on_topic(held_out)
    technology = np.isin(topics, [topic for topic, domains in TOPICS.items() if set(domains) <= set(TECHNOLOGY)])
    clear = np.isin(topics, [topic for topic, domains in TOPICS.items() if len(domains) == 1])
    right = held_out.domain == column(rows, "domain")
    scored = np.isin(column(rows, "source"), ["bbc", "news-2022", "web-topics"]) & (topics != "Science & Tech.")
    for source in ("bbc", "news-2022", "web-topics"):
        mine = scored & (column(rows, "source") == source)
        f1, accuracy = f1_score(technology[mine], kept[mine]), right[mine & clear].mean()
        print(f"{source}: technology F1 {f1:.3f}; accuracy on clear topics {accuracy:.3f}")

    scores = held_out.topic_score(TECHNOLOGY)
    for low in (0.0, 0.2, 0.4, 0.6, 0.8):
        band = scored & (scores >= low) & (scores <= low + 0.2)
        print(f"topic_score {low:.1f} to {low + 0.2:.1f}: {technology[band].mean():.0%} are technology")


def report_quality(rows: Rows, held_out: Predictions) -> None:
    graded = column(rows, "source") == "quality"
    good = column(rows, "quality")[graded] == "1"
    print(f"quality: AUC {roc_auc_score(good, held_out.quality_score[graded]):.3f}")
    pages, spam = column(rows, "source") == "web-topics", column(rows, "format") == SPAM_FORMAT
    auc = roc_auc_score(spam[pages], held_out.evidence["spam_score"][pages])
    print(f"spam: AUC {auc:.3f}; {grades(held_out.quality[spam])}")


def report_transfer(rows: Rows, classifier: BuiltinClassifier) -> None:
    pages = [row for row in rows if row.get("format") in GOOD_FORMATS + POOR_FORMATS]
    scores = classifier.from_features(describe(pa.array([row["text"] for row in pages]))).evidence["writing_score"]
    auc = roc_auc_score([row["format"] in GOOD_FORMATS for row in pages], scores)
    print(f"quality, fitted on labelled/quality alone: AUC {auc:.3f} on the formats of web-topics")


def report_shipped(data: Path, fitted: set[str]) -> None:
    classifier = BuiltinClassifier(load_heads())
    stories = [row for row in read_rows(data, "text/technews") if row["url"] not in fitted]
    articles = [row["text"] for row in read_rows(data, "labelled/bbc")[::4]]
    sets = {
        "word salad": [salad(text) for text in articles],
        "word salad of 60 words": [salad(" ".join(text.split()[:60])) for text in articles],
        "rust-blog": [row["text"] for index, row in enumerate(read_rows(data, "text/rust-blog")) if index % POSTS_STEP],
        "c4": [row["text"] for row in read_rows(data, "text/c4")],
        "technews": [row["text"] for row in stories],
        **{f"technews on {name}": [row["text"] for row in found] for name, found in stories_by_field(stories).items()},
    }
    for name, texts in sets.items():
        documents = pa.table({"text": texts, "language": pa.repeat("en", len(texts))})
        predictions, seconds = with_cpu_seconds(classifier.predict, documents)
        rate = len(texts) / seconds
        kept = on_topic(predictions) & (predictions.quality != "Low")
        outcome = f"{kept.mean():.0%} of {len(texts):,} kept; {grades(predictions.quality)}"
        print(f"{name}: {outcome}; {rate:,.0f} documents per CPU second")


def salad(text: str) -> str:
    """The text with its lower-case words shuffled."""
    word = re.compile(r"(?<!\S)[a-z]+(?!\S)")
    words = word.findall(text)
    random.Random(0).shuffle(words)
    return word.sub(lambda _: words.pop(), text)


def grades(given: NDArray[np.str_]) -> str:
    return ", ".join(f"{np.mean(given == grade):.1%} {grade}" for grade in ("High", "Medium", "Low"))


def column(rows: Rows, name: str) -> NDArray[np.str_]:
    return np.array([str(row.get(name)) for row in rows])


if __name__ == "__main__":
    main()
