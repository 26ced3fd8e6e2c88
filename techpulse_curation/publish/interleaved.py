"""Articles as rows of text and media in turn, with the columns of NeMo Curator's interleaved format."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import orjson
import pyarrow as pa
import pyarrow.compute as pc

from techpulse_curation.store import Row
from techpulse_curation.store.storage import from_parquet, to_parquet

INTERLEAVED = "interleaved"
"""What the names of the files begin with."""

# Curator's `source_ref` and `materialize_error` are for contents that it has yet to fetch. `media_id` is ours.
_ROWS = pa.schema(
    [
        pa.field("sample_id", pa.string(), nullable=False),
        pa.field("position", pa.int32(), nullable=False),
        pa.field("modality", pa.string(), nullable=False),
        pa.field("content_type", pa.string()),
        pa.field("text_content", pa.string()),
        pa.field("binary_content", pa.large_binary()),
        pa.field("media_id", pa.string()),
    ]
)


class Embedded(NamedTuple):
    id: str
    content_type: str
    content: bytes


def article_rows(metadata: Row, parts: Sequence[str | Embedded]) -> Iterator[Row]:
    """The metadata comes first, at position -1."""
    described = {"modality": "metadata", "content_type": "application/json"}
    contents = [described | {"text_content": orjson.dumps(metadata).decode()}, *map(_content, parts)]
    return ({"sample_id": metadata["id"], "position": number, **row} for number, row in enumerate(contents, start=-1))


def encode_rows(rows: Sequence[Row]) -> bytes:
    return to_parquet(pa.Table.from_pylist(rows, _ROWS))


def interleaved_faults(name: str, content: bytes) -> Iterator[str]:
    try:
        rows = from_parquet(content)
    except (ValueError, OSError) as error:
        yield f"{name} cannot be parsed: {error}"
        return
    if rows.schema != _ROWS:
        yield f"{name} does not have the columns of the interleaved format"
        return
    if not pc.all(pc.xor(rows["text_content"].is_valid(), rows["binary_content"].is_valid())).as_py():
        yield f"{name} has a row with no content, or with two"
    places = list(zip(rows["sample_id"].to_pylist(), rows["position"].to_pylist(), strict=True))
    for before, (sample, position) in zip([("", 0), *places], places, strict=False):
        if position != (before[1] + 1 if sample == before[0] else -1):
            yield f"{name}: the positions of {sample} do not count up from -1"
            return


def _content(part: str | Embedded) -> Row:
    if isinstance(part, str):
        return {"modality": "text", "content_type": "text/markdown", "text_content": part}
    modality = part.content_type.partition("/")[0]
    return {
        "modality": modality,
        "content_type": part.content_type,
        "binary_content": part.content,
        "media_id": part.id,
    }
