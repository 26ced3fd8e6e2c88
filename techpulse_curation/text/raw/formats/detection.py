"""Tells a file's format: by its content where that is certain, and otherwise by its name."""

import re
from collections.abc import Iterator
from dataclasses import replace
from functools import partial

from techpulse_curation.sources.compression import ByteBlock
from techpulse_curation.sources.dataset_folders import LFS_POINTER
from techpulse_curation.sources.files import TEXT_SUFFIXES
from techpulse_curation.text.raw.charsets import as_utf8, file_codec
from techpulse_curation.text.raw.columns import Columns
from techpulse_curation.text.raw.cursor import Cursor
from techpulse_curation.text.raw.formats.arc import Arc
from techpulse_curation.text.raw.formats.archives.tar import Tar
from techpulse_curation.text.raw.formats.archives.zip import Zip
from techpulse_curation.text.raw.formats.arrow.reader import Arrow
from techpulse_curation.text.raw.formats.base import Format, Unsupported
from techpulse_curation.text.raw.formats.delimited import Delimited
from techpulse_curation.text.raw.formats.documents import HtmlFile, TextFile, TextLines
from techpulse_curation.text.raw.formats.feeds.json_feed import JsonFeed
from techpulse_curation.text.raw.formats.feeds.reader import Feed
from techpulse_curation.text.raw.formats.json_array import JsonArray
from techpulse_curation.text.raw.formats.json_rows import JsonItems, JsonLines
from techpulse_curation.text.raw.formats.media import IMAGE, NOT_TEXT, kind_by_signature, looks_binary, looks_like_page
from techpulse_curation.text.raw.formats.parquet import Parquet
from techpulse_curation.text.raw.formats.pdf.reader import Pdf
from techpulse_curation.text.raw.formats.stack_exchange import StackExchange
from techpulse_curation.text.raw.formats.warc import Warc
from techpulse_curation.text.raw.formats.wikipedia import Wikipedia
from techpulse_curation.text.raw.formats.workbook.reader import Workbook
from techpulse_curation.text.raw.pieces import Piece

_HEAD_BYTES = 2**16
_BY_SUFFIX: dict[str, type[Format]] = {
    **dict.fromkeys(("jsonl", "ndjson", "jsonlines", "json"), JsonLines),
    **dict.fromkeys(("csv", "tsv", "tab"), Delimited),
    **dict.fromkeys(("html", "htm", "xhtml"), HtmlFile),
    **dict.fromkeys(("md", "markdown", "mdx", "rst"), TextFile),
    **dict.fromkeys(TEXT_SUFFIXES, TextLines),
    **dict.fromkeys(("warc", "wet"), Warc),
    **dict.fromkeys(("arrow", "arrows", "feather"), Arrow),
    "parquet": Parquet,
}
_BINARY: tuple[type[Format], ...] = (Tar, Zip, Workbook, Pdf, Arrow)
_DUMPS: tuple[type[Format], ...] = (*_BINARY, Warc, Parquet, Wikipedia)
_SIGNED: tuple[type[Format], ...] = (*_DUMPS, Arc, Feed, StackExchange)
# Only these win over the suffix of a page or a text, which may be about another format and begin with an example.
_STRONGER_THAN: dict[type[Format] | None, tuple[type[Format], ...]] = {
    TextFile: _BINARY,
    HtmlFile: _BINARY,
    TextLines: _DUMPS,
}
_FEED_ITEM = re.compile(r'"content_(html|text)"\s*:')
_JSON = re.compile(r'\s*(\[\s*)?\{\s*"')
_OBJECT_ON_A_LINE = re.compile(r"^\{.*\}[ \t\r]*$", re.MULTILINE)
_LONE_BRACKET = re.compile(r"\s*\[[ \t\r]*\n")
_SPREAD_JSON = re.compile(r"\s*(\[|\{[ \t\r]*\n|\{.*[,\[][ \t\r]*\n)")


def open_format(piece: Piece, cursor: Cursor) -> Format:
    if piece.format:
        return piece.format(piece, cursor)
    head = cursor.peek(_HEAD_BYTES)
    codec = file_codec(head, piece.recipe.encoding)
    # Replacing a picture's invalid bytes would take longer than all else that is done with it.
    text = "" if kind_by_signature(head) == IMAGE else head.decode(codec, "replace").removeprefix("\ufeff")
    kind = (piece.detect or _detect)(piece, head, text)
    # Dumps are in Unicode, whatever raw.encoding says for the crawl's other files.
    if kind.is_text and codec != "utf-8" and (codec.startswith("utf") or kind not in (Wikipedia, StackExchange)):
        cursor.convert(partial(as_utf8, codec=codec))
        piece = replace(piece, codec=codec)
    if kind.is_text and kind is not TextFile and "\r" in text and "\n" not in text:
        cursor.convert(_old_mac_line_ends)
    if kind in (JsonLines, JsonItems) and (wrapped := JsonArray.within(piece, cursor)):
        # With sorted keys, a JSON Feed states its version only after all its items.
        return JsonFeed(piece, cursor) if wrapped.path == JsonFeed.path and _FEED_ITEM.search(text) else wrapped
    return kind(piece, cursor)


def is_spread_json(suffix: str, text: str) -> bool:
    one_per_line = suffix != "json" and _OBJECT_ON_A_LINE.search(text) and not _LONE_BRACKET.match(text)
    return bool(_SPREAD_JSON.match(text)) and not one_per_line


def _detect(piece: Piece, head: bytes, text: str) -> type[Format]:
    suffix = piece.source.suffix
    kind = _BY_SUFFIX.get(suffix)
    if head.startswith(LFS_POINTER) and len(head) < 1024:
        raise Unsupported("is a Git LFS pointer, and not the file itself; run `git lfs pull` in the clone")
    if signed := next((each for each in _STRONGER_THAN.get(kind, _SIGNED) if each.recognises(head, text)), None):
        return signed
    if media := kind_by_signature(head):
        advice = "unpack an archive that is not zip or tar" if media == NOT_TEXT else "convert it to text"
        raise Unsupported(f"is not in a format that can be read; {advice}", media)
    if suffix == "pdf" and not looks_like_page(head):
        return Pdf
    if not head and kind is not TextLines:
        return TextFile if kind in (TextFile, HtmlFile) else TextLines
    if kind is JsonLines or (kind is None and _JSON.match(text)):
        return JsonItems if is_spread_json(suffix, text) else JsonLines
    if kind in (TextLines, TextFile) and looks_binary(text.encode()):
        raise Unsupported("is not text; if it is UTF-16 without a byte order mark, set raw.encoding", NOT_TEXT)
    if kind is TextLines:
        return _text_format(piece, text)
    if kind is None and (piece.source.url or looks_like_page(head)):
        return HtmlFile
    if kind is None:
        raise Unsupported(
            "is in no known format; name it .jsonl, .json, .csv, .tsv, .html, .md, .rst or .txt if it is one"
        )
    return kind


def _text_format(piece: Piece, text: str) -> type[Format]:
    if piece.recipe.text_files != "auto":
        return TextLines if piece.recipe.text_files == "lines" else TextFile
    first_line = text.lstrip().partition("\n")[0]
    if first_line.startswith('{"') and _OBJECT_ON_A_LINE.match(first_line):
        return JsonLines
    if not piece.source.named:
        return TextFile
    # Excel's "Unicode Text" is a table with this suffix.
    is_table = "\t" in first_line and Columns(piece.recipe).roles(tuple(first_line.split("\t"))).payloads
    return Delimited if is_table else TextLines


def _old_mac_line_ends(blocks: Iterator[ByteBlock]) -> Iterator[ByteBlock]:
    return (block._replace(content=block.content.replace(b"\r", b"\n")) for block in blocks)
