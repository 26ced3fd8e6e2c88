"""Cuts a stream of things into groups of a bounded size."""

from collections.abc import Callable, Iterable, Iterator
from typing import TypeVar

Member = TypeVar("Member")


def filled_groups(
    members: Iterable[Member], size_of: Callable[[Member], int], enough: float, most_members: int | None = None
) -> Iterator[list[Member]]:
    """Each is closed once its sizes add up to `enough`, or it has the most members. None is empty."""
    group: list[Member] = []
    size = 0
    for member in members:
        group.append(member)
        size += size_of(member)
        if size >= enough or len(group) == most_members:
            yield group
            group, size = [], 0
    if group:
        yield group
