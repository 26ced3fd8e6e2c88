import io
import os
import random

import numpy as np
import pytest
from PIL import Image, ImageDraw

from techpulse_curation.engine.isolation import StepFailure
from techpulse_curation.images.decoding import decode
from techpulse_curation.images.extracted import measuring
from techpulse_curation.images.extracted.measuring import describe_file
from techpulse_curation_tests.images.drawing import chart, encoded, photo, screenshot
from techpulse_curation_tests.images.runs import curate, reasons

PHOTO = photo(1)
STORED_AS = {2: 0, 3: 3, 4: 1, 5: 5, 6: 2, 7: 6, 8: 4}  # EXIF's number, and the transposition that it undoes.


def distance(one, other):
    return np.abs(np.asarray(one, float) - np.asarray(other.resize(one.size), float)).mean()


def reason(content, **options):
    with pytest.raises(StepFailure) as failure:
        decode(content, **options)
    return failure.value.reason


def animation(kind):
    small = [photo(seed, (64, 48)) for seed in range(3)]
    return encoded(small[0], kind, save_all=True, append_images=small[1:])


@pytest.mark.parametrize("kind", ["JPEG", "PNG", "WEBP", "AVIF", "TIFF"])
@pytest.mark.parametrize("orientation", STORED_AS)
def test_a_picture_comes_out_as_it_is_meant_to_be_seen(kind, orientation):
    exif, small = Image.Exif(), PHOTO.resize((96, 64))
    exif[0x112] = orientation
    stored = small.transpose(STORED_AS[orientation])
    found = decode(encoded(stored, kind, exif=exif.tobytes(), **{"speed": 10} if kind == "AVIF" else {}), side=32)
    assert (found.width, found.height, found.image.size, found.format) == (96, 64, (48, 32), kind.lower())
    assert distance(found.image, small) < 8


def test_a_reduced_jpeg_covers_the_whole_picture():
    large = PHOTO.resize((1001, 803))
    found = decode(encoded(large), side=100)
    assert (found.width, found.height, found.image.size) == (1001, 803, (125, 100))
    assert distance(found.image, large) < 3


def test_cmyk_and_16_bits_keep_their_tones():
    assert distance(decode(encoded(PHOTO.convert("CMYK"))).image, PHOTO) < 4
    deep = Image.fromarray(np.asarray(PHOTO.convert("L")).astype(np.uint16) * 257)
    for kind in ("PNG", "TIFF"):
        assert distance(decode(encoded(deep, kind)).image, PHOTO.convert("L").convert("RGB")) == 0


@pytest.mark.parametrize("mode", ["RGBA", "LA", "P"])
@pytest.mark.parametrize(("ink", "page"), [("black", 255), ("white", 32)])
def test_a_transparent_drawing_stays_visible(mode, ink, page):
    drawing = Image.new("RGBA", (90, 60), (0, 0, 0, 0) if ink == "black" else (255, 255, 255, 0))
    ImageDraw.Draw(drawing).rectangle([10, 10, 40, 40], ink)
    image = decode(encoded(drawing.convert(mode), "PNG")).image
    assert image.getpixel((80, 50)) == (page,) * 3
    assert abs(image.getpixel((20, 20))[0] - page) > 200


@pytest.mark.parametrize("kind", ["GIF", "WEBP", "PNG"])
def test_an_animation_gives_its_first_frame_and_a_cut_in_a_later_one_is_noticed(kind):
    content = animation(kind)
    found = decode(content)
    assert found.frames == 3
    assert distance(found.image, photo(0, (64, 48))) < 8
    assert reason(content[: len(content) * 9 // 10]) == "truncated"


@pytest.mark.parametrize("kind", ["JPEG", "PNG", "WEBP", "GIF", "AVIF"])
@pytest.mark.parametrize("share", [0.01, 0.5, 0.95])
def test_a_cut_file_gets_its_reason(kind, share):
    content = encoded(PHOTO, kind, **{"speed": 10} if kind == "AVIF" else {})
    assert reason(content[: max(int(len(content) * share), 24)], side=64) == "truncated"


def test_what_is_no_picture_or_too_large_gets_its_reason():
    assert reason(b'<?xml version="1.0"?>\n<svg xmlns="http://www.w3.org/2000/svg"/>') == "vector_image"
    assert reason(b"<html><body><svg></svg>Not found") == reason(b"%!PS-Adobe-3.0 EPSF-3.0") == "unknown_format"
    assert reason(encoded(Image.new("1", (4000, 3000)), "PNG"), max_pixels=10**7) == "too_many_pixels"


@pytest.mark.parametrize("kind", ["JPEG", "PNG", "WEBP", "GIF", "BMP", "TIFF", "ICO"])
@pytest.mark.filterwarnings("ignore::UserWarning")
def test_a_damaged_file_gives_a_picture_or_a_reason(kind):
    chance, content = random.Random(kind), encoded(photo(2, (48, 48)), kind)
    outcomes = set()
    for _ in range(60):
        damaged = bytearray(content)
        for _ in range(3):
            damaged[chance.randrange(120)] = chance.randrange(256)
        try:
            outcomes.add(describe_file(bytes(damaged), 10**6)["kind"])
        except StepFailure as failure:
            outcomes.add(failure.reason)
    assert outcomes & {"unreadable", "truncated", "unknown_format"}


@pytest.mark.parametrize("size", [(1, 1), (2, 900), (3000, 1)])
def test_any_shape_can_be_measured(size):
    found = describe_file(encoded(Image.new("RGB", size, "red"), "PNG"), 10**6)
    assert ((found["width"], found["height"]), found["measurements"]["ink"]) == (size, 0)


@pytest.mark.parametrize("seed", range(3))
def test_photos_and_graphics_are_told_apart_in_any_format(seed):
    for picture, kind in ((photo(seed), "photo"), (chart(seed), "graphic"), (screenshot(seed), "graphic")):
        for content in (encoded(picture, "PNG", compress_level=1), encoded(picture, quality=60)):
            assert describe_file(content, 10**6)["kind"] == kind


def crashing(content, max_pixels):
    if Image.open(io.BytesIO(content)).width == 66:
        os.abort()
    return describe_file(content, max_pixels)


@pytest.mark.slow
def test_a_decoders_crash_costs_one_picture(store, monkeypatch):
    monkeypatch.setattr(measuring, "describe_file", crashing)
    pictures = {f"{width}.jpg": photo(1, (width, 50)) for width in (65, 66, 67)}
    assert reasons(curate(store, pictures, "extracted")) == {"65.jpg": [], "66.jpg": ["unreadable"], "67.jpg": []}


def test_the_public_awkward_files(public_data):
    folder = public_data / "media" / "awkward"
    upright = [decode(file.read_bytes(), 64) for file in sorted(folder.glob("Landscape_*"))]
    assert [(each.width, each.height) for each in upright] == [(1800, 1200)] * 8
    assert max(distance(each.image, upright[0].image) for each in upright) < 3
    assert abs(np.mean(decode((folder / "L_16__128x128.png").read_bytes()).image) - 128) < 2
    for name in ("zPug_3.heic", "RGBA_10__128x128.heif"):
        content = (folder / name).read_bytes()
        assert decode(content).format == "heif"
        assert reason(content[: len(content) // 8]) == "truncated"
    assert {reason(file.read_bytes()) for file in folder.glob("truncated.*")} == {"truncated"}
