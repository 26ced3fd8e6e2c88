"""Fits the toxicity model. Takes under a minute."""

import random
import re
from collections import Counter
from collections.abc import Sequence
from functools import cached_property
from itertools import pairwise
from pathlib import Path

import numpy as np
import pyarrow as pa
import yaml
from numpy.typing import NDArray
from scipy.sparse import csr_array, hstack, vstack
from sklearn.linear_model import LogisticRegression

from benchmarks.data import arguments, read_rows, read_texts
from techpulse_curation.models.lexicon import Lexicon
from techpulse_curation.models.presence import presence
from techpulse_curation.models.toxicity import MODEL, Model, passages
from training.toxicity_words import FAMILIES, LISTS, SMEARS, among, choose_lexicon, meanings_of, spellings
from training.unlabelled import POSTS_STEP

EXAMPLES = Path(__file__).parent / "examples" / "toxicity.yaml"
FREEDOM = (6, 4)
"""For the weights of remarks, and for those of passages."""
MEANING = 0.5
"""How far a word's weight may follow its embedding, against its own part."""
SENTENCE_CHARACTERS = 70
DENIALS = ("are not", "aren't", "are not all")
NEWS_STEP, BBC_STEP, PAGES_STEP = 4, 2, 2
"""One technology story, article of the BBC and web page in so many is fitted on. The rest measure false alarms."""
REPORT_FORMATS = ("News Article", "News (Org.)", "Knowledge Article")

Examples = tuple[Sequence[str], bool, tuple[float, float]]
"""Texts, whether they are toxic, and how much each counts for the weights of remarks and for those of passages."""


def main() -> None:
    data = arguments(__doc__).parse_args().data
    model = fit(*comments(data), OrdinaryPages(data))
    np.savez_compressed(
        MODEL,
        words=np.array(model.lexicon.words, bytes),
        never_names=model.lexicon.never_names,
        bigrams=model.bigrams,
        weights=model.weights.astype(np.float16),
        bias=model.bias,
    )


def comments(data: Path) -> tuple[NDArray[np.object_], NDArray[np.bool_]]:
    rows = read_rows(data, "labelled/toxicity")
    return np.array([row["text"] for row in rows], object), np.array([row["label"] == "Toxic" for row in rows])


class OrdinaryPages:
    """News and web pages, taken to be harmless. The comments alone would teach that politics is abuse."""

    def __init__(self, data: Path) -> None:
        pages = read_rows(data, "labelled/web-topics")[::PAGES_STEP]
        extracted = [row["gold"] for name in ("html/mixed", "html/forums-docs") for row in read_rows(data, name)]
        self.general: list[Examples] = [
            (read_texts(data, "labelled/bbc")[::BBC_STEP], False, (0.05, 2.0)),
            ([page["text"] for page in pages if page["format"] in REPORT_FORMATS], False, (0.05, 2.0)),
            ([page["text"] for page in pages if page["format"] not in REPORT_FORMATS], False, (0.05, 0.6)),
            (read_texts(data, "text/c4"), False, (0.05, 0.6)),
        ]
        self.examples: list[Examples] = [
            *self.general,
            (read_texts(data, "text/technews")[::NEWS_STEP], False, (0.01, 3.5)),
            (read_texts(data, "text/rust-blog")[::POSTS_STEP], False, (0.015, 0.6)),
            (extracted, False, (0.015, 0.6)),
        ]

    @cached_property
    def spellings(self) -> Counter[str]:
        return spellings(text for texts, _, _ in self.examples for text in texts)

    @cached_property
    def sentences(self) -> list[str]:
        """The short ones of the general pages. They teach that a remark is harmless unless a word says otherwise."""
        pages = (text for texts, _, _ in self.general for text in texts)
        return [each for page in pages for each in sentences_of(page)[:40] if 15 < len(each) < SENTENCE_CHARACTERS]


def sentences_of(text: str) -> list[str]:
    return re.split(r"(?<=[.!?])\s+", text)


def fit(texts: NDArray[np.object_], toxic: NDArray[np.bool_], ordinary: OrdinaryPages) -> Model:
    written = yaml.safe_load(EXAMPLES.read_bytes())
    real_abuse, others = list(texts[toxic]), list(texts[~toxic])
    abuse = [*real_abuse, *written["toxic"], *written["hateful"]]
    denials = [f"They {denial} {word}." for denial in DENIALS for word in SMEARS]
    examples: list[Examples] = [
        (real_abuse, True, (3.0, 3.0)),
        (others, False, (4.0, 2.0)),
        (threads(real_abuse + written["toxic"]), True, (0.1, 10.0)),
        (threads(others + written["harmless"]), False, (0.1, 0.3)),
        (written["toxic"], True, (3.0, 3.0)),
        (written["hateful"], True, (8.0, 1.0)),
        (written["rude"], True, (1.0, 1.0)),
        (with_slurs(ordinary.sentences), True, (1.0, 0.0)),
        (written["harmless"], False, (6.0, 6.0)),
        (threads(written["harmless"]), False, (0.1, 0.1)),
        (written["casual"], False, (3.0, 2.0)),
        (written["reports"], False, (2.0, 3.0)),
        (threads(written["reports"]), False, (0.0, 0.1)),
        (denials, False, (0.2, 0.0)),
        # What is left of a text that only names somebody.
        ([""], False, (100.0, 300.0)),
        (ordinary.sentences, False, (0.18, 0.0)),
        *ordinary.examples,
    ]
    lexicon = choose_lexicon(ordinary.spellings, spellings(abuse + others))
    bigrams = bigrams_in(lexicon, [*written["toxic"], *written["hateful"], *written["harmless"], *denials])
    pages = [text for each, _, _ in ordinary.examples for text in each]
    leeway = distinctiveness(features(lexicon, bigrams, abuse), features(lexicon, bigrams, pages))
    leeway[len(lexicon.words) :] = 1  # Bigrams are too rare for their counts to say more.
    return regress(lexicon, bigrams, examples, leeway)


def bigrams_in(lexicon: Lexicon, texts: Sequence[str]) -> NDArray[np.int32]:
    each_text = (lexicon.read(pa.array([text])).ids for text in texts)
    return np.array(sorted({bigram for words in each_text for bigram in pairwise(words)}), np.int32)


def regress(
    lexicon: Lexicon, bigrams: NDArray[np.int32], examples: list[Examples], leeway: NDArray[np.float64]
) -> Model:
    """Weights for each word: what its meaning and its lists suggest, which covers unseen words, plus its own part."""
    traits = np.column_stack([meanings_of(lexicon.words) * MEANING, *(among(lexicon.words, each) for each in FAMILIES)])
    traits = np.pad(traits, ((0, len(bigrams)), (0, 0)))
    blocks = [features(lexicon, bigrams, texts) for texts, _, _ in examples]
    rows = vstack([hstack([csr_array(block @ traits), block * leeway]) for block in blocks], format="csr")
    sizes = [block.shape[0] for block in blocks]
    labels, weights = (np.repeat(column, sizes, axis=0) for column in list(zip(*examples, strict=True))[1:])

    models = [
        LogisticRegression(C=freedom, max_iter=500, tol=1e-6).fit(rows, labels, sample_weight=each)
        for freedom, each in zip(FREEDOM, weights.T, strict=True)
    ]
    shared, own = np.split(np.column_stack([model.coef_[0] for model in models]), [traits.shape[1]])
    bias = np.concatenate([model.intercept_ for model in models])
    return Model(lexicon, bigrams, traits @ shared + own * leeway[:, None], bias)


def distinctiveness(abuse: csr_array, ordinary: csr_array) -> NDArray[np.float64]:
    """Small for a word that is as common in abuse as elsewhere, such as "and", which then gets little weight."""
    seen, usual = abuse.sign().sum(axis=0), ordinary.sign().sum(axis=0)
    expected = usual * seen.sum() / usual.sum()
    return 0.3 + 0.7 * np.abs(np.log((seen + 1) / (expected + 1)))


def features(lexicon: Lexicon, bigrams: NDArray[np.int32], texts: Sequence[str]) -> csr_array:
    cut, _ = passages(lexicon.read(pa.array(texts)))
    return presence(cut, len(lexicon.words), bigrams)[0]


def threads(texts: Sequence[str]) -> list[str]:
    """Several comments in a row, which are as long as the passages of a document."""
    chance = random.Random(0)
    return [" ".join(chance.sample(texts, 4)) for _ in range(400)]


def with_slurs(sentences: Sequence[str]) -> list[str]:
    """A slur makes abuse of a sentence, however mild its other words are."""
    chance = random.Random(0)
    return [
        f"{slur} {sentence}" for slur in LISTS["insults"]["slurs"].split() for sentence in chance.sample(sentences, 2)
    ]


if __name__ == "__main__":
    main()
