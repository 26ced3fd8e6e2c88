"""What stands before a block's lines: the markers of the list items and quotations that it is in."""

from typing import Any, NamedTuple

import numpy as np

from techpulse_curation.text.extracted.page import traits as t
from techpulse_curation.text.extracted.page.compiled import Records, helper, kernel
from techpulse_curation.text.extracted.page.outline import Outline
from techpulse_curation.text.extracted.page.vocabulary import hints

MAX_LEVELS = 8
"""Deeper lists and quotations are written at this level."""
MAX_QUOTED_PAGE = 12
"""In blocks. A shorter quotation may be most of its page."""
QUOTED = "> "

_PLACE = np.dtype([("holder", "i4"), ("level", "i4"), ("depth", "i4"), ("list", "i4"), ("number", "i8")])
_LAYS_OUT = hints("post thread comment reply member content body")


class Margin(NamedTuple):
    first: str
    """Before the first line."""
    rest: str
    outermost: int
    """The box of the list or quotation that holds all the others, or 0."""
    opens_item: bool


class Margins:
    """An item's marker goes to the first block that asks, so ask in order."""

    def __init__(self, outline: Outline, markdown: bool) -> None:
        places = np.zeros(len(outline.boxes), _PLACE)
        _find_holders(outline.nodes, outline.boxes, outline.blocks, places)
        self._holders, self._places, self._boxes = places["holder"].tolist(), places, outline.boxes
        self._markdown = markdown
        self._begun = {0: Margin("", "", 0, False)}

    def of(self, box: int) -> Margin:
        holder = self._holders[box]
        if holder in self._begun:
            return self._begun[holder]
        _, _, _, in_list, number = self._places[holder].item()
        outer = self.of(self._boxes["parent"][holder])
        if is_item := number >= -1:
            marker = f"{number}. " if number >= 0 else "- "
            indentation = " " * len(marker) * self._markdown
        else:
            marker = indentation = QUOTED * self._markdown
        rest, outermost = outer.rest + indentation, outer.outermost or (in_list if is_item else holder)
        self._begun[holder] = Margin(rest, rest, outermost, False)
        return Margin(outer.first + marker, rest, outermost, is_item or outer.opens_item)


@kernel
def _find_holders(nodes: Records, boxes: Records, blocks: Records, places: Records) -> None:
    """A box's `holder` is the nearest item or quotation. Its `number` is -1 for a bullet, and -2 for a quotation.

    Those that lay out a page, as around each post of a thread or each card of a grid, do not count.
    """
    for index in range(1, len(boxes)):
        box, place = boxes[index], places[index]
        outer, node = places[box.parent], nodes[box.node]
        place.holder, place.level, place.depth, place.list = outer.holder, outer.level, outer.depth + 1, outer.list
        if box.traits & t.LIST:
            place.list, place.number = index, node.number
            if node.number < 0:
                place.number, child = 1 - (box.traits & t.REVERSED != 0), box.node + 1
                while box.traits & t.REVERSED and child < node.end:
                    place.number, child = place.number + (nodes[child].traits & t.ITEM != 0), nodes[child].end
            # Editors put a nested list beside its item, and not in it.
            sibling = places[index - 1].holder
            if boxes[box.parent].traits & t.LIST and sibling > box.parent:
                while boxes[sibling].parent > box.parent:
                    sibling = boxes[sibling].parent
                place.holder, place.level = places[sibling].holder, places[sibling].level
        elif box.traits & t.ITEM:
            owner, place.number = places[place.list], -1
            if boxes[place.list].traits & t.NUMBERED:
                place.number = node.number if node.number >= 0 else max(owner.number, 0)
                owner.number = place.number + (-1 if boxes[place.list].traits & t.REVERSED else 1)
        if box.traits & (t.ITEM | t.QUOTATION) and box.start < box.end and place.level < MAX_LEVELS:
            wrappers, first = 0, blocks[box.start].box
            while first > index and wrappers < 4:
                wrappers, first = (
                    wrappers + (boxes[first].traits & (t.LIST | t.ITEM | t.QUOTATION) == 0),
                    boxes[first].parent,
                )
            is_large = box.end - box.start > 1
            if box.traits & t.QUOTATION and not box.hints & _LAYS_OUT and not _only_indents(boxes, box, len(blocks)):
                place.holder, place.level, place.number = index, place.level + 1, -2
            elif box.traits & t.ITEM and not (
                is_large and (wrappers > 2 or box.hints & _LAYS_OUT or box.holds & t.MAIN)
            ):
                place.holder, place.level = index, place.level + 1


@helper
def _only_indents(boxes: Records, box: Any, blocks: int) -> bool:
    """Old pages make their margins with quotations: one around the whole text, or several around the same."""
    outer, size = boxes[box.parent], box.end - box.start
    return bool(
        size > max(blocks // 2, MAX_QUOTED_PAGE) or (outer.traits & t.QUOTATION and outer.end - outer.start == size)
    )
