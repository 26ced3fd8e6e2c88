"""A file's bytes become the picture that a person would see. Call it in a child process: see `pictures.py`."""

import io
import re
import warnings
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass

import numpy as np
import pi_heif
from PIL import AvifImagePlugin, ExifTags, Image, UnidentifiedImageError

from techpulse_curation.engine.isolation import UNREADABLE, StepFailure

# Naming them keeps out the readers that would start another program, such as Ghostscript.
_FORMATS = ("JPEG", "PNG", "WEBP", "GIF", "AVIF", "HEIF", "BMP", "TIFF", "ICO")
_SVG = re.compile(rb"<svg[\s>]", re.IGNORECASE)
_SIGNATURES = re.compile(rb"\xff\xd8|\x89PNG|GIF8|RIFF....WEBP|....ftyp(avi|hei|hev|mif|msf)", re.DOTALL)
_TURNS = {
    2: Image.Transpose.FLIP_LEFT_RIGHT,
    3: Image.Transpose.ROTATE_180,
    4: Image.Transpose.FLIP_TOP_BOTTOM,
    5: Image.Transpose.TRANSPOSE,
    6: Image.Transpose.ROTATE_270,
    7: Image.Transpose.TRANSVERSE,
    8: Image.Transpose.ROTATE_90,
}
_WHITE, _DARK = (255, 255, 255), (32, 32, 32)

Image.MAX_IMAGE_PIXELS = None  # `opened` has a limit of its own, which the recipe sets.
# Every core has a worker already.
AvifImagePlugin.DEFAULT_MAX_THREADS = pi_heif.options.DECODE_THREADS = 1
pi_heif.register_heif_opener(thumbnails=False, depth_images=False, aux_images=False)
warnings.filterwarnings("ignore", module=r"PIL\.")  # They are about damaged metadata, and may quote it.


@dataclass(frozen=True)
class Decoded:
    image: Image.Image
    """Upright, opaque, and in 8-bit RGB or the mode that was asked for."""
    width: int
    height: int
    """Both of the whole picture, upright."""
    format: str
    frames: int


def decode(content: bytes, side: int | None = None, max_pixels: int | None = None, mode: str = "RGB") -> Decoded:
    """With a `side`, the picture is reduced by a whole factor that leaves at least as many pixels as such a square."""
    with opened(content, max_pixels) as file:
        size, turn = file.size, orientation(file)
        frames = _frames(file, content)
        factor = max(1, int((size[0] * size[1]) ** 0.5 / side)) if side else 1
        image = _opaque(_reduced(file, min(factor, *size), mode))
    width, height = size[::-1] if turn > 4 else size
    return Decoded(
        upright(image if image.mode == mode else image.convert(mode), turn), width, height, format_of(file), frames
    )


def still(content: bytes, side: int) -> Image.Image:
    """It fits into a square of this side."""
    image = decode(content, side).image
    image.thumbnail((side, side), Image.Resampling.BICUBIC)
    return image


def still_as_jpeg(content: bytes, side: int) -> bytes:
    still(content, side).save(encoded := io.BytesIO(), "JPEG", quality=88, subsampling=0)
    return encoded.getvalue()


@contextmanager
def opened(content: bytes, max_pixels: int | None = None) -> Iterator[Image.Image]:
    """Only the header is read so far. Whatever goes wrong with the file, now or in the block, is a `StepFailure`."""
    try:
        file = Image.open(io.BytesIO(content), formats=_FORMATS)
        if max_pixels and file.width * file.height > max_pixels:
            raise StepFailure("too_many_pixels", f"it has {file.width:,} by {file.height:,} pixels")
        yield file
    except UnidentifiedImageError:
        raise _unidentified(content) from None
    except (OSError, ValueError, SyntaxError, EOFError, RuntimeError) as error:
        is_cut = isinstance(error, EOFError) or re.search("truncated|end of file", str(error), re.IGNORECASE)
        raise _cut_short() if is_cut or _ends_early(content) else _damaged() from None


def format_of(file: Image.Image) -> str:
    """Cameras write MPO, which is a JPEG with further pictures after it."""
    return "jpeg" if file.format == "MPO" else str(file.format).lower()


def orientation(file: Image.Image) -> int:
    """EXIF's number for how the stored pixels must be turned, where 1 is not at all."""
    if file.format == "TIFF":  # Pillow turns these as it loads them.
        return 1
    with suppress(Exception):  # Damaged metadata does not spoil the pixels.
        if (number := Image.Image.getexif(file).get(ExifTags.Base.Orientation)) in _TURNS:
            return int(number)
    return 1


def upright(image: Image.Image, turn: int) -> Image.Image:
    return image.transpose(_TURNS[turn]) if turn in _TURNS else image


def resized_to_area(image: Image.Image, most_pixels: int) -> Image.Image:
    return image.resize(size_within(image.size, most_pixels), Image.Resampling.BILINEAR)


def size_within(size: tuple[int, int], most_pixels: int) -> tuple[int, int]:
    scale = min(1, (most_pixels / (size[0] * size[1])) ** 0.5)
    return max(1, round(size[0] * scale)), max(1, round(size[1] * scale))


def in_eight_bits(image: Image.Image) -> Image.Image:
    """As L, RGB or RGBA. Pillow's own conversion clips deeper greys, which turns most of them white."""
    if image.mode.startswith(("I", "F")):
        values = np.nan_to_num(np.asarray(image))
        top = 65535 if image.mode.startswith("I;16") else max(values.max(), 1)
        return Image.fromarray((values.clip(0) * np.float32(255 / top) + np.float32(0.5)).astype(np.uint8))
    if image.mode == "CMYK" and (profile := image.info.get("icc_profile")):
        from PIL import ImageCms

        with suppress(ImageCms.PyCMSError):
            screen = ImageCms.createProfile("sRGB")
            return ImageCms.profileToProfile(image, io.BytesIO(profile), screen, outputMode="RGB") or image
    wanted = "RGBA" if image.has_transparency_data else "L" if image.mode in ("1", "L") else "RGB"
    return image if image.mode == wanted else image.convert(wanted)


def _reduced(file: Image.Image, factor: int, mode: str) -> Image.Image:
    """It covers exactly the whole picture, so that a copy of another size can be laid over it."""
    width, height = file.size
    size, resampling = (width // factor, height // factor), Image.Resampling.BOX
    box: tuple[float, float, float, float] = (0, 0, width, height)
    if drafted := file.draft(mode, size):  # A JPEG can skip most of its decoding, and its colours too.
        box = drafted[1]
        if box[2] < 2 * size[0]:  # What is left to do is at most to trim a part of a pixel.
            size, resampling = (int(box[2]), int(box[3])), Image.Resampling.BICUBIC
    file.load()
    image = in_eight_bits(file)
    if image.mode == "RGBA" and image.getchannel("A").getextrema()[0] == 255:
        image = image.convert("RGB")
    return image if image.size == size and box[2:] == size else image.resize(size, resampling, box)


def _opaque(image: Image.Image) -> Image.Image:
    """On white, as most pages show it, unless it was drawn in white for a dark page."""
    if image.mode != "RGBA":
        return image
    alpha = image.getchannel("A")
    levels = image.convert("L").histogram(alpha.point(lambda level: 255 * (level >= 128)))
    is_for_dark_page = sum(levels[224:]) > 0.9 * sum(levels) and sum(levels) < 0.5 * image.width * image.height
    page = Image.new("RGB", image.size, _DARK if is_for_dark_page else _WHITE)
    page.paste(image, mask=alpha)
    return page


def _frames(file: Image.Image, content: bytes) -> int:
    """Only the first is decoded, so a cut in a later one must be found in another way."""
    if file.format not in ("GIF", "PNG", "WEBP", "AVIF"):
        return 1
    frames = int(getattr(file, "n_frames", 1))
    if frames > 1 and _ends_early(content):
        raise _cut_short()
    return frames


def _ends_early(content: bytes) -> bool:
    if content.startswith(b"GIF8"):
        return b"\0;" not in content[-16:]
    if content.startswith(b"\x89PNG"):
        return b"IEND" not in content
    if content.startswith(b"RIFF"):
        return len(content) < int.from_bytes(content[4:8], "little") + 8
    if content[4:8] == b"ftyp":
        end = 0
        while end + 8 <= len(content) and (size := int.from_bytes(content[end : end + 4])) >= 8:
            end += size
        return end > len(content)
    return content.startswith(b"\xff\xd8") and b"\xff\xd9" not in content


def _unidentified(content: bytes) -> StepFailure:
    if _SIGNATURES.match(content):
        return _cut_short() if _ends_early(content) else _damaged()
    if _SVG.search(content, 0, 4096) and b"<html" not in content[:4096].lower():
        return StepFailure("vector_image", "it is an SVG drawing")
    return StepFailure("unknown_format", "it is no JPEG, PNG, WebP, GIF, AVIF, HEIC, BMP, TIFF or ICO file")


def _cut_short() -> StepFailure:
    return StepFailure("truncated", "the file ends before the picture does")


def _damaged() -> StepFailure:
    return StepFailure(UNREADABLE, "the file is damaged")
