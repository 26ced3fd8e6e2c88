"""Finds the caption that a page prints with each picture."""

from bisect import bisect_left
from collections.abc import Iterator
from itertools import groupby

from techpulse_curation.images.raw.markup import Extent, Markup, Placed

MAX_GAP_CHARACTERS = 30
"""For a credit or an "Enlarge" between a picture and its caption."""

_MAX_CHARACTERS = 2000
_MAX_LEVELS = 6


def with_captions(pictures: list[Placed], page: Markup) -> Iterator[tuple[Placed, Extent | None]]:
    worded = (each for each in page.captions if page.words[each.start : min(each.stop, each.start + 2)].strip())
    captions = [each for each in worded if each.is_strict or not each.pictures]
    rows = [list(row) for _, row in groupby(pictures, lambda each: each.at)]
    for row, next_row in zip(rows, [*rows[1:], None], strict=False):
        adjacent = _adjacent(row, captions)
        for index, picture in enumerate(row):
            below = adjacent.get(index)
            if below and next_row and next_row[0].at <= below.start and not _lies_in(next_row[0], below):
                below = None
            yield picture, _of_figure(picture) or _described_by(picture, page) or below or _around(picture)


def _of_figure(picture: Placed) -> Extent | None:
    """A gallery's caption is for those of its figures that have none."""
    figure = picture.parent.figure
    if figure and not figure.figcaption and figure.parent and figure.parent.figure:
        figure = figure.parent.figure
    caption = figure.figcaption if figure else None
    return caption if caption and caption.stop > caption.start and not _lies_in(picture, caption) else None


def _described_by(picture: Placed, page: Markup) -> Extent | None:
    names = (picture.attributes.get(name) or "" for name in ("aria-describedby", "aria-labelledby"))
    found = (page.by_id.get(name) for listed in names for name in listed.split())
    return next((each for each in found if each and 0 < each.stop - each.start <= _MAX_CHARACTERS), None)


def _adjacent(row: list[Placed], captions: list[Extent]) -> dict[int, Extent]:
    """For pictures with no words between them, by their index. The caption that comes next is that of the last."""
    caption = _next_caption(row[0].at, captions)
    if not caption or caption.stop - caption.start > _MAX_CHARACTERS:
        return {}
    outside = [index for index, each in enumerate(row) if not _lies_in(each, caption)]
    if not outside or not _are_near(row[outside[-1]], caption):
        return {}
    # A table has a row of pictures, and below it a row of their captions.
    alike = [index for index in outside if row[index].parent.depth == row[outside[-1]].parent.depth]
    below = [caption]
    while len(below) < len(alike) and (more := _next_caption(below[-1].stop, captions)):
        if (more.depth, more.classes) != (caption.depth, caption.classes) or more.start > below[-1].stop + 1:
            break
        below.append(more)
    return dict(zip(alike, below, strict=True)) if len(alike) == len(below) else {outside[-1]: caption}


def _next_caption(at: int, captions: list[Extent]) -> Extent | None:
    index = bisect_left(captions, at, key=lambda each: each.start)
    return captions[index] if index < len(captions) and captions[index].start - at <= MAX_GAP_CHARACTERS else None


def _are_near(picture: Placed, caption: Extent) -> bool:
    return caption.figure is picture.parent.figure and not set(_ancestors(picture)).isdisjoint(_ancestors(caption))


def _around(picture: Placed) -> Extent | None:
    """WordPress's old `<div class="wp-caption">`, whose caption may have no element of its own."""
    wrapper = next((each for each in _ancestors(picture) if each.is_caption), None)
    is_own = wrapper and not wrapper.is_strict and wrapper.pictures <= 2 and wrapper.stop - wrapper.start < 400
    return wrapper if is_own else None


def _lies_in(picture: Placed, extent: Extent) -> bool:
    return extent in _ancestors(picture)


def _ancestors(inner: Placed | Extent) -> Iterator[Extent]:
    parent = inner.parent
    for _ in range(_MAX_LEVELS):
        if parent is None:
            return
        yield parent
        parent = parent.parent
