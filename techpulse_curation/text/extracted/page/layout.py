"""Where each block stands: which blocks surround it, which look like it, and what its boxes hint at."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from techpulse_curation.text.extracted.page import traits as t
from techpulse_curation.text.extracted.page.compiled import (
    Bytes,
    Lexicon,
    Numbers,
    Records,
    begins_with,
    bytes_of,
    first_seen,
    first_with,
    helper,
    kernel,
    mix,
)
from techpulse_curation.text.extracted.page.outline import Outline
from techpulse_curation.text.extracted.page.vocabulary import BOX_HINTS

Indexes = NDArray[np.int32]

LABEL_BYTES = 40
"""Captions, buttons and menu entries are seldom longer."""

ANCESTORS = 4
SECTION = ANCESTORS
_WINDOWS = np.array([(-1, 0), (1, 2), (-4, 0), (1, 5), (-12, 13)])
_SPANS = ANCESTORS + 1 + len(_WINDOWS)
GROUPS = _SPANS + 2
"""A block's spans and styles."""
_HINTS = len(BOX_HINTS)
_BRANCH = np.dtype([("larger", "i8"), ("kind", "i8"), ("look", "i8")])


class PageLayout(NamedTuple):
    """Each array has a row for each block."""

    outline: Outline
    size: Numbers
    """In bytes, which are a fairer measure than characters across scripts."""
    linked: Numbers
    prose: Numbers
    headline: int
    spans: Indexes
    """Ranges of blocks: the boxes around it, from the smallest; its section, from its heading; and its neighbours."""
    styles: Indexes
    """Blocks share a number when their boxes look alike, as a thread's posts do: by hints, and by classes."""
    hints: Numbers
    """For each hint: 0 outside any box with it, else from 0.25 to 1.25, more for a smaller box."""


@helper
def is_marked(hints: Numbers, by: int, least: float = 0.4) -> bool:
    """By any of these bits. A box that holds nearly the whole page is no sidebar, whatever it is called."""
    found = False
    for hint in range(_HINTS):
        found |= (by >> hint & 1 != 0) & (hints[hint] > least)
    return found


def lay_out(outline: Outline, title: str) -> PageLayout:
    blocks, boxes, count = outline.blocks, outline.boxes, len(outline.blocks)
    size, linked, prose = np.empty((3, count), np.float32)
    spans, styles = np.empty((count, _SPANS, 2), np.int32), np.empty((count, 2), np.int32)
    hints, branches = np.empty((len(boxes) + count, _HINTS), np.float32), np.empty(len(boxes), _BRANCH)
    prose_before = np.empty(count + 1)
    _measure(blocks, size, linked, prose, prose_before)
    _inherit(boxes, prose_before, branches, hints[count:])
    _place(boxes, blocks, branches, first_seen(2 * count), spans, styles, hints)
    headline = _headline(boxes, blocks, bytes_of(outline.text), bytes_of(title.encode()))
    return PageLayout(outline, size, linked, prose, headline, spans, styles, hints[:count])


@kernel
def _measure(blocks: Records, size: Numbers, linked: Numbers, prose: Numbers, before: NDArray[np.float64]) -> None:
    before[0] = 0
    for index in range(len(blocks)):
        size[index] = blocks[index].stop - blocks[index].start
        linked[index] = min(blocks[index].linked / size[index], 1)
        prose[index] = max(size[index] * (1 - linked[index]) - LABEL_BYTES, 0) + 0.01
        before[index + 1] = before[index] + prose[index]


@kernel
def _headline(boxes: Records, blocks: Records, text: Bytes, title: Bytes) -> int:
    """The heading that the title begins with, or else the first <h1>, or else the first block."""
    first = -1
    for box in boxes:
        if box.traits & t.HEADING and box.start < box.end:
            block = blocks[box.start]
            if block.stop - block.start > 15 and begins_with(title, text[block.start : block.stop]):
                return int(box.start)
            first = box.start if first < 0 and box.traits & t.HEADLINE else first
    return max(first, 0)


@kernel
def _inherit(boxes: Records, prose_before: NDArray[np.float64], branches: Records, hints: Numbers) -> None:
    """What each box has from those around it. A mere wrapper, which holds no further block, is no ancestor."""
    for index in range(len(boxes)):
        box, branch = boxes[index], branches[index]
        parent = boxes[box.parent]
        grandparent = boxes[parent.parent]
        is_larger = not index or parent.end - parent.start > box.end - box.start
        branch.larger = box.parent if is_larger else branches[box.parent].larger
        branch.kind = mix(mix(box.tag ^ box.hints, parent.tag ^ parent.hints), grandparent.tag ^ grandparent.hints)
        branch.look = mix(mix(box.look, parent.look), grandparent.look)
        tightness = 1.25 - (prose_before[box.end] - prose_before[box.start]) / prose_before[-1]
        if not index:
            hints[0] = 0
        _hand_down(hints[box.parent], box.hints, tightness, hints[index])


@helper
def _hand_down(outer: Numbers, own: int, tightness: float, row: Numbers) -> None:
    for hint in range(_HINTS):
        row[hint] = np.float32(tightness) if own >> hint & 1 else outer[hint]


@kernel
def _place(
    boxes: Records, blocks: Records, branches: Records, seen: Lexicon, spans: Indexes, styles: Indexes, hints: Numbers
) -> None:
    count, section = len(blocks), 0
    for index in range(count):
        block = blocks[index]
        _hand_down(hints[count + block.box], block.hints, 1.25, hints[index])
        styles[index, 0] = first_with(seen, branches[block.box].kind, index)
        styles[index, 1] = first_with(seen, mix(branches[block.box].look, 1), index)

        around = block.box if boxes[block.box].end - boxes[block.box].start > 1 else branches[block.box].larger
        for level in range(ANCESTORS):
            spans[index, level, 0], spans[index, level, 1] = boxes[around].start, boxes[around].end
            around = branches[around].larger
        for window in range(len(_WINDOWS)):
            for side in range(2):
                spans[index, SECTION + 1 + window, side] = min(max(index + _WINDOWS[window, side], 0), count)
        if index + 1 == count or boxes[blocks[index + 1].box].traits & t.HEADING:
            for member in range(section, index + 1):
                spans[member, SECTION, 0], spans[member, SECTION, 1] = section, index + 1
            section = index + 1
