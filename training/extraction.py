"""Fits the block classifier on html/articles and html/forums-docs, and writes its weights into the package."""

import re
import warnings
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import LogisticRegression
from sklearn.neural_network import MLPClassifier

from benchmarks.data import arguments, read_rows
from techpulse_curation.text.extracted.page import metadata
from techpulse_curation.text.extracted.page.classifier import WEIGHTS, BlockClassifier, with_first_look
from techpulse_curation.text.extracted.page.comments import without_comments
from techpulse_curation.text.extracted.page.features import describe
from techpulse_curation.text.extracted.page.layout import Numbers, PageLayout
from techpulse_curation.text.extracted.page.outline import Outline
from techpulse_curation.text.extracted.page.reading import parse

NETWORKS = 3
UNITS = 32
VARIANT_WEIGHT = 0.25
MIN_WEIGHT = 0.4
"""Lighter blocks are sampled, and count as this much."""


@dataclass(frozen=True)
class Example:
    layout: PageLayout
    features: Numbers
    is_main: NDArray[np.bool_]
    weights: Numbers


def read_pages(data: Path) -> list[dict[str, Any]]:
    articles = [row | {"label": "article"} for row in read_rows(data, "html/articles")]
    return articles + read_rows(data, "html/forums-docs")


def words_of(text: str) -> list[str]:
    return re.findall(r"\w+", text)


def four_grams(words: list[str]) -> list[tuple[str, ...]]:
    return list(zip(words, words[1:], words[2:], words[3:], strict=False))


def outline_and_clues(page: dict[str, Any]) -> tuple[Outline, metadata.Clues]:
    tree, outline = parse(page["html"])
    return outline, metadata.Metadata(tree).clues(page["url"])


def examples_of(page: dict[str, Any]) -> Iterator[Example]:
    """The page, and variants that stand for what the sets lack: short texts, plain pages and unhelpful markup."""
    outline, clues = outline_and_clues(page)
    if not outline.blocks:
        return
    layout = without_comments(PageLayout(outline, clues))
    words = [words_of(text) for text in layout.texts]
    is_main = _label(words, page["gold"])
    if not is_main.any():
        return
    lengths = np.array([len(each) for each in words])
    trusted = np.ones(len(words), dtype=bool) if page["label"] == "article" else _trusted(layout, is_main, lengths)

    def example(outline: Outline, clues: metadata.Clues, kept: NDArray[np.bool_], weight: float) -> Example:
        variant = PageLayout(outline.keeping(kept.tolist()), clues)
        # A block counts by what it can do to its page's score.
        stakes = lengths[kept] ** 0.8
        stakes = np.minimum(stakes / max(stakes @ is_main[kept], 60), 0.1) * 100
        return Example(variant, describe(variant), is_main[kept], stakes * trusted[kept] * weight)

    outline, whole = layout.outline, np.ones(len(words), dtype=bool)
    nameless = Outline(outline.blocks, [replace(box, names="") for box in outline.boxes])
    opening = (lengths * is_main).cumsum() - lengths <= 80
    yield example(outline, clues, whole, 1)
    yield example(nameless, metadata.Clues(is_thread=clues.is_thread), whole, VARIANT_WEIGHT)
    yield example(outline, clues, opening | (~is_main & trusted), VARIANT_WEIGHT)


def _label(blocks: list[list[str]], gold: str) -> NDArray[np.bool_]:
    """A block is main text when most of its words are in 4-grams of the gold text."""
    wanted = set(four_grams(words_of(gold)))
    words = [word for block in blocks for word in block]
    covered = np.zeros(len(words), dtype=bool)
    for index, gram in enumerate(four_grams(words)):
        covered[index : index + 4] |= gram in wanted
    parts = np.split(covered, np.cumsum([len(block) for block in blocks])[:-1])
    return np.array([2 * part.sum() > len(part) for part in parts])


def _trusted(layout: PageLayout, is_main: NDArray[np.bool_], lengths: NDArray[np.int64]) -> NDArray[np.bool_]:
    """Some gold texts stop halfway through a thread or a manual. The rest of such a page is no example of clutter."""
    main_words = lengths * is_main.astype(float)
    omitted = (layout.per_style(main_words) > 0.15 * main_words.sum()) & ~is_main & (lengths >= 8)
    if lengths @ omitted <= 0.1 * main_words.sum():
        return np.ones(len(lengths), dtype=bool)
    first, last = np.flatnonzero(omitted)[[0, -1]]
    position = np.arange(len(lengths))
    return is_main | (position < first) | (position > last)


def fit(examples: Sequence[Example]) -> BlockClassifier:
    weights = np.concatenate([example.weights for example in examples])
    sample = np.random.default_rng(0).random(len(weights)) < weights / MIN_WEIGHT
    weights = np.maximum(weights[sample], MIN_WEIGHT).astype(np.float32)
    labels = np.concatenate([example.is_main for example in examples])[sample]

    def table(matrices: Iterator[Numbers]) -> NDArray[np.float32]:
        return np.hstack(list(matrices), dtype=np.float32).T[sample]

    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        first = LogisticRegression(C=0.3, max_iter=200).fit(table(each.features for each in examples), labels, weights)
        features = table(with_first_look(x.layout, x.features, first.coef_[0], first.intercept_) for x in examples)
        networks = [
            MLPClassifier(
                (UNITS,), alpha=0.15, max_iter=15, batch_size=256, learning_rate_init=0.003, random_state=seed
            ).fit(features, labels, weights)
            for seed in range(NETWORKS)
        ]
    return BlockClassifier(
        first=first.coef_[0],
        first_bias=first.intercept_,
        hidden=np.array([network.coefs_[0].T for network in networks]),
        hidden_bias=np.array([network.intercepts_[0][:, None] for network in networks]),
        output=np.array([network.coefs_[1].T for network in networks]),
        output_bias=np.array([network.intercepts_[1][:, None] for network in networks]),
    )


def main() -> None:
    pages = read_pages(arguments(__doc__).parse_args().data)
    classifier = fit([example for page in pages for example in examples_of(page)])
    # Half precision is plenty, and rounds away the denormal numbers that would slow every product.
    np.savez_compressed(WEIGHTS, **{name: array.astype(np.float16) for name, array in classifier._asdict().items()})
    print(f"wrote {WEIGHTS}")


if __name__ == "__main__":
    main()
