"""Zip files: archives of documents, WACZ, workbooks, and the many other formats that are zip files underneath."""

import re
import stat
from collections.abc import Iterator
from dataclasses import replace
from typing import BinaryIO
from zipfile import ZipInfo

from techpulse_curation.sources.compression import ByteBlock
from techpulse_curation.text.raw.formats.archives.zip_entries import (
    DECOMPRESSORS,
    LOCAL_SIGNATURE,
    entry_blocks,
    entry_name,
    listed_entries,
    salvaged_entries,
)
from techpulse_curation.text.raw.formats.base import Unsupported
from techpulse_curation.text.raw.formats.media import NOT_TEXT
from techpulse_curation.text.raw.formats.workbook.reader import Workbook
from techpulse_curation.text.raw.members import Member, is_clutter_member, link, member_name, member_position
from techpulse_curation.text.raw.pieces import RecordRange
from techpulse_curation.text.raw.records import UNREADABLE, WHOLE_FILE, Dropped, Record

_EMPTY_SIGNATURE = b"PK\x05\x06"
_IS_ENCRYPTED = 0x1
_DIRECTORY_ENTRY_BYTES = 50
_WORKBOOK_PARTS = ("xl/workbook.", "xl/worksheets/", "xl/theme/")
_SPREADSHEET_TYPE = b"application/vnd.oasis.opendocument.spreadsheet"
# Office, EPUB and OpenDocument, Java, Android, and Apple's iWork.
_PACKAGE_PARTS = {
    "[content_types].xml",
    "mimetype",
    "meta-inf/manifest.mf",
    "androidmanifest.xml",
    "index/document.iwa",
}
_PACKAGE_SUFFIXES = ("docx", "pptx", "odt", "odp", "epub", "jar", "war", "apk", "whl", "egg", "xpi", "npz", "pt", "pth")
_WACZ_CAPTURES = re.compile(r"archive/.*\.warc(\.gz)?")
_WACZ_METADATA = re.compile(r"(indexes|pages|logs)/.*|datapackage(-digest)?\.json|webarchive\.yaml")


class Zip(Workbook):
    """Only its directory, at the very end, tells whether it is a workbook."""

    @classmethod
    def recognises(cls, head: bytes, text: str) -> bool:
        return head.startswith((LOCAL_SIGNATURE, _EMPTY_SIGNATURE))

    def records(self) -> Iterator[Record | Member]:
        with self.seekable() as stream:
            if self.cursor.plain:
                self.cursor.expansion.restart()
            listed = listed_entries(stream)
            entries = list(salvaged_entries(stream)) if listed is None else listed
            if self._is_workbook(stream, entries):
                self._count(sum(entry.compress_size for entry in entries), sum(entry.file_size for entry in entries))
                yield from self.rows(stream)
                return
            if self._is_package(entries):
                raise Unsupported("is an office document, a book or a program; convert a document to text", NOT_TEXT)
            if listed is None and not entries:
                raise Unsupported("is a zip file that is damaged or cut short", UNREADABLE)
            yield from self._members(stream, entries)
            if listed is None:
                lost = Dropped(UNREADABLE, "the archive's directory is lost, so further members may be missing")
                yield lost.record().at(f"member {len(entries) + 1}")

    def spans(self, size: int) -> list[RecordRange]:
        spans, last_offset = [RecordRange()], 0
        if not self.cursor.plain:
            return spans
        with self.seekable() as stream:
            entries = listed_entries(stream) or []
            if self._is_workbook(stream, entries) or self._is_package(entries):
                return spans
        # Every part reads the whole directory, which should not cost more than its members.
        size = max(size, _DIRECTORY_ENTRY_BYTES * len(entries))
        for index, entry in enumerate(entries):
            if entry.header_offset - last_offset >= size:
                spans[-1:], last_offset = (replace(spans[-1], stop=index), RecordRange(index)), entry.header_offset
        return spans

    def _members(self, stream: BinaryIO, entries: list[ZipInfo]) -> Iterator[Record | Member]:
        names = [member_name(entry_name(entry)) for entry in entries]
        is_wacz = self.piece.source.suffix == "wacz" or (
            "datapackage.json" in names and any(map(_WACZ_CAPTURES.fullmatch, names))
        )
        for index in range(len(entries))[self.piece.span.first : self.piece.span.stop]:
            entry, name = entries[index], names[index]
            if name.endswith("/") or is_clutter_member(name) or (is_wacz and _WACZ_METADATA.fullmatch(name)):
                continue
            position = member_position(index + 1, name)
            if refusal := _refusal(entry):
                yield refusal.record().at(f"{position}, {WHOLE_FILE}")
                continue
            end = entries[index + 1].header_offset if index + 1 < len(entries) else None
            blocks = self._counted(entry_blocks(stream, entry, end))
            yield Member(position, name, max(entry.file_size, entry.compress_size), blocks)

    def _counted(self, blocks: Iterator[ByteBlock]) -> Iterator[ByteBlock]:
        for block in blocks:
            self._count(block.packed, len(block.content))
            yield block

    def _count(self, packed: int, unpacked: int) -> None:
        """If the zip file was itself compressed, the bytes of that have earned the allowance."""
        self.cursor.expansion.count(packed, unpacked, from_file=self.cursor.plain)

    @staticmethod
    def _is_workbook(stream: BinaryIO, entries: list[ZipInfo]) -> bool:
        if any(member_name(entry.filename).lower().startswith(_WORKBOOK_PARTS) for entry in entries):
            return True
        declared = next((entry for entry in entries if entry.filename == "mimetype" and not _refusal(entry)), None)
        return bool(declared and next(entry_blocks(stream, declared, None)).content.startswith(_SPREADSHEET_TYPE))

    def _is_package(self, entries: list[ZipInfo]) -> bool:
        names = (entry.filename.lower() for entry in entries)
        return self.piece.source.suffix in _PACKAGE_SUFFIXES or not _PACKAGE_PARTS.isdisjoint(names)


def _refusal(entry: ZipInfo) -> Dropped | None:
    if stat.S_ISLNK(entry.external_attr >> 16):
        return link()
    if entry.flag_bits & _IS_ENCRYPTED:
        return Dropped(UNREADABLE, "the member is encrypted; unpack the archive with its password")
    if entry.compress_type not in DECOMPRESSORS:
        return Dropped(UNREADABLE, f"the member is packed by method {entry.compress_type}; unpack the archive first")
    return None
