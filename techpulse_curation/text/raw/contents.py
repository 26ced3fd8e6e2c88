"""The records of one file, and of the files inside it."""

from collections.abc import Iterator

from techpulse_curation.errors import UserError
from techpulse_curation.sources.files import Source
from techpulse_curation.text.raw.cursor import Cursor, ExpandsTooMuch
from techpulse_curation.text.raw.formats.base import Unsupported
from techpulse_curation.text.raw.formats.detection import open_format
from techpulse_curation.text.raw.formats.header import NoHeader
from techpulse_curation.text.raw.members import Member
from techpulse_curation.text.raw.pieces import Piece
from techpulse_curation.text.raw.records import TOO_LARGE, UNREADABLE, WHOLE_FILE, Dropped, Record

MAX_ARCHIVE_DEPTH = 3
# What opening a member of a nested archive counts for. Or else a tiny file could hold millions of empty ones.
_MEMBER_BYTES = 2**12


def read_file(piece: Piece, cursor: Cursor) -> Iterator[Record]:
    try:
        yield from _contents(piece, cursor)
    except Unsupported as refusal:
        if piece.source.named:
            raise UserError(refusal.message or f"{piece.location} {refusal.detail}") from refusal
        if not piece.span.first:
            yield Dropped(refusal.reason, f"the file {refusal.detail}").record().at(WHOLE_FILE)


def _contents(piece: Piece, cursor: Cursor) -> Iterator[Record]:
    """A member's fault costs only that member, unless the user named an archive in which nothing else is found."""
    mistake, has_documents = None, False
    given = counted = 0
    for found in open_format(piece, cursor).records():
        if isinstance(found, Record):
            if piece.depth:  # Formats such as Parquet have compression of their own, which the cursor does not see.
                given += found.size
                cursor.expansion.count(max(counted, cursor.offset), given)
                counted = max(counted, given)
            yield found
            continue
        if piece.depth == MAX_ARCHIVE_DEPTH:
            raise Unsupported(f"is an archive inside {MAX_ARCHIVE_DEPTH} others, which is too deep", TOO_LARGE)
        cursor.expansion.count(0, _MEMBER_BYTES if piece.depth else 0)
        found.location = f"{piece.location}, {found.position}"
        try:
            for record in _member_records(found, piece, cursor):
                has_documents = has_documents or not record.reason
                record.member = f"{found.name}/{record.member}" if record.member else found.name
                yield record.at(f"{found.position}, {record.position}")
        except UserError as error:
            if found.interrupted or isinstance(error, ExpandsTooMuch):
                raise
            mistake = mistake or error
            detail = error.detail if isinstance(error, NoHeader) else str(error).removeprefix(f"{found.location} ")
            yield (
                Dropped(UNREADABLE, found.damage or f"the file {detail}").record().at(f"{found.position}, {WHOLE_FILE}")
            )
    if mistake and piece.source.named and not (has_documents or piece.format):
        raise mistake


def _member_records(member: Member, archive: Piece, outer: Cursor) -> Iterator[Record]:
    """It is read as a file that was found in a folder of the archive's name."""
    source = Source(f"{archive.source.name}/{member.name}", member, named=False)
    piece = Piece(source, archive.recipe, depth=archive.depth + 1, outer=outer.expansion, detect=archive.detect)
    with piece.open() as cursor:
        yield from read_file(piece, cursor)
