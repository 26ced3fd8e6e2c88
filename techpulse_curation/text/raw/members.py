"""A file inside an archive."""

import io
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import BinaryIO, cast

from techpulse_curation.sources.clutter import is_clutter
from techpulse_curation.sources.compression import BLOCK_BYTES, ByteBlock
from techpulse_curation.text.raw.records import MEMBER, UNSUPPORTED, Dropped

_SHOWN_CHARACTERS = 200
# Enough to look at a signature, and to search a damaged gzip member for the start of the next.
_REWIND_BYTES = 4 * BLOCK_BYTES


def member_position(number: int, name: str) -> str:
    """The number makes it unique, since names may repeat."""
    return f"{MEMBER} {number} ({name[-_SHOWN_CHARACTERS:]})"


def member_name(stored: str) -> str:
    """It is only ever a label, and never a path on our disk."""
    return stored.replace("\\", "/").removeprefix("./")


def is_clutter_member(name: str) -> bool:
    return is_clutter("/".join(part for part in name.split("/") if part not in (".", "..")))


def link() -> Dropped:
    return Dropped(UNSUPPORTED, "the member is a link, which is not followed")


@dataclass(eq=False)
class Member:
    """A `File` that can be opened once, and only until its archive goes on to the next."""

    position: str
    name: str
    size: int
    blocks: Iterator[ByteBlock]
    location: str = ""
    damage: str | None = field(default=None, init=False)
    """Why the content ended early."""
    interrupted: bool = field(default=False, init=False)
    """Whether the archive itself raised an error, which is then no fault of this member."""
    checksum = stamp = None
    splittable = False

    def open(self) -> BinaryIO:
        return cast(BinaryIO, _MemberStream(self))

    def next_content(self) -> bytes | bytearray | None:
        self.interrupted = True
        block = None if self.damage else next(self.blocks, None)
        self.interrupted = False
        if block is None:
            return None
        self.damage = block.damage
        return block.content

    def gap(self) -> Iterator[ByteBlock]:
        """What follows the content, once all of that has been read."""
        if self.damage:
            yield ByteBlock(b"", None, 0, self.damage)


class _MemberStream(io.BufferedIOBase):
    """It can go back only a little way, and stops there if it is asked for more."""

    def __init__(self, member: Member) -> None:
        self._member = member
        self._held = bytearray()
        self._passed = self._at = 0

    def read(self, size: int | None = -1) -> bytes:
        assert size is not None and size >= 0, "a member is never held whole"  # noqa: PT018
        while len(self._held) < self._at + size and (more := self._member.next_content()) is not None:
            self._held += more
        content = bytes(memoryview(self._held)[self._at : self._at + size])
        forgotten = max(0, self._at - _REWIND_BYTES)
        del self._held[:forgotten]
        self._passed += forgotten
        self._at += len(content) - forgotten
        return content

    def tell(self) -> int:
        return self._passed + self._at

    def seek(self, offset: int, whence: int = io.SEEK_SET) -> int:
        self._at = max(0, offset - self._passed)
        return self.tell()
