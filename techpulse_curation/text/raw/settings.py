"""The recipe's `raw` section."""

from typing import Annotated, Literal

import webencodings
from pydantic import AfterValidator, Field

from techpulse_curation.core import Section, Share


def _known_label(label: str | None) -> str | None:
    if label is None:
        return None
    if encoding := webencodings.lookup(label):
        return str(encoding.name)
    raise ValueError(f"{label!r} is not a web encoding label, such as utf-8, windows-1252 or shift_jis")


Encoding = Annotated[str | None, AfterValidator(_known_label)]


class RawSettings(Section):
    limit: int | None = Field(default=None, ge=1)
    """Read only the first so many records of the whole input, in the order of file names."""

    text_column: str | None = None
    """The column that holds the text. By default `text`, `content`, `body` or another usual name, in any case."""

    html_column: str | None = None
    """The column that holds a page's HTML. By default `html` or another usual name."""

    id_column: str | None = None
    """The column that becomes `source_id`. By default `id` or another usual name."""

    url_column: str | None = None
    """The column that holds the address, such as `u` or `metadata.url`. By default `url` or another usual name."""

    json_array: str | None = None
    """Where the documents are in a JSON object that has several arrays, such as `data` or `result.items`. By default
    the one array whose objects have a text or html column."""

    text_files: Literal["auto", "whole", "lines"] = "auto"
    """Whether a text file is one document, or has one on each line. With `auto`, a file that is named as an input
    has one on each line, and those found in a folder or by a glob are whole documents."""

    encoding: Encoding = None
    """The encoding of files and pages that declare none, such as `windows-1252` for Excel's plain CSV. By default a
    page's is detected, and any other file is UTF-8."""

    max_record_bytes: int = Field(default=16 * 2**20, ge=1, le=2**28)
    """A record that is larger than this, once unpacked, is dropped as `too_large` without being held in memory."""

    max_expansion: int = Field(default=500, ge=1)
    """A compressed file or an archive that unpacks to more than so many times its size is refused, as is such an
    HTTP body."""

    max_unreadable: Share = 0.5
    """The run fails if a larger share than this of any file's records is unreadable."""

    shard_bytes: int = Field(default=16 * 2**20, ge=1, le=2**29)
    """About how much text goes into one shard, which is what a worker holds at a time in every asset."""
