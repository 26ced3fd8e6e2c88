"""Describes the web to the built-in embeddings: its centre, its spread and its typical pages. No set has topics."""

import numpy as np
import pyarrow as pa
from sklearn.cluster import KMeans

from benchmarks.data import arguments, read_rows
from techpulse_curation.text.classified.columns import in_bytes
from techpulse_curation.text.classified.features import FORM, describe, gists
from techpulse_curation.text.classified.space import REFERENCE, unit

SETS = {"text/c4": "text", "text/dolma-cc": "text"} | dict.fromkeys(
    ("html/mixed", "html/articles", "html/forums-docs"), "gold"
)
PAGES = 1000
WHITENING = 0.25
"""Full whitening, at 0.5, would raise noise as much as subjects."""


def main() -> None:
    data = arguments(__doc__).parse_args().data
    texts = [row[column] for name, column in SETS.items() for row in read_rows(data, name) if row[column]]
    features = describe(pages := pa.array(texts, pa.large_string()))
    embeddings, form = unit(gists(pages, features)), features.dense[:, FORM]
    variances, directions = np.linalg.eigh(np.cov(embeddings.T))
    whitening = directions * (variances + 0.3 * variances.mean()) ** -WHITENING
    placed = unit((embeddings - embeddings.mean(axis=0)) @ whitening)
    np.savez_compressed(
        REFERENCE,
        centre=embeddings.mean(axis=0).astype(np.float32),
        whitening=whitening.astype(np.float16),
        pages=in_bytes(KMeans(PAGES, n_init=1, random_state=0).fit(placed).cluster_centers_),
        form_mean=form.mean(axis=0).astype(np.float32),
        form_deviation=form.std(axis=0).clip(min=0.01).astype(np.float32),
    )


if __name__ == "__main__":
    main()
