"""Reading order. A page is cut at the gutter that runs past the most text, and so is each of its parts."""

import math
from collections import Counter
from collections.abc import Iterator
from functools import partial
from itertools import chain, dropwhile, groupby, pairwise
from typing import NamedTuple

from techpulse_curation.text.raw.formats.pdf.lines import PlacedWord, TextLine, lines_of, usual_size

Pieces = list[TextLine]

# In ems.
_NARROWEST_GUTTER = 0.75
_NARROWEST_COLUMN = 7
_LOWEST_FIGURE = 3.5
_PARAGRAPH_GAP = 1.3

_EDGES_TRIED = 10
_MOST_NESTED_CUTS = 12


class _Cut(NamedTuple):
    left: Pieces
    right: Pieces

    @property
    def merit(self) -> tuple[int, float]:
        gutter = min(piece.left for piece in self.right) - max(piece.right for piece in self.left)
        return len(self.left) + len(self.right), gutter


def columns_of(words: list[PlacedWord]) -> Iterator[list[TextLine]]:
    """The lines of each column, and of what lies across them, in reading order."""
    pieces = [piece for line in lines_of(words, tolerance=0.2) for piece in line.pieces(_NARROWEST_GUTTER)]
    for column in _ordered(sorted(pieces, key=lambda piece: piece.top), _MOST_NESTED_CUTS):
        yield lines_of(word for piece in column for word in piece.words)


def _ordered(pieces: Pieces, depth: int) -> Iterator[Pieces]:
    em, rows = usual_size(pieces), _stacked(pieces, 0)
    cuts = [cut for edge in _edges(pieces) for cut in _cuts(rows, edge, em)] if depth else []
    if not cuts:
        yield from filter(None, [pieces])
        return
    best = max(cuts, key=lambda cut: cut.merit)
    inside, top = {*best.left, *best.right}, min(best.left[0].top, best.right[0].top)
    above = [piece for piece in pieces if piece.top < top]
    below = [piece for piece in pieces if piece.top >= top and piece not in inside]
    for part in (above, *best, below):
        yield from _ordered(part, depth - 1)


def _edges(pieces: Pieces) -> list[int]:
    """Where much text begins, and so a column may."""
    leftmost = min((piece.left for piece in pieces), default=0)
    words = Counter[int]()
    for piece in pieces:
        if piece.left > leftmost + 2 * piece.size:
            words[math.floor(piece.left)] += len(piece.words)
    return [edge for edge, _ in words.most_common(_EDGES_TRIED)]


def _cuts(rows: list[Pieces], edge: float, em: float) -> Iterator[_Cut]:
    """In the stretches of the page in which nothing crosses the gutter before this edge."""
    middle = edge - 2
    for is_crossed, stretch in groupby(rows, lambda row: any(piece.left < middle < piece.right for piece in row)):
        band = [*chain(*stretch)]
        if is_crossed or len(band) < 3:
            continue
        for section in _without_outsiders(band, edge, em, is_last=band[-1] is rows[-1][-1]):
            left, right = ([each for each in section if (each.left > middle) == side] for side in (False, True))
            if left and right and _are_columns(cut := _Cut(left, right)):
                yield cut


def _without_outsiders(band: Pieces, edge: float, em: float, is_last: bool) -> Iterator[Pieces]:
    """Authors above the columns, a figure between them and a heading below them may all miss the gutter."""
    sections: list[Pieces] = []
    for section in _stacked(band, _LOWEST_FIGURE * em):
        if not sections or _has_right_column(section, edge):
            sections.append([])
        sections[-1] += section
    for section in sections:
        blocks = [*dropwhile(partial(_is_outsider, edge=edge), _stacked(section, _PARAGRAPH_GAP * em))]
        is_followed = section is not sections[-1] or not is_last
        while is_followed and blocks and _is_outsider(blocks[-1], edge):
            blocks.pop()
        yield [*chain(*blocks)]


def _has_right_column(block: Pieces, edge: float) -> bool:
    """Its first line may be indented."""
    return any(-2 <= piece.left - edge < (2 * piece.size if _is_wide(piece) else 2) for piece in block)


def _is_outsider(block: Pieces, edge: float) -> bool:
    return not _has_right_column(block, edge) and not _has_paragraph([each for each in block if each.left < edge], 1)


def _stacked(pieces: Pieces, gap: float) -> list[Pieces]:
    """Divided wherever more white space than this runs right across."""
    groups: list[Pieces] = []
    bottom = -math.inf
    for piece in pieces:
        if piece.top - bottom > gap:
            groups.append([])
        groups[-1].append(piece)
        bottom = max(bottom, piece.baseline)
    return groups


def _are_columns(cut: _Cut) -> bool:
    """As against the cells of a table, terms beside their meanings, or code beside its comments."""
    if all(map(_is_mostly_text, cut)):
        return True
    whole = _width([*cut.left, *cut.right])
    return any(
        _has_paragraph(side) and (_width(side) < 0.55 * whole or usual_size(other) < 0.92 * usual_size(side))
        for side, other in (cut, cut[::-1])
    )


def _is_mostly_text(side: Pieces) -> bool:
    wide = [piece for piece in side if _is_wide(piece)]
    if all(piece.is_monospaced for piece in wide) and not _has_paragraph(side):
        return False
    return len(wide) > 1 and 2 * len(wide) > len(side)


def _has_paragraph(side: Pieces, breaks: int = 3) -> bool:
    """Whether lines begin at one place, and the text runs on over so many of their ends."""
    run = 0
    for above, below in pairwise(filter(_is_wide, side)):
        runs_on = below.words[0].text[0].islower() or abs(above.right - below.right) < 0.5
        is_next = abs(above.left - below.left) < 1 and below.baseline - above.baseline < 2.2 * below.size
        run = run + runs_on if is_next and above.width > 0.75 * below.width else 0
        if run == breaks:
            return True
    return False


def _is_wide(piece: TextLine) -> bool:
    return piece.width > _NARROWEST_COLUMN * piece.size and (len(piece.words) > 1 or not piece.words[0].text.isascii())


def _width(pieces: Pieces) -> float:
    return max(piece.right for piece in pieces) - min(piece.left for piece in pieces)
