"""Seeded pictures, so that the tests need no one else's."""

import io
import random
from functools import cache

import numpy as np
from PIL import Image, ImageDraw, ImageFilter, ImageFont


def photo(seed, size=(320, 240)):
    """Shapes of every size that cover one another, with shading and grain, have the statistics of a real scene."""
    chance, (width, height) = np.random.default_rng(seed), size
    image = Image.new("RGB", size, tuple(chance.integers(40, 216, 3).tolist()))
    pen = ImageDraw.Draw(image)
    for radius in np.sort(max(size) / 4 / np.sqrt(chance.uniform(1, 900, 400)))[::-1]:
        x, y, grey = chance.uniform(0, width), chance.uniform(0, height), chance.integers(30, 226)
        colour = tuple((grey + chance.integers(-30, 30, 3)).tolist())
        pen.ellipse([x - 2 * radius, y - 1.5 * radius, x + 2 * radius, y + 1.5 * radius], colour)
    pixels = np.asarray(image.filter(ImageFilter.GaussianBlur(0.6)), np.float32)
    for cells, depth in ((4, 30), (24, 9), (max(size) // 3, 4)):
        shading = Image.fromarray(chance.normal(0, depth, (cells, cells)).astype(np.float32))
        pixels += np.asarray(shading.resize(size, Image.Resampling.BICUBIC))[..., None]
    return Image.fromarray(pixels.clip(0, 255).astype(np.uint8))


@cache
def font(size):
    return ImageFont.load_default(size)


def chart(values, title="Requests per second", size=(640, 400)):
    """Bars in one house style, each from 0 to 100. An integer stands for six seeded values."""
    values = random.Random(values).choices(range(10, 100), k=6) if isinstance(values, int) else values
    image, (width, height) = Image.new("RGB", size, "white"), size
    pen, step = ImageDraw.Draw(image), (width - 80) / len(values)
    pen.text((40, 12), title, "black", font(18))
    pen.line([40, 50, 40, height - 40, width - 40, height - 40], "#444")
    for number, value in enumerate(values):
        left, top = 50 + number * step, height - 40 - value * (height - 110) / 100
        pen.rectangle([left, top, left + step - 20, height - 41], "#4878b0")
        pen.text((left, top - 18), str(value), "black", font(13))
        pen.text((left, height - 32), f"v{number + 1}.0", "#444", font(13))
    return image


def screenshot(lines, size=(720, 420)):
    """A dark terminal. An integer stands for seeded lines."""
    if isinstance(lines, int):
        chance, words = (
            random.Random(lines),
            ["error", "cargo", "build", "src/main.rs", "expected", "found", "42", "-->"],
        )
        lines = [" ".join(chance.choices(words, k=chance.randint(3, 9))) for _ in range(14)]
    image = Image.new("RGB", size, "#1e1e24")
    pen = ImageDraw.Draw(image)
    pen.rectangle([0, 0, size[0], 26], "#3a3a42")
    for number, line in enumerate(lines):
        pen.text((12, 38 + 22 * number), line, "#d8d8d8", font(15))
    return image


def encoded(image, kind="JPEG", **options):
    image.save(file := io.BytesIO(), kind, **({"quality": 90} if kind == "JPEG" else {}) | options)
    return file.getvalue()


def folder_of(folder, pictures):
    """Writes each picture or content under its name."""
    for name, picture in pictures.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        if isinstance(picture, bytes):
            (folder / name).write_bytes(picture)
        else:
            picture.save(folder / name, quality=90)
    return folder
