"""The pictures that the benchmarks take, and the edits that they make to them."""

import argparse
import io
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path

from PIL import Image, ImageDraw, ImageFont, ImageOps

from benchmarks.data import arguments
from techpulse_curation.images.decoding import decode

Edit = Callable[[Image.Image], bytes]

_SMALLEST_GRAPHIC = 200


def picture_arguments(description: str | None) -> argparse.ArgumentParser:
    parser = arguments(description)
    parser.add_argument("--graphics", type=Path, nargs="*", default=[], help="folders with more charts or screenshots")
    return parser


def photos(data: Path) -> list[Path]:
    return sorted([*data.glob("media/photos/*.jpg"), *data.glob("media/captioned/*.jpg")])


def graphics(data: Path, folders: Sequence[Path] = ()) -> list[Path]:
    """Different files. Documentation has icons too, which are left out."""
    more = (file for folder in folders for file in sorted(folder.rglob("*.png")) if file.is_file())
    files = [*sorted(data.glob("media/charts/*")), *sorted(data.glob("media/screenshots/*")), *_large(more)]
    return list({file.read_bytes(): file for file in files}.values())


def _large(files: Iterator[Path]) -> Iterator[Path]:
    for file in files:
        with Image.open(file) as image:
            if max(image.size) >= _SMALLEST_GRAPHIC:
                yield file


def read(file: Path) -> Image.Image:
    return decode(file.read_bytes()).image


def saved(image: Image.Image, kind: str = "JPEG", quality: int = 85) -> bytes:
    image.save(file := io.BytesIO(), kind, quality=quality)
    return file.getvalue()


def scaled(image: Image.Image, factor: float, resampling: Image.Resampling = Image.Resampling.LANCZOS) -> Image.Image:
    return image.resize((max(1, round(image.width * factor)), max(1, round(image.height * factor))), resampling)


def cropped(image: Image.Image, left: float, top: float, right: float, bottom: float) -> Image.Image:
    width, height = image.size
    return image.crop((int(left * width), int(top * height), int(right * width), int(bottom * height)))


def with_banner(image: Image.Image, *, below: bool = False) -> Image.Image:
    height = image.height // 7
    canvas = ImageOps.expand(image, (0, 0, 0, height * below))
    pen, top = ImageDraw.Draw(canvas), canvas.height - height
    pen.rectangle([0, top, canvas.width, canvas.height], "#b01818")
    pen.text((height // 2, top + height // 5), "BREAKING NEWS", "white", ImageFont.load_default(max(height // 2, 1)))
    return canvas


PLAIN_EDITS: dict[str, Edit] = {
    "half the size": lambda image: saved(scaled(image, 0.5)),
    "70%, bilinear, PNG": lambda image: saved(scaled(image, 0.7, Image.Resampling.BILINEAR), "PNG"),
    "JPEG 30": lambda image: saved(image, quality=30),
    "WebP 60": lambda image: saved(image, "WEBP", 60),
    "mirrored": lambda image: saved(ImageOps.mirror(image)),
    "a quarter turn": lambda image: saved(image.rotate(90, expand=True)),
    "a half turn, 60%, JPEG 60": lambda image: saved(scaled(image.rotate(180), 0.6), quality=60),
}

HARD_EDITS: dict[str, Edit] = {
    "cropped by a tenth": lambda image: saved(cropped(image, 0.05, 0.05, 0.95, 0.95)),
    "a tenth off each side": lambda image: saved(cropped(image, 0.1, 0.1, 0.9, 0.9)),
    "cropped at a corner, 70%": lambda image: saved(scaled(cropped(image, 0.1, 0.1, 1, 1), 0.7)),
    "a banner on top of it": lambda image: saved(with_banner(image)),
    "a banner below it": lambda image: saved(with_banner(image, below=True)),
    "turned by 3 degrees": lambda image: saved(image.rotate(3, Image.Resampling.BICUBIC)),
}
