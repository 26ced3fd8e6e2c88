"""What a user's function is given, and the decorators that make it a step."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property, partial
from typing import Any, Literal

from techpulse_curation.store.rows import carried_columns


class Document(Mapping[str, Any]):
    """One document. Each column is an attribute and a key: `document.text`, or `document.get("licence")`."""

    id: str
    text: str
    url: str | None

    def __init__(self, **columns: Any) -> None:
        self._stored = columns

    @cached_property
    def _columns(self) -> dict[str, Any]:
        ours = {name: value for name, value in self._stored.items() if name != "carried"}
        return ours | carried_columns(self._stored.get("carried"), ours)

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_") or name not in self:
            raise AttributeError(f"this document has no column {name}; .get({name!r}) gives None for it")
        return self[name]

    def __getitem__(self, name: str) -> Any:
        return self._columns[name]

    def __iter__(self) -> Iterator[str]:
        return iter(self._columns)

    def __len__(self) -> int:
        return len(self._columns)


@dataclass(frozen=True)
class OwnFunction:
    kind: Literal["signal", "edit"]
    batch: bool
    function: Callable[..., Any]

    def __call__(self, documents: Any) -> Any:
        return self.function(documents)


def signal(function: Callable[..., Any] | None = None, *, batch: bool = False) -> Any:
    """Makes a step of a function that measures a `Document`, as a number, a truth value, a label or None.

    With `batch=True` it is given an Arrow table of documents, and returns a value for each row.
    """
    return OwnFunction("signal", batch, function) if function else partial(signal, batch=batch)


def edit(function: Callable[..., Any] | None = None, *, batch: bool = False) -> Any:
    """Makes a step of a function that returns a `Document`'s new text. `batch` is as for `signal`."""
    return OwnFunction("edit", batch, function) if function else partial(edit, batch=batch)
