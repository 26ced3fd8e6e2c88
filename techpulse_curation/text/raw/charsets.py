"""Bytes become text: a page's by what it declares or by detection, and a file's by its mark or the recipe."""

import codecs
from array import array
from collections.abc import Iterator

import pyarrow as pa
import webencodings
from resiliparse.parse.encoding import detect_encoding
from w3lib.encoding import (
    html_body_declared_encoding,
    http_content_type_encoding,
    read_bom,
    resolve_encoding,
    to_unicode,
)

from techpulse_curation.sources.compression import ByteBlock
from techpulse_curation.text.raw.records import UNREADABLE, Dropped

_BOMS = {
    codecs.BOM_UTF32_LE: "utf-32",
    codecs.BOM_UTF32_BE: "utf-32",
    codecs.BOM_UTF16_LE: "utf-16",
    codecs.BOM_UTF16_BE: "utf-16",
    codecs.BOM_UTF8: "utf-8",
}
_REPLACEMENT = "\ufffd"
_DETECTED_BYTES = 2**20


def _mark_invalid(error: UnicodeError) -> tuple[str, int]:
    assert isinstance(error, UnicodeDecodeError)
    return "\udcff", error.end


codecs.register_error("techpulse-mark-invalid", _mark_invalid)


def decode_page(body: bytes, content_type: str, stated: str | None) -> tuple[bytes, dict[str, int]]:
    """The page in valid UTF-8, and the edits made. A few bad bytes do not cost the page."""
    codec, mark = read_bom(body)
    body = body.removeprefix(mark or b"")
    codec = codec or http_content_type_encoding(content_type) or html_body_declared_encoding(body) or stated
    if codec in (None, "utf-8") and _is_utf8(body):
        return body, {}
    # Unlike the detector of w3lib, this one can see past a bad byte in UTF-8. Its own mapping of names loses Korean.
    codec = codec or resolve_encoding(detect_encoding(body, _DETECTED_BYTES, html5_compatible=False) or "")
    text = to_unicode(body, codec or "utf-8")
    return text.encode(), {"undecodable_bytes": max(text.count(_REPLACEMENT) - body.count(_REPLACEMENT.encode()), 0)}


def _is_utf8(content: bytes) -> bool:
    """Arrow checks it in place, several times as fast as Python decodes it."""
    offsets = pa.py_buffer(array("q", [0, len(content)]))
    try:
        pa.LargeStringArray.from_buffers(1, offsets, pa.py_buffer(content)).validate(full=True)
    except pa.ArrowInvalid:
        return False
    return True


def file_codec(head: bytes, stated: str | None) -> str:
    """Python's name for the encoding of a file that begins so."""
    marked = (codec for bom, codec in _BOMS.items() if head.startswith(bom))
    return next(marked, webencodings.lookup(stated or "utf-8").codec_info.name)


def as_utf8(blocks: Iterator[ByteBlock], codec: str) -> Iterator[ByteBlock]:
    """Bytes that are invalid stay invalid, so that they cost only their own record."""
    decoder = codecs.getincrementaldecoder(codec)("techpulse-mark-invalid")
    for block in blocks:
        yield block._replace(content=decoder.decode(block.content).encode(errors="surrogateescape"))
    yield ByteBlock(decoder.decode(b"", final=True).encode(errors="surrogateescape"), None, 0)


def utf8_text(content: bytes, errors: str = "strict") -> str:
    try:
        return content.decode("utf-8-sig", errors)
    except UnicodeDecodeError as error:
        raise Dropped(UNREADABLE, invalid_byte(error.start)) from error


def invalid_byte(offset: int) -> str:
    return f"invalid byte at offset {offset}; set raw.encoding if the file has another, such as windows-1252"
