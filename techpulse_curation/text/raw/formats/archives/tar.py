"""Tar archives, in one pass.

`tarfile` decodes each header. Its own loop takes a damaged one for the archive's end, and holds a name of any size.
"""

import re
import tarfile
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from itertools import count
from tarfile import BLOCKSIZE, TarInfo

from techpulse_curation.sources.compression import BLOCK_BYTES, ByteBlock
from techpulse_curation.text.raw.formats.base import Format
from techpulse_curation.text.raw.members import Member, is_clutter_member, link, member_name, member_position
from techpulse_curation.text.raw.pieces import RecordRange
from techpulse_curation.text.raw.records import UNREADABLE, UNSUPPORTED, WHOLE_FILE, Dropped, Record

_MAX_EXTENSION_BYTES = 2**20
_MAGIC, _MAGIC_OFFSET = b"ustar", 257
_ZEROS = re.compile(rb"\0*+")
_PAX_FIELD = re.compile(rb"(\d{1,7}) ([^=\n]{1,255})=")
_PAX = (tarfile.XHDTYPE, tarfile.SOLARIS_XHDTYPE)
_EXTENSIONS = (*_PAX, tarfile.XGLTYPE, tarfile.GNUTYPE_LONGNAME, tarfile.GNUTYPE_LONGLINK)
_CUT = "the archive is cut short"


class Tar(Format):
    _left = _padding = 0
    """How much of the current member lies ahead: of its content, and of the zeros that fill its last block."""

    @classmethod
    def recognises(cls, head: bytes, text: str) -> bool:
        return _header(head[:BLOCKSIZE]) is not None

    def records(self) -> Iterator[Record | Member]:
        for number, entry in self._entries():
            if isinstance(entry, Dropped):
                yield entry.record().at(f"member {number}")
            elif not (entry.isdir() or is_clutter_member(name := member_name(entry.name))):
                position = member_position(number, name)
                if refusal := _refusal(entry):
                    yield refusal.record().at(f"{position}, {WHOLE_FILE}")
                else:
                    yield Member(position, name, entry.size, self._content())

    def spans(self, size: int) -> list[RecordRange]:
        spans = [RecordRange()]
        if not self.cursor.plain:
            return spans
        for number, entry in self._entries():
            if isinstance(entry, TarInfo) and entry.offset - spans[-1].file_offset >= size:
                index = number - 1
                spans[-1:] = replace(spans[-1], stop=index), RecordRange(index, None, entry.offset, entry.offset)
        return spans

    def _entries(self) -> Iterator[tuple[int, TarInfo | Dropped]]:
        """With the cursor at each one's content."""
        cursor, span = self.cursor, self.piece.span
        cut = False
        for index in count(span.first):
            if index == span.stop:
                return
            try:
                self._skip_content()
                if not cursor.peek(1) and not cut:
                    cursor.raise_damage()
                    raise Dropped(UNREADABLE, _CUT)  # A whole archive ends in zeros.
                while zeros := cursor.take_run(_ZEROS):
                    cursor.excuse(len(zeros))
                if cursor.at_end():
                    return
                yield index + 1, self._take_entry()
            except Dropped as dropped:
                cut = not cursor.peek(1)
                yield index + 1, dropped

    def _take_entry(self) -> TarInfo:
        cursor, offset = self.cursor, self.cursor.offset
        fields: dict[str, str] = {}
        while (entry := self._take_header()).type in _EXTENSIONS:
            if entry.size > _MAX_EXTENSION_BYTES:
                self._left = entry.size
                raise Dropped(UNREADABLE, f"an extended header is over {_MAX_EXTENSION_BYTES:,} bytes")
            extension = cursor.take(entry.size + -entry.size % BLOCKSIZE)[: entry.size]
            if entry.type == tarfile.GNUTYPE_LONGNAME:
                fields["path"] = _decoded(extension.partition(b"\0")[0])
            elif entry.type in _PAX:
                fields |= _pax_fields(extension)
        entry.offset, entry.name = offset, fields.get("GNU.sparse.name") or fields.get("path") or entry.name
        if re.fullmatch("[0-9]{1,18}", fields.get("size", "")):
            entry.size = int(fields["size"])
        if "sparse" in fields:
            entry.type = tarfile.GNUTYPE_SPARSE
        self._left = entry.size if entry.isreg() or entry.type not in tarfile.SUPPORTED_TYPES else 0
        self._padding = -self._left % BLOCKSIZE
        return entry

    def _take_header(self) -> TarInfo:
        cursor = self.cursor
        if len(block := cursor.peek(BLOCKSIZE)) < BLOCKSIZE:
            cursor.take(BLOCKSIZE)
            raise Dropped(UNREADABLE, _CUT)
        if not (entry := _header(block)):
            while (ahead := cursor.peek(8 * BLOCKSIZE)) and not _header(ahead[:BLOCKSIZE]):
                found = ahead.find(_MAGIC, _MAGIC_OFFSET + 1)
                cursor.take(found - _MAGIC_OFFSET if found > 0 else min(len(ahead), 7 * BLOCKSIZE))
            raise Dropped(UNREADABLE, "no valid tar header")
        cursor.take(BLOCKSIZE)
        continued = entry.type == tarfile.GNUTYPE_SPARSE and block[482]
        while continued:  # The map of a sparse file's holes goes on in further blocks.
            continued = any(cursor.take(BLOCKSIZE)[504:505])
        return entry

    def _content(self) -> Iterator[ByteBlock]:
        while self._left and (content := self._take_content()):
            yield ByteBlock(content, None, len(content))
        if self._left:
            yield ByteBlock(b"", None, 0, _CUT)

    def _take_content(self) -> bytes:
        content = self.cursor.peek(min(self._left, BLOCK_BYTES))
        self.cursor.advance(len(content))
        self._left -= len(content)
        return content

    def _skip_content(self) -> None:
        self._left, self._padding = self._left + self._padding, 0
        while self._left and (content := self._take_content()):
            self.cursor.excuse(len(content))
        if self._left:
            self._left = 0
            self.cursor.raise_damage()


def _header(block: bytes) -> TarInfo | None:
    with suppress(tarfile.HeaderError):
        entry = TarInfo.frombuf(block, "utf-8", "backslashreplace")
        return entry if entry.size >= 0 else None
    return None


def _pax_fields(extension: bytes) -> dict[str, str]:
    """The few that matter here."""
    fields, at = {}, 0
    while (found := _PAX_FIELD.match(extension, at)) and (end := at + int(found[1])) > found.end():
        key, at = _decoded(found[2]), end
        if key in ("path", "size", "GNU.sparse.name"):
            fields[key] = _decoded(extension[found.end() : end - 1])
        if key.startswith("GNU.sparse."):
            fields["sparse"] = key
    return fields


def _decoded(name: bytes) -> str:
    return name.decode(errors="backslashreplace")


def _refusal(entry: TarInfo) -> Dropped | None:
    if entry.issym() or entry.islnk():
        return link()
    if entry.type == tarfile.GNUTYPE_SPARSE:
        return Dropped(UNSUPPORTED, "the member is a sparse file, whose holes are not filled in")
    return None if entry.isreg() else Dropped(UNSUPPORTED, "the member is no regular file")
