"""Gets at the pixels of stored pictures. Decoders run in a child process, so that a crash costs one picture."""

from collections.abc import Callable, Iterator
from typing import Any

import pyarrow as pa

from techpulse_curation.engine.grouping import filled_groups
from techpulse_curation.engine.isolation import Isolated
from techpulse_curation.store import Storage

_BYTES_AT_ONCE, _PICTURES_AT_ONCE = 2**22, 32


def each_picture(store: Storage, documents: pa.Table, function: Callable[..., Any], *arguments: Any) -> Iterator[Any]:
    """For each document, `function(content, *arguments)` or a `StepFailure`. Only a few are held at a time."""
    contents = map(store.read_payload, documents["payload"].to_pylist())
    for group in filled_groups(contents, len, _BYTES_AT_ONCE, _PICTURES_AT_ONCE):
        yield from Isolated("the decoder", function).map([(content, *arguments) for content in group])
