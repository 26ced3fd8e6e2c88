"""A crawled file becomes the one that is exported. Call it in a child process: see `pictures.py`."""

import io
from contextlib import suppress
from typing import Any, NamedTuple

import numpy as np
from PIL import Image, JpegImagePlugin, PngImagePlugin

from techpulse_curation.engine.isolation import allow_more_time
from techpulse_curation.images.decoding import format_of, in_eight_bits, opened, orientation, upright
from techpulse_curation.images.exported.stripping import PNG_COLOUR, png_chunks, stripped

_FULL_COLOUR, _HALF_AS_WIDE = 0, 1
_HIGH_QUALITY = {"quality": 95, "subsampling": _FULL_COLOUR}
_LARGEST_JPEG = 65_500
_PNG_MODES = ("1", "L", "LA", "P", "RGB", "RGBA")
_METADATA = ("exif", "xmp", "comment")
_PIXELS_A_SECOND = 1e6


class CleanFile(NamedTuple):
    format: str
    content: bytes
    edits: list[str]


def clean_file(content: bytes, is_photo: bool) -> CleanFile:
    bare = stripped(content)
    if bare and bare.is_common and bare.content == content:  # Without metadata, nothing can ask for a turn.
        return CleanFile(bare.format, content, [])
    with opened(content) as file:
        turn = orientation(file)
        edits = {
            "stripped_metadata": bare.had_metadata if bare else _has_metadata(file),
            "first_frame": file.format not in ("MPO", "ICO") and getattr(file, "is_animated", False),
            "turned_upright": turn != 1,
            "converted": not (bare and bare.is_common),
        }
        made = [name for name, is_made in edits.items() if is_made]
        if bare and bare.is_common and turn == 1:
            return CleanFile(bare.format, bare.content, made)
        allow_more_time(file.width * file.height / _PIXELS_A_SECOND)
        return CleanFile(*_encoded(file, content, turn, is_photo), made)


def _has_metadata(file: Image.Image) -> bool:
    return file.format == "TIFF" or any(file.info.get(name) for name in _METADATA)


def _encoded(file: Image.Image, content: bytes, turn: int, is_photo: bool) -> tuple[str, bytes]:
    file.load()
    source = format_of(file)
    is_lossless_for_the_web = source in ("png", "gif", "ico")
    is_plain_jpeg = source == "jpeg" and file.mode != "CMYK"
    image = upright(_pixels(file), turn)
    as_jpeg = is_plain_jpeg or (is_photo and not is_lossless_for_the_web and image.mode in ("L", "RGB"))
    kept = {"icc_profile": _profile(file, image), "transparency": image.info.get("transparency")}
    image.info = {name: value for name, value in kept.items() if value is not None}  # Pillow writes what it finds here.
    output = io.BytesIO()
    if as_jpeg and max(image.size) <= _LARGEST_JPEG and not image.has_transparency_data:
        options = _own_tables(file, turn) if is_plain_jpeg else _HIGH_QUALITY
        image.save(output, "JPEG", icc_profile=kept["icc_profile"], **options)
        return "jpeg", output.getvalue()
    image.save(output, "PNG", pnginfo=_colour_chunks(content) if source == "png" else None)
    return "png", output.getvalue()


def _pixels(file: Image.Image) -> Image.Image:
    """In a mode that PNG has, with 8 bits at most."""
    image = file if file.mode in _PNG_MODES else in_eight_bits(file)
    if file.mode.startswith("I") and (clear := file.info.get("transparency")) is not None:
        image.putalpha(Image.fromarray(np.asarray(file) != clear))
    if image.mode == "RGBA" and image.getchannel("A").getextrema()[0] == 255:
        return image.convert("RGB")
    return image


def _profile(file: Image.Image, image: Image.Image) -> bytes | None:
    """Only if it describes the pixels as they now are, which that of a CMYK file does not."""
    profile = file.info.get("icc_profile")
    space = b"GRAY" if image.mode in ("1", "L", "LA") else b"RGB "
    return profile if isinstance(profile, bytes) and profile[16:20] == space else None


def _own_tables(file: Any, turn: int) -> dict[str, Any]:
    """Quantised as before, the blocks of a turned picture round to what they were."""
    tables = [np.reshape(table, (8, 8)) for _, table in sorted(file.quantization.items())]
    if not tables:  # A lossless JPEG.
        return _HIGH_QUALITY
    sampling, is_sideways = JpegImagePlugin.get_sampling(file), turn > 4
    if sampling < 0 or (is_sideways and sampling == _HALF_AS_WIDE):  # Pillow cannot write colour that is half as high.
        sampling = _FULL_COLOUR
    return {"qtables": [(each.T if is_sideways else each).ravel().tolist() for each in tables], "subsampling": sampling}


def _colour_chunks(content: bytes) -> PngImagePlugin.PngInfo:
    chunks = PngImagePlugin.PngInfo()
    with suppress(ValueError):  # They come before the pixels, which are whole.
        for kind, chunk in png_chunks(content):
            if kind in PNG_COLOUR:
                chunks.add(kind, bytes(chunk[8:-4]))
    return chunks
