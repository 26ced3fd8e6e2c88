"""A model like CLIP or SigLIP on harmless pictures: false alarms, true against swapped captions, and speed."""

import tempfile
from pathlib import Path

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray
from sklearn.metrics import roc_auc_score

from benchmarks.data import arguments
from benchmarks.timing import with_cpu_seconds
from techpulse_curation.core.crawl import Crawl
from techpulse_curation.engine.runner import Runner
from techpulse_curation.engine.workers import Workers
from techpulse_curation.images.annotated.choice import choose_captions
from techpulse_curation.images.decoding import still
from techpulse_curation.images.filtered.models import PictureModelSettings
from techpulse_curation.images.pictures import each_picture
from techpulse_curation.images.pipeline import IMAGES
from techpulse_curation.models.checkpoints import Checkpoint
from techpulse_curation.models.image_encoder import ImageEncoder
from techpulse_curation.models.zero_shot import UNSAFE, Vectors, ZeroShot
from techpulse_curation.store import Storage

SETS = ("captioned", "warc", "charts", "screenshots", "photos")
STAND_IN = ("a pie chart", "a bar chart")
DEFAULTS = PictureModelSettings()


def main() -> None:
    parser = arguments(__doc__)
    parser.add_argument("--model", default="google/siglip-base-patch16-224")
    parser.add_argument("--sets", nargs="+", default=SETS, help="folders in media/")
    options = parser.parse_args()
    model = ZeroShot(ImageEncoder(Checkpoint.at(options.model), DEFAULTS.batch_size, "cpu"))
    for name in options.sets:
        with tempfile.TemporaryDirectory() as folder:
            store = Storage.at(folder)
            pictures = past_the_rules(store, options.data / "media" / name)
            stills = list(each_picture(store, pictures, still, 2 * model.encoder.input_side))
        model.encoder.embed(stills[:1])  # Which loads it.
        vectors, seconds = with_cpu_seconds(model.encoder.embed, stills)
        print(f"{name}: {len(vectors)} pictures, {len(vectors) / seconds:.1f} per CPU second", flush=True)
        report_alarms(model, vectors)
        report_agreement(model, vectors, [each.caption for each in choose_captions(pictures, ())])


def past_the_rules(store: Storage, folder: Path) -> pa.Table:
    """The pictures that the model would be shown."""
    crawl = Crawl(IMAGES, "benchmark", (str(folder),))
    with Workers(1) as workers:
        outcomes = [Runner(workers).run(crawl.job(asset, store)) for asset in IMAGES.until("filtered")]
    return pa.concat_tables(store.documents(outcomes[-1].manifest))


def report_alarms(model: ZeroShot, vectors: Vectors) -> None:
    for name, concepts in {"unsafe": UNSAFE, "the harmless stand-in, charts": STAND_IN}.items():
        scores = model.probability(vectors, concepts)
        above = ", ".join(f"{(scores > bound).sum()} above {bound}" for bound in (0.1, 0.3, 0.5))
        print(f"  {name}: {above}; highest {scores.max():.3f}")


def report_agreement(model: ZeroShot, vectors: Vectors, captions: list[str | None]) -> None:
    texts = np.array(list(filter(None, captions)))
    if len(set(texts)) < 2:
        return
    vectors = vectors[[bool(each) for each in captions]]
    cosines, scores = model.agreement(vectors, texts.tolist())
    chance = np.random.default_rng(0)
    rows = np.repeat(np.arange(len(texts)), 5)
    others = [str(chance.choice(texts[texts != texts[row]])) for row in rows]
    swapped_cosines, swapped = model.agreement(vectors[rows], others)
    print(f"  {len(texts)} true and {len(others)} swapped captions")
    print(f"  AUC {auc(scores, swapped):.3f}, and {auc(cosines, swapped_cosines):.3f} by the cosine alone")
    print(f"  the lowest true scores: {np.sort(scores)[:5].round(2)}")
    for bound in (-1, 0, 0.5, 1, 1.5, 2, 3):
        print(f"  below {bound}: {(scores < bound).sum()} true, {(swapped < bound).mean():.0%} of the swapped")


def auc(true: NDArray[np.float64], swapped: NDArray[np.float64]) -> float:
    return float(roc_auc_score([1] * len(true) + [0] * len(swapped), [*true, *swapped]))


if __name__ == "__main__":
    main()
