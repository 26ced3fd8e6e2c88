"""What the default rules of `images/filtered` drop, of good pictures and of spoilt ones, and which kind each gets."""

from collections import Counter
from collections.abc import Iterable

import pyarrow as pa
from PIL import ImageEnhance, ImageFilter

from benchmarks.commands import print_row, print_table
from benchmarks.images import samples
from benchmarks.images.samples import Edit, saved
from techpulse_curation.core import Batch
from techpulse_curation.core.batch import as_array
from techpulse_curation.core.crawl import Crawl
from techpulse_curation.images.extracted.measuring import describe_file
from techpulse_curation.images.filtered.quality import SizeAndQuality
from techpulse_curation.images.pipeline import IMAGES
from techpulse_curation.store import Storage
from techpulse_curation.store.rules import apply_rules

SPOILT: dict[str, Edit] = {
    "blurred by 1 pixel": lambda image: saved(image.filter(ImageFilter.GaussianBlur(1))),
    "blurred by 3 pixels": lambda image: saved(image.filter(ImageFilter.GaussianBlur(3))),
    "at 15% of their brightness": lambda image: saved(ImageEnhance.Brightness(image).enhance(0.15)),
    "washed out": lambda image: saved(image.point(lambda level: 215 + level // 6)),
}


def judge(label: str, contents: Iterable[bytes]) -> None:
    step = SizeAndQuality(Crawl(IMAGES, "").job("filtered", Storage.at(".")))
    batch = step.apply(Batch(pa.Table.from_pylist([describe_file(each, 10**8) for each in contents])))
    reasons = apply_rules(step.rules(), {name: as_array(values) for name, values in batch.signals.items()})
    dropped, counts = batch.adding(reasons=reasons).dropped.mean(), Counter({k: v.sum() for k, v in reasons.items()})
    photos = batch.documents["kind"].to_pylist().count("photo") / len(batch)
    causes = ", ".join(f"{reason} {count}" for reason, count in (+counts).most_common())
    print_row(label, f"{len(batch):,}", f"{photos:.1%}", f"{dropped:.1%}", causes)


def main() -> None:
    options = samples.picture_arguments(__doc__).parse_args()
    photos, own = samples.photos(options.data), samples.graphics(options.data)
    print_table("The default rules", ("Pictures", "Count", "Taken for photos", "Dropped", "Reasons"))
    judge("Photos", (file.read_bytes() for file in photos))
    for label, edit in SPOILT.items():
        judge(f"Photos {label}", (edit(samples.read(file)) for file in photos))
    judge("Charts and screenshots", (file.read_bytes() for file in own))
    if more := [file for file in samples.graphics(options.data, options.graphics) if file not in own]:
        judge("Further graphics", (file.read_bytes() for file in more))
        judge("Further graphics as JPEG 60", (saved(samples.read(file), quality=60) for file in more))


if __name__ == "__main__":
    main()
