"""A piece is as much of one file as one task reads."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from techpulse_curation.errors import UserError
from techpulse_curation.sources.compression import SIGNATURE_BYTES, MostlyDamaged, Unpacker, codec_of, plain_blocks
from techpulse_curation.sources.files import Source
from techpulse_curation.text.raw.cursor import Cursor
from techpulse_curation.text.raw.settings import RawSettings

if TYPE_CHECKING:
    from techpulse_curation.text.raw.formats.base import Format


@dataclass(frozen=True)
class RecordRange:
    """A run of records, or of Parquet's row groups. By default, all."""

    first: int = 0
    stop: int | None = None
    file_offset: int = 0
    content_offset: int = 0
    skip: int = 0
    """How many records lie between those offsets and the first."""


@dataclass(frozen=True)
class Piece:
    source: Source
    recipe: RawSettings
    span: RecordRange = field(default_factory=RecordRange)
    format: "type[Format] | None" = None
    """Given once the file has been cut, since only its beginning shows the format."""

    @property
    def location(self) -> str:
        return self.source.file.location

    @contextmanager
    def open(self) -> Iterator[Cursor]:
        file = self.source.file
        with file.open() as stream:
            codec = codec_of(stream.read(SIGNATURE_BYTES))
            stream.seek(self.span.file_offset)
            blocks = iter(Unpacker(stream, codec, file.size)) if codec else plain_blocks(stream)
            try:
                yield Cursor(blocks, self.location, self.recipe, offset=self.span.content_offset, plain=not codec)
            except MostlyDamaged as error:
                raise UserError(f"{self.location} is mostly unreadable: {error}") from error
