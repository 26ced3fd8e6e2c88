"""What becomes of each file on its way into the export."""

import io
import random
import zlib

import numpy as np
import pytest
from PIL import ExifTags, Image, ImageCms, ImageOps, JpegImagePlugin, PngImagePlugin

from techpulse_curation.images.exported.encoding import clean_file
from techpulse_curation.images.exported.stripping import stripped
from techpulse_curation_tests.images.drawing import chart, encoded, photo

SECRET = b"Home of Jane Doe"
PHOTO, CHART = photo(1, (96, 64)), chart(1, size=(200, 120))
PROFILE = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()
XMP = b'<x:xmpmeta xmlns:x="adobe:ns:meta/">' + SECRET + b"</x:xmpmeta>"


def exif(orientation=1):
    tags = Image.Exif()
    tags[ExifTags.Base.Orientation], tags[ExifTags.Base.Artist] = orientation, SECRET.decode()
    tags.get_ifd(ExifTags.IFD.GPSInfo)[ExifTags.GPS.GPSLatitude] = (51.0, 30.0, 0.0)
    return tags.tobytes()


def segment(marker, content):
    return bytes([0xFF, marker]) + (len(content) + 2).to_bytes(2) + content


def chunk(kind, content):
    return len(content).to_bytes(4) + kind + content + zlib.crc32(kind + content).to_bytes(4)


def load(content):
    return Image.open(io.BytesIO(content))


def pixels(image, mode="RGBA"):
    return np.asarray(image.convert(mode), int)


def loss(image, **options):
    """What Pillow itself loses when it saves the picture as a JPEG."""
    return np.abs(pixels(load(encoded(image, **options))) - pixels(image)).mean()


PLAIN = {
    "baseline": encoded(PHOTO, icc_profile=PROFILE),
    "progressive": encoded(PHOTO, progressive=True),
    "restarts": encoded(PHOTO, restart_marker_blocks=2),
    "adobe": encoded(PHOTO, keep_rgb=True),
    "grey": encoded(PHOTO.convert("L")),
    "png": encoded(CHART, "PNG", icc_profile=PROFILE, dpi=(144, 144)),
    "palette": encoded(CHART.quantize(8), "PNG", transparency=0),
    "webp": encoded(PHOTO, "WEBP"),
    "lossless webp": encoded(CHART, "WEBP", lossless=True, icc_profile=PROFILE),
}


@pytest.mark.parametrize("name", PLAIN)
def test_a_file_with_nothing_to_strip_stays_byte_for_byte(name):
    assert clean_file(PLAIN[name], True)[1:] == (PLAIN[name], [])


@pytest.mark.parametrize("name", ["baseline", "progressive", "restarts", "adobe", "grey"])
def test_a_jpeg_loses_exactly_what_was_put_between_its_segments_or_after_its_end(name):
    plain, chance = PLAIN[name], random.Random(name)
    private = [
        segment(0xE1, exif()),
        segment(0xE1, b"http://ns.adobe.com/xap/1.0/\0" + XMP),
        segment(0xED, b"Photoshop 3.0\0" + SECRET),
        segment(0xE0, b"JFXX\0\x10" + PLAIN["grey"]),  # A thumbnail has markers of its own.
        segment(0xE2, b"FPXR\0" + SECRET),
        segment(0xEB, b"JP" + SECRET),
        segment(0xFE, SECRET + b"\xff\xd9"),
    ]
    for _ in range(20):
        content = plain + chance.choice([b"", SECRET, PLAIN["grey"]])
        for place in (len(plain) - 2, plain.rindex(b"\xff\xda"), plain.index(b"\xff\xdb"), 2):
            content = content[:place] + b"".join(chance.sample(private, chance.randint(1, 2))) + content[place:]
        assert clean_file(content, True) == ("jpeg", plain, ["stripped_metadata"])


def test_a_jpeg_loses_the_thumbnail_in_its_jfif_segment_and_a_cameras_further_pictures():
    plain = PLAIN["grey"]
    assert clean_file(plain[:2] + segment(0xE0, plain[6:18] + b"\1\1abc") + plain[20:], True).content == plain
    stereo = encoded(PHOTO, "MPO", save_all=True, append_images=[CHART])
    file = clean_file(stereo, True)
    assert (load(file.content).format, file.content.count(b"\xff\xd8"), file.edits) == (
        "JPEG",
        1,
        ["stripped_metadata"],
    )
    assert np.array_equal(pixels(load(file.content)), pixels(load(stereo)))


def test_a_png_keeps_its_colour_and_loses_all_other_chunks_and_its_trailer():
    plain = PLAIN["png"][:33] + chunk(b"gAMA", (45455).to_bytes(4)) + PLAIN["png"][33:]
    private = chunk(b"tEXt", b"Author\0" + SECRET) + chunk(b"eXIf", exif()[6:]) + chunk(b"mkBF", SECRET)
    content = plain[:33] + private + plain[33:-12] + private + plain[-12:] + SECRET
    assert clean_file(content, False) == ("png", plain, ["stripped_metadata"])


@pytest.mark.parametrize("lossless", [False, True])
def test_a_webp_keeps_its_pixels_and_profile(lossless):
    image = PHOTO.copy()
    image.putalpha(Image.linear_gradient("L").resize(image.size))
    options = {"lossless": lossless, "icc_profile": PROFILE, "method": 0}
    content = encoded(image, "WEBP", exif=exif(), xmp=XMP, **options) + SECRET
    assert clean_file(content, True) == ("webp", encoded(image, "WEBP", **options), ["stripped_metadata"])


@pytest.mark.parametrize("turn", range(2, 9))
@pytest.mark.parametrize("kind", ["JPEG", "PNG", "WEBP"])
def test_every_orientation_comes_out_upright(kind, turn):
    content = encoded(PHOTO, kind, exif=exif(turn), icc_profile=PROFILE, comment=SECRET)
    file, wanted = clean_file(content, True), pixels(ImageOps.exif_transpose(load(content)))
    assert file.edits == ["stripped_metadata", "turned_upright"]
    options = {"quality": "keep"} if kind == "JPEG" else {"quality": 95, "subsampling": 0}
    allowed = 0 if kind == "PNG" else 1.25 * loss(load(content), **options)
    assert np.abs(pixels(load(file.content)) - wanted).mean() <= allowed
    assert (load(file.content).info["icc_profile"], stripped(file.content).had_metadata) == (PROFILE, False)


def test_a_turned_jpeg_keeps_its_quality_and_a_turned_png_its_gamma_and_transparency():
    content = encoded(PHOTO, quality=40, exif=exif(3))
    before, after = load(content), load(clean_file(content, True).content)
    assert (after.quantization, JpegImagePlugin.get_sampling(after)) == (before.quantization, 2)
    chunks = PngImagePlugin.PngInfo()
    chunks.add(b"gAMA", (50000).to_bytes(4))
    content = encoded(CHART.quantize(8), "PNG", transparency=0, pnginfo=chunks, exif=exif(6))
    after = load(clean_file(content, False).content)
    assert after.info == {"gamma": 0.5, "transparency": 0}
    assert np.array_equal(pixels(after), np.rot90(pixels(load(content)), -1))


@pytest.mark.parametrize("is_photo", [True, False])
@pytest.mark.parametrize(
    ("kind", "mode"), [("AVIF", "RGB"), ("TIFF", "RGB"), ("TIFF", "CMYK"), ("BMP", "RGB"), ("JPEG", "CMYK")]
)
def test_other_formats_become_jpeg_for_a_photo_and_lossless_for_a_graphic(kind, mode, is_photo):
    content = encoded(PHOTO.convert(mode), kind, exif=exif(), xmp=XMP, comment=SECRET, speed=10)
    file = clean_file(content, is_photo)
    after = load(file.content)
    assert (after.format, after.mode, file.format) == (("JPEG", "RGB", "jpeg") if is_photo else ("PNG", "RGB", "png"))
    allowed = is_photo * loss(load(content).convert("RGB"), quality=95, subsampling=0)
    assert np.abs(pixels(after) - pixels(load(content))).mean() <= allowed
    assert file.edits == ["stripped_metadata"] * (kind != "BMP") + ["converted"]
    assert SECRET not in file.content
    assert not stripped(file.content).had_metadata


@pytest.mark.parametrize("kind", ["TIFF", "AVIF"])
def test_a_converted_photo_is_upright_and_keeps_its_transparency(kind):
    image = PHOTO.copy()
    image.putalpha(Image.linear_gradient("L").resize(image.size))
    options = {"speed": 10, "quality": 95} if kind == "AVIF" else {}
    file = clean_file(encoded(image, kind, exif=exif(6), **options), True)
    assert file.format == "png"
    assert np.abs(pixels(load(file.content)) - np.rot90(pixels(image), -1)).mean() < 4


def test_sixteen_bits_are_scaled_and_not_clipped():
    deep = Image.fromarray(np.tile(np.arange(256, dtype=np.uint16) * 257, (8, 1)))
    for content in (encoded(deep, "PNG"), encoded(deep, "TIFF")):
        assert np.asarray(load(clean_file(content, False).content))[0].tolist() == list(range(256))
    clear = load(clean_file(encoded(deep, "PNG", transparency=257), False).content)
    assert pixels(clear)[0, :3].tolist() == [[0, 0, 0, 255], [1, 1, 1, 0], [2, 2, 2, 255]]


@pytest.mark.parametrize("kind", ["GIF", "PNG", "WEBP", "AVIF", "TIFF"])
def test_of_an_animation_only_the_frame_that_was_judged_stays(kind):
    content = encoded(CHART, kind, save_all=True, append_images=[ImageOps.invert(CHART)], comment=SECRET, speed=10)
    file = clean_file(content, False)
    assert (file.format, load(file.content).n_frames, SECRET in file.content) == ("png", 1, False)
    assert "first_frame" in file.edits
    assert np.array_equal(pixels(load(file.content)), pixels(load(content)))


def test_a_png_without_its_last_chunk_is_encoded_again():
    file = clean_file(PLAIN["png"][:-12], False)
    assert file.edits == ["converted"]
    assert np.array_equal(pixels(load(file.content)), pixels(CHART))


@pytest.mark.parametrize("name", PLAIN)
def test_stripping_a_damaged_file_never_raises_and_is_final(name):
    chance = random.Random(name)
    for _ in range(60):
        content = bytearray(PLAIN[name][: chance.choice([None, chance.randrange(900)])])
        for _ in range(3 * bool(content)):
            content[chance.randrange(min(len(content), 200))] = chance.choice([0, 0xFF, chance.randrange(256)])
        if (once := stripped(bytes(content))) and once.is_common:
            assert stripped(once.content).content == once.content


def test_real_heic_files_become_what_they_show(public_data):
    for path in sorted((public_data / "media" / "awkward").glob("*.hei?")):
        file = clean_file(path.read_bytes(), True)
        before, after = load(path.read_bytes()), load(file.content)
        assert "converted" in file.edits
        assert not stripped(file.content).had_metadata
        assert np.abs(pixels(after) - pixels(before)).mean() < 2 or before.mode.startswith("I")
