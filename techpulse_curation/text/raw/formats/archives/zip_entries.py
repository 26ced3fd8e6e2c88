"""What a zip file holds, and each entry's content.

`zipfile` reads the directory. It does not unpack the entries, because it puts no bound on bzip2 and LZMA, and does not
say how many bytes went into a block.
"""

import bz2
import io
import lzma
import re
import struct
import zlib
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import partial
from typing import Any, BinaryIO
from zipfile import ZIP_BZIP2, ZIP_DEFLATED, ZIP_LZMA, ZIP_STORED, BadZipFile, ZipFile, ZipInfo

from isal import igzip_lib

from techpulse_curation.sources.compression import BLOCK_BYTES, ERRORS, ZSTD, ByteBlock

LOCAL_SIGNATURE = b"PK\x03\x04"
_LOCAL_HEADER = struct.Struct("<4s2xHH4xIIIHH")
_DESCRIPTOR = re.compile(rb"PK\x07\x08(?=(.{8}))", re.DOTALL)
_ZIP64_SIZES = re.compile(rb"\x01\0\x10\0(.{16})", re.DOTALL)
_HAS_DESCRIPTOR, _IS_UTF8 = 0x8, 0x800
_READ_BYTES = 2**16
# Small, so that a block's `packed` is near the truth even where a few bytes make a whole block.
_FEED_BYTES = 2**10
DECOMPRESSORS: dict[int, Callable[[], Any] | None] = {
    ZIP_STORED: None,
    ZIP_DEFLATED: partial(igzip_lib.IgzipDecompressor, igzip_lib.DECOMP_DEFLATE),
    ZIP_BZIP2: bz2.BZ2Decompressor,
    ZIP_LZMA: partial(lzma.LZMADecompressor, lzma.FORMAT_ALONE),
    93: ZSTD.decompressor,
}


def listed_entries(stream: BinaryIO) -> list[ZipInfo] | None:
    """In the order in which they lie in the file. None if the directory, which is at its end, is lost."""
    try:
        entries = sorted(ZipFile(stream).infolist(), key=lambda entry: entry.header_offset)
    except (BadZipFile, NotImplementedError, OSError, OverflowError, ValueError, struct.error):
        return None
    # Or else it is the directory of an archive that is stored in this one.
    return None if entries and entries[0].header_offset else entries


def salvaged_entries(stream: BinaryIO) -> Iterator[ZipInfo]:
    """Those that can be found from the file's start, without the directory."""
    offset = 0
    while entry := _local_entry(stream, offset):
        if entry.flag_bits & _HAS_DESCRIPTOR:
            _find_descriptor(stream, entry)
            offset = stream.tell()
            offset += 4 if stream.read(8)[4:] == LOCAL_SIGNATURE else 12  # Zip64's sizes are twice as long.
        else:
            offset = stream.tell() + entry.compress_size
        yield entry


def entry_name(entry: ZipInfo) -> str:
    """macOS writes UTF-8 without saying so."""
    with suppress(UnicodeError):
        return entry.filename if entry.flag_bits & _IS_UTF8 else entry.filename.encode("cp437").decode()
    return entry.filename


def entry_blocks(stream: BinaryIO, entry: ZipInfo, end: int | None) -> Iterator[ByteBlock]:
    """Holds back a block's worth, so that a small entry passes its checksum first. The next entry begins at `end`."""
    if not _local_entry(stream, entry.header_offset):
        yield ByteBlock(b"", None, 0, "the member's header is damaged")
        return
    if end is not None and stream.tell() + entry.compress_size > end:
        yield ByteBlock(b"", None, 0, "the member overlaps another")
        return
    held, packed, checksum = bytearray(), 0, 0
    try:
        for content, fed in _unpacked(stream, entry):
            if content and len(held) >= BLOCK_BYTES:
                yield ByteBlock(held, None, packed)
                held, packed = bytearray(), 0
            held += content
            packed, checksum = packed + fed, zlib.crc32(content, checksum)
    except EOFError:
        yield ByteBlock(held, None, packed, "the member is cut short")
    except ERRORS:
        yield ByteBlock(b"", None, packed, "the member is damaged")
    else:
        sound = checksum == entry.CRC
        yield ByteBlock(held, None, packed) if sound else ByteBlock(b"", None, packed, "the member fails its checksum")


def _unpacked(stream: BinaryIO, entry: ZipInfo) -> Iterator[tuple[bytes, int]]:
    """Content, and how many of the file's bytes were read for it."""
    left = entry.compress_size
    decompressor = make() if (make := DECOMPRESSORS[entry.compress_type]) else None
    if decompressor and entry.compress_type == ZIP_LZMA:  # Its properties, with an unknown size, make a .lzma header.
        decompressor.decompress(stream.read(9)[4:] + b"\xff" * 8)
        left = max(0, left - 9)
    while not (decompressor and decompressor.eof):
        if decompressor and not decompressor.needs_input:
            yield decompressor.decompress(b"", BLOCK_BYTES), 0
            continue
        if not left:
            return
        if not (feed := stream.read(min(left, _FEED_BYTES if decompressor else _READ_BYTES))):
            raise EOFError
        left -= len(feed)
        yield decompressor.decompress(feed, BLOCK_BYTES) if decompressor else feed, len(feed)


def _local_entry(stream: BinaryIO, offset: int) -> ZipInfo | None:
    """Leaves the stream at the entry's content."""
    stream.seek(min(offset, 2**40))
    if len(header := stream.read(_LOCAL_HEADER.size)) < _LOCAL_HEADER.size or not header.startswith(LOCAL_SIGNATURE):
        return None
    _, flags, method, checksum, packed, size, name_bytes, extra_bytes = _LOCAL_HEADER.unpack(header)
    entry = ZipInfo(stream.read(name_bytes).decode("utf-8" if flags & _IS_UTF8 else "cp437", "backslashreplace"))
    extra = stream.read(extra_bytes)
    if packed == 2**32 - 1 and (sizes := _ZIP64_SIZES.search(extra)):
        size, packed = struct.unpack("<QQ", sizes[1])
    entry.header_offset, entry.flag_bits, entry.compress_type = offset, flags, method
    entry.CRC, entry.compress_size, entry.file_size = checksum, packed, size
    return entry


def _find_descriptor(stream: BinaryIO, entry: ZipInfo) -> None:
    """A writer that streams puts the checksum and two sizes after the content. Leaves the stream between those."""
    start, window = stream.tell(), b""
    while feed := stream.read(_READ_BYTES):
        window = window[-11:] + feed
        for found in _DESCRIPTOR.finditer(window):
            entry.CRC, packed = struct.unpack("<II", found[1])
            entry.compress_size = stream.tell() - len(window) + found.start() - start
            if packed == entry.compress_size % 2**32:
                stream.seek(found.end(1) - len(window), io.SEEK_CUR)
                return
    entry.compress_size = stream.tell() - start + 1  # It goes on past the file's end.
