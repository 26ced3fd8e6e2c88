"""An outline as arrays, with an entry for each block or for each box."""

from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from techpulse_curation.text.extracted.first_release.metadata import FirstClues
from techpulse_curation.text.extracted.first_release.outline import FirstOutline
from techpulse_curation.text.extracted.first_release.vocabulary import BOX_HINTS, box_hints

Numbers = NDArray[np.float64]
Indexes = NDArray[np.intp]

LEVELS = 4
LABEL_BYTES = 40
"""Captions, buttons and menu entries are seldom longer."""

_HEADINGS = ("h1", "h2", "h3")


class FirstLayout:
    def __init__(self, outline: FirstOutline, clues: FirstClues) -> None:
        self.outline, self.clues = outline, clues
        blocks, boxes = outline.blocks, outline.boxes
        self.texts = [block.text for block in blocks]
        self.box = np.array([block.box for block in blocks])
        self.kind = np.array([block.kind for block in blocks], dtype=int)
        length = np.array([len(text) for text in self.texts])
        self.linked = np.minimum([block.linked for block in blocks] / length, 1)
        self.marked = np.minimum([block.marked for block in blocks] / length, 1)
        # Bytes are a fairer measure than characters across scripts.
        self.size = np.array([len(text.encode()) for text in self.texts], dtype=float)
        self.prose = np.maximum(self.size * (1 - self.linked) - LABEL_BYTES, 0) + 0.01

        self.parent = np.array([box.parent for box in boxes])
        self.start = np.array([box.start for box in boxes])
        self.end = np.array([box.end for box in boxes])
        self.box_hints = [box_hints(box.tag, box.names) for box in boxes]

    def per_box(self, values: Numbers) -> Numbers:
        """The sum over each box's blocks."""
        totals: Numbers = np.concatenate(([0], values.cumsum()))
        return totals[self.end] - totals[self.start]

    def per_style(self, values: Numbers) -> Numbers:
        """For each block, the sum over the blocks of its style."""
        return np.bincount(self.style, values).astype(float)[self.style]

    @cached_property
    def headline(self) -> int:
        """The heading that the title begins with, or else the first <h1>, or else the first block."""
        headings = [box for box in self.outline.boxes if box.tag in _HEADINGS]
        for box in headings:
            if len(self.texts[box.start]) > 15 and self.clues.title.startswith(self.texts[box.start]):
                return box.start
        return next((box.start for box in headings if box.tag == "h1"), 0)

    @cached_property
    def ancestors(self) -> Indexes:
        """For each level and block, the next box out that holds more blocks. Mere wrappers do not count."""
        counts = (self.end - self.start).tolist()
        larger = [0]
        for box, parent in enumerate(self.parent.tolist()[1:], 1):
            larger.append(parent if counts[parent] > counts[box] else larger[parent])
        outwards = np.array(larger)
        levels = [np.where((self.end - self.start)[self.box] > 1, self.box, outwards[self.box])]
        for _ in range(LEVELS - 1):
            levels.append(outwards[levels[-1]])
        return np.array(levels)

    @cached_property
    def style(self) -> Indexes:
        """Blocks share a number when their boxes, and the two around those, look alike, as a thread's posts do."""
        known: dict[tuple[str, frozenset[int]], int] = {}
        pairs = zip(self.outline.boxes, self.box_hints, strict=True)
        looks = np.array([known.setdefault((box.tag, hints), len(known)) for box, hints in pairs])
        outer = self.parent[self.box]
        paths = (looks[self.box] * len(known) + looks[outer]) * len(known) + looks[self.parent[outer]]
        return np.unique(paths, return_inverse=True)[1]

    @cached_property
    def hints(self) -> Numbers:
        """For each hint and block: 0 outside any box with the hint, else from 0.25 to 1.25, more for a smaller box."""
        tightness = (1.25 - self.per_box(self.prose) / self.prose.sum()).tolist()
        values = np.zeros((len(BOX_HINTS), len(self.texts)))
        for box, hints, value in zip(self.outline.boxes, self.box_hints, tightness, strict=True):
            for hint in hints:
                values[hint, box.start : box.end] = value
        return values
