"""Takes all metadata out of a JPEG, PNG or WebP file, and leaves its compressed pixels as they are.

Each format has a list of the parts that stay, so that a kind of metadata which is not known here goes too.
"""

import re
from collections.abc import Iterator
from typing import NamedTuple

_MARKER = re.compile(rb"\xff[^\x00\xff]")
_END_OF_SCAN = re.compile(rb"\xff[^\x00\xd0-\xd7\xff]")
_SCAN, _END, _JFIF, _ICC, _ADOBE = 0xDA, 0xD9, 0xE0, 0xE2, 0xEE
_WITHOUT_LENGTH = frozenset([0x01, *range(0xD0, 0xD9)])
_CODING = frozenset([*range(0xC0, 0xD0), *range(0xDA, 0xE0)])
_FRAMES = frozenset(range(0xC0, 0xD0)) - {0xC4, 0xC8, 0xCC}
_HUFFMAN_FRAMES = (0xC0, 0xC1, 0xC2)

_PNG = b"\x89PNG\r\n\x1a\n"
PNG_COLOUR = (b"gAMA", b"cHRM", b"sRGB", b"cICP")
_PNG_KEPT = frozenset([*PNG_COLOUR, *b"IHDR PLTE IDAT IEND tRNS iCCP sBIT mDCV cLLI bKGD pHYs".split()])
_PNG_ANIMATION = (b"acTL", b"fcTL", b"fdAT")

_WEBP_KEPT = (b"VP8X", b"VP8 ", b"VP8L", b"ALPH", b"ICCP")
_WEBP_ANIMATION = (b"ANIM", b"ANMF")
_WEBP_EXIF_AND_XMP = 0x0C


class Stripped(NamedTuple):
    format: str
    content: bytes
    """Of an animation, not the later frames."""
    had_metadata: bool
    is_common: bool
    """Whether common loaders read this content right."""


def stripped(content: bytes) -> Stripped | None:
    """None for another format, or for a file whose parts cannot be told apart."""
    try:
        if content.startswith(b"\xff\xd8"):
            return _jpeg(content)
        if content.startswith(_PNG):
            return _png(content)
        if content.startswith(b"RIFF") and content[8:12] == b"WEBP":
            return _webp(content)
    except (ValueError, IndexError):
        return None
    return None


def png_chunks(content: bytes) -> Iterator[tuple[bytes, memoryview]]:
    """Each one's type, and all of it, with its length and checksum."""
    start, kind = len(_PNG), b""
    while kind != b"IEND":
        kind, stop = content[start + 4 : start + 8], start + 12 + int.from_bytes(content[start : start + 4])
        if stop > len(content):
            raise ValueError("the file ends inside a chunk")
        yield kind, memoryview(content)[start:stop]
        start = stop


def _jpeg(content: bytes) -> Stripped:
    """It ends with the first picture, so further ones go, as does a phone's video."""
    parts, is_common = [content[:2]], False
    for marker, segment in _jpeg_segments(content):
        name = segment[4:16]
        if marker in _FRAMES:
            is_common = marker in _HUFFMAN_FRAMES and segment[4] == 8 and segment[9] in (1, 3)
        if marker == _JFIF and name.startswith(b"JFIF\0") and len(name) == 12:
            parts.append(b"\xff\xe0\0\x10" + name + b"\0\0")  # A thumbnail may follow.
        elif marker == _ADOBE and name.startswith(b"Adobe") and len(name) == 12:
            parts.append(b"\xff\xee\0\x0e" + name)
        elif marker in _CODING or marker == _END or (marker == _ICC and name == b"ICC_PROFILE\0"):
            parts.append(segment)
    clean = b"".join(parts)
    return Stripped("jpeg", clean, clean != content, is_common)


def _jpeg_segments(content: bytes) -> Iterator[tuple[int, bytes]]:
    """A scan comes with its data. Like decoders, it skips any other bytes between two segments."""
    stop, marker = 2, 0
    while marker != _END:
        if not (found := _MARKER.search(content, stop)):
            raise ValueError("the picture has no end")
        start, stop, marker = *found.span(), found[0][1]
        if marker != _END and marker not in _WITHOUT_LENGTH:
            stop += max(2, int.from_bytes(content[stop : stop + 2]))
        if marker == _SCAN and (found := _END_OF_SCAN.search(content, stop)):
            stop = found.start()
        yield marker, content[start:stop]


def _png(content: bytes) -> Stripped:
    parts, animation = [memoryview(_PNG)], 0
    for kind, chunk in png_chunks(content):
        if kind in _PNG_KEPT:
            parts.append(chunk)
        elif kind in _PNG_ANIMATION:  # What is left is the frame that a viewer without animation shows.
            animation += len(chunk)
    clean, depth = b"".join(parts), content[24]
    return Stripped("png", clean, len(clean) + animation < len(content), depth <= 8)


def _webp(content: bytes) -> Stripped:
    parts, animation = [b"WEBP"], 0
    start, end = 12, min(len(content), 8 + int.from_bytes(content[4:8], "little"))
    while start + 8 <= end:
        kind, size = content[start : start + 4], int.from_bytes(content[start + 4 : start + 8], "little")
        if start + 8 + size > end:
            raise ValueError("the file ends inside a chunk")
        chunk = content[start : start + 8 + size] + bytes(size % 2)
        if kind == b"VP8X":
            parts.append(chunk[:8] + bytes([chunk[8] & ~_WEBP_EXIF_AND_XMP]) + chunk[9:])
        elif kind in _WEBP_KEPT:
            parts.append(chunk)
        elif kind in _WEBP_ANIMATION:
            animation += len(chunk)
        start += len(chunk)
    clean = b"".join([b"RIFF", sum(map(len, parts)).to_bytes(4, "little"), *parts])
    return Stripped("webp", clean, len(clean) + animation < len(content), not animation)
