"""Fits the toxicity model. Takes under a minute."""

import random
from collections.abc import Iterable, Sequence
from pathlib import Path

import numpy as np
import pyarrow as pa
import yaml
from numpy.typing import NDArray
from scipy.sparse import csr_array, hstack, vstack
from sklearn.linear_model import LogisticRegression
from sklearn.preprocessing import normalize

from benchmarks.data import arguments, read_rows, read_texts
from techpulse_curation.models.embeddings import token_vectors
from techpulse_curation.models.tokens import Tokens
from techpulse_curation.models.toxicity import MODEL, Model, passages, presence, read
from training.unlabelled import POSTS_STEP

EXAMPLES = Path(__file__).parent / "examples" / "toxicity.yaml"
FREEDOM = (20, 8)
"""For the weights of remarks, and for those of passages."""
MEANING = 0.5
"""How far a token's weight may follow its embedding, against its own part."""
NEWS_STEP, BBC_STEP = 4, 2
"""One technology story, and one article of the BBC, in so many is fitted on. The rest measure false alarms."""
REPORT_FORMATS = ("News Article", "News (Org.)", "Knowledge Article")

Group = tuple[Tokens, bool, tuple[float, float]]
"""Passages, whether they are toxic, and how much each counts for the weights of remarks and for those of passages."""


def main() -> None:
    data = arguments(__doc__).parse_args().data
    model = fit(*comments(data), ordinary_passages(data))
    np.savez_compressed(MODEL, weights=model.weights.astype(np.float16), bias=model.bias)


def comments(data: Path) -> tuple[NDArray[np.object_], NDArray[np.bool_]]:
    rows = read_rows(data, "labelled/toxicity")
    return np.array([row["text"] for row in rows], object), np.array([row["label"] == "Toxic" for row in rows])


def ordinary_passages(data: Path) -> list[Group]:
    """News and web pages, taken to be harmless. The comments alone would teach that politics is abuse."""
    pages = read_rows(data, "labelled/web-topics")[::2]
    sets = [
        (read_texts(data, "labelled/bbc")[::BBC_STEP], (0.15, 1.0)),
        ([page["text"] for page in pages if page["format"] in REPORT_FORMATS], (0.15, 1.0)),
        ([page["text"] for page in pages if page["format"] not in REPORT_FORMATS], (0.15, 0.15)),
        (read_texts(data, "text/c4"), (0.15, 0.15)),
        (read_texts(data, "text/technews")[::NEWS_STEP], (0.03, 0.5)),
        (read_texts(data, "text/rust-blog")[::POSTS_STEP], (0.05, 0.3)),
        ([row["gold"] for name in ("html/mixed", "html/forums-docs") for row in read_rows(data, name)], (0.05, 0.3)),
    ]
    return [(passages(tokens_of(texts))[0], False, weights) for texts, weights in sets]


def fit(texts: NDArray[np.object_], toxic: NDArray[np.bool_], ordinary: list[Group]) -> Model:
    """Weights for each token: what its meaning suggests, which covers unseen words, plus a part of its own."""
    written = yaml.safe_load(EXAMPLES.read_bytes())
    groups: list[Group] = [
        (tokens_of(texts[toxic]), True, (1.0, 3.0)),
        (tokens_of(texts[~toxic]), False, (1.0, 1.0)),
        (threads([*texts[toxic], *written["toxic"]]), True, (0.3, 1.8)),
        (threads([*texts[~toxic], *written["harmless"]]), False, (0.3, 0.3)),
        (tokens_of(written["toxic"]), True, (3.0, 3.0)),
        (tokens_of(written["harmless"]), False, (6.0, 6.0)),
        (threads(written["harmless"]), False, (0.1, 0.1)),
        (tokens_of(written["reports"]), False, (0.0, 3.0)),
        (threads(written["reports"]), False, (0.0, 0.1)),
        *ordinary,
    ]
    meanings = normalize(token_vectors()) * MEANING
    leeway = distinctiveness(tokens_of([*texts[toxic], *written["toxic"]]), [tokens for tokens, _, _ in ordinary])
    blocks = [presence(tokens) for tokens, _, _ in groups]
    rows = vstack([hstack([csr_array(block @ meanings), block * leeway]) for block in blocks], format="csr")
    sizes = [block.shape[0] for block in blocks]
    labels, weights = (np.repeat(column, sizes, axis=0) for column in list(zip(*groups, strict=True))[1:])

    models = [
        LogisticRegression(C=freedom, max_iter=500).fit(rows, labels, sample_weight=each)
        for freedom, each in zip(FREEDOM, weights.T, strict=True)
    ]
    shared, own = np.split(np.column_stack([model.coef_[0] for model in models]), [meanings.shape[1]])
    return Model(meanings @ shared + own * leeway[:, None], np.concatenate([model.intercept_ for model in models]))


def distinctiveness(abuse: Tokens, ordinary: list[Tokens]) -> NDArray[np.float64]:
    """Small for a token that is as common in abuse as elsewhere, such as "he", which then gets little weight."""
    seen, usual = abuse.counts().sign().sum(axis=0), sum(each.counts().sign().sum(axis=0) for each in ordinary)
    expected = usual * seen.sum() / np.sum(usual)
    return 0.3 + 0.7 * np.abs(np.log((seen + 1) / (expected + 1)))


def tokens_of(texts: Iterable[str]) -> Tokens:
    return read(pa.array(texts))


def threads(texts: Sequence[str]) -> Tokens:
    """Several comments in a row, which are as long as the passages of a document."""
    chance = random.Random(0)
    return passages(tokens_of([" ".join(chance.sample(texts, 4)) for _ in range(400)]))[0]


if __name__ == "__main__":
    main()
