"""Bytes become text by the charset that they declare, with labels read as browsers read them."""

import codecs
import re
from collections.abc import Iterator

import webencodings

from techpulse_curation.sources.compression import ByteBlock
from techpulse_curation.text.raw.records import UNREADABLE, Dropped

_BOMS = {
    codecs.BOM_UTF32_LE: "utf-32",
    codecs.BOM_UTF32_BE: "utf-32",
    codecs.BOM_UTF16_LE: "utf-16",
    codecs.BOM_UTF16_BE: "utf-16",
    codecs.BOM_UTF8: "utf-8",
}
_CHARSET = re.compile(r"""charset\s*=\s*["']?\s*([\w:.-]+)""", re.IGNORECASE)
_DECLARATION = re.compile(
    rb"""<!--.*?(?:-->|\Z)|<(?:meta[\s/][^<>]{0,300}?charset|\?xml[^<>]{0,100}?encoding)\s*=[\s"']*([\w:.-]+)""",
    re.IGNORECASE | re.DOTALL,
)
_DECLARATION_BYTES = 2**16
_REPLACEMENT = "\ufffd"


def _mark_invalid(error: UnicodeError) -> tuple[str, int]:
    assert isinstance(error, UnicodeDecodeError)
    return "\udcff", error.end


codecs.register_error("techpulse-mark-invalid", _mark_invalid)


def decode_page(body: bytes, content_type: str, default: str, *, is_html: bool) -> tuple[str, dict[str, int]]:
    """The text, and the edits made. As in a browser, a few bad bytes do not cost the page."""
    declared = _CHARSET.search(content_type)
    encoding = (declared and _lookup(declared[1])) or (is_html and _declared_in_page(body)) or default
    text, used = webencodings.decode(body, encoding)
    if _REPLACEMENT not in text:
        return text, {}
    original, _ = webencodings.decode(body, used, errors="ignore")
    return text, {"undecodable_bytes": len(text) - len(original)}


def _lookup(label: str) -> webencodings.Encoding | None:
    spellings = (label, label.replace("-", ""), label.replace("_", "-"))
    encoding = next(filter(None, map(webencodings.lookup, spellings)), None)
    return None if encoding and encoding.name == "replacement" else encoding


def _declared_in_page(body: bytes) -> webencodings.Encoding | None:
    for found in _DECLARATION.finditer(body, 0, _DECLARATION_BYTES):
        if found[1] and (encoding := _lookup(found[1].decode())):
            # A declaration that could be read as ASCII is not in UTF-16.
            return webencodings.UTF8 if encoding.name.startswith("utf-16") else encoding
    return None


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
