"""Bytes become text: a page's as in a browser, and a file's by its byte order mark or the recipe."""

import codecs
from collections.abc import Iterator

import webencodings
from w3lib.encoding import html_to_unicode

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


def _mark_invalid(error: UnicodeError) -> tuple[str, int]:
    assert isinstance(error, UnicodeDecodeError)
    return "\udcff", error.end


codecs.register_error("techpulse-mark-invalid", _mark_invalid)


def decode_page(body: bytes, content_type: str, default: str) -> tuple[str, dict[str, int]]:
    """The text, and the edits made. A few bad bytes do not cost the page."""
    # Without a default, w3lib would guess, and takes UTF-8 with one bad byte for another charset.
    _, text = html_to_unicode(content_type, body, default)
    return text, {"undecodable_bytes": max(text.count(_REPLACEMENT) - body.count(_REPLACEMENT.encode()), 0)}


def file_codec(head: bytes, default: str) -> str:
    """Python's name for the encoding of a file that begins so."""
    marked = (codec for bom, codec in _BOMS.items() if head.startswith(bom))
    return next(marked, webencodings.lookup(default).codec_info.name)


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
