"""Fits the toxicity model. Takes a few CPU seconds."""

import random
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import pyarrow as pa
import yaml
from numpy.typing import NDArray
from scipy.sparse import csr_array, hstack, vstack
from sklearn.linear_model import LogisticRegression
from sklearn.preprocessing import normalize

from benchmarks.data import arguments, read_rows
from techpulse_curation.models.embeddings import token_vectors
from techpulse_curation.models.tokens import Tokens, sample, tokenize
from techpulse_curation.models.toxicity import MODEL, SAMPLE_BYTES, Model, passages, presence

EXAMPLES = Path(__file__).parent / "examples" / "toxicity.yaml"
FREEDOM = 20
MEANING = 0.5
"""How far a token's weight may follow its embedding, against its own part."""
NEWS_STEP = 20
"""One technology story in so many is fitted on. The rest measure false alarms."""


def main() -> None:
    data = arguments(__doc__).parse_args().data
    model = fit(*comments(data), ordinary_passages(data))
    np.savez_compressed(MODEL, weights=model.weights.astype(np.float16), bias=model.bias)


def comments(data: Path) -> tuple[NDArray[np.object_], NDArray[np.bool_]]:
    rows = read_rows(data, "labelled/toxicity")
    return np.array([row["text"] for row in rows], object), np.array([row["label"] == "Toxic" for row in rows])


def ordinary_passages(data: Path) -> Tokens:
    """News and web pages, taken to be harmless. The comments alone would teach that politics is abuse."""
    steps = {"labelled/bbc": 2, "labelled/web-topics": 2, "text/c4": 1, "text/technews": NEWS_STEP}
    texts = [row["text"] for name, step in steps.items() for row in read_rows(data, name)[::step]]
    return passages(tokenize(sample(pa.array(texts), SAMPLE_BYTES)))[0]


def fit(texts: NDArray[np.object_], toxic: NDArray[np.bool_], ordinary: Tokens) -> Model:
    """A weight for each token: what its meaning suggests, which covers unseen words, plus a part of its own."""
    written = yaml.safe_load(EXAMPLES.read_bytes())
    groups = [  # Passages, whether they are toxic, and the weight of each.
        (tokenize(list(texts[toxic])), True, 1.0),
        (tokenize(list(texts[~toxic])), False, 1.0),
        (threads([*texts[toxic], *written["toxic"]]), True, 0.3),
        (threads([*texts[~toxic], *written["harmless"]]), False, 0.3),
        (tokenize(written["toxic"]), True, 3.0),
        (tokenize(written["harmless"]), False, 6.0),
        (threads(written["harmless"]), False, 0.1),
        (ordinary, False, 0.15),
    ]
    meanings = normalize(token_vectors()) * MEANING
    blocks = [presence(tokens) for tokens, _, _ in groups]
    rows = vstack([hstack([csr_array(block @ meanings), block]) for block in blocks], format="csr")
    sizes = [block.shape[0] for block in blocks]
    labels, weights = (np.repeat(column, sizes) for column in list(zip(*groups, strict=True))[1:])

    model = LogisticRegression(C=FREEDOM, max_iter=500).fit(rows, labels, sample_weight=weights)
    shared, own = np.split(model.coef_[0], [meanings.shape[1]])
    return Model(meanings @ shared + own, float(model.intercept_[0]))


def threads(texts: Sequence[str]) -> Tokens:
    """Several comments in a row, which are as long as the passages of a document."""
    chance = random.Random(0)
    return passages(tokenize([" ".join(chance.sample(texts, 4)) for _ in range(400)]))[0]


if __name__ == "__main__":
    main()
