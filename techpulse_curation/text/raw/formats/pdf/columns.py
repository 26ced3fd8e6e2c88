"""Reading order. A page is cut at the gutter that runs past the most text, and so is each of its parts."""

import math
from bisect import bisect
from collections import Counter
from collections.abc import Iterator
from functools import partial
from itertools import chain, dropwhile, groupby, pairwise
from typing import NamedTuple

from techpulse_curation.text.raw.formats.pdf.lines import (
    PlacedWord,
    TextLine,
    lines_of,
    usual_size,
    with_drop_caps_raised,
)

Pieces = list[TextLine]

# In ems.
_NARROWEST_GUTTER = 0.75
_NARROWEST_COLUMN = 7
_LOWEST_FIGURE = 3.5
_PARAGRAPH_GAP = 1.3

_SLACK = 2  # Points by which the lines of one column may begin apart.
_EDGES_TRIED = 10
_MOST_NESTED_CUTS = 12


class _Cut(NamedTuple):
    left: Pieces
    right: Pieces
    edge: int

    @property
    def merit(self) -> tuple[int, float]:
        gutter = min(piece.left for piece in self.right) - max(piece.right for piece in self.left)
        return len(self.left) + len(self.right), gutter


def columns_of(words: list[PlacedWord]) -> Iterator[list[TextLine]]:
    """The lines of each column, and of what lies across them, in reading order."""
    lines = lines_of(with_drop_caps_raised(words), tolerance=0.2)
    pieces = [piece for line in lines for piece in line.pieces(_NARROWEST_GUTTER)]
    for edge in _edges(pieces)[:2]:
        pieces = [*_overruns_divided(pieces, edge)]
    for column in _ordered(sorted(pieces, key=lambda piece: piece.top), _MOST_NESTED_CUTS):
        yield lines_of(word for piece in column for word in piece.words)


def _overruns_divided(pieces: Pieces, edge: int) -> Iterator[TextLine]:
    """A line that sticks out into the next column leaves no room around it, as one across both columns does."""
    baselines = sorted(piece.baseline for piece in pieces if abs(piece.left - edge) < _SLACK)
    for piece in pieces:
        at = bisect(baselines, piece.baseline)
        is_hemmed_in = 0 < at < len(baselines) and baselines[at] - baselines[at - 1] < 3.1 * piece.size
        if not (is_hemmed_in and piece.left < edge - _SLACK < piece.right):
            yield piece
            continue
        for is_beyond, words in groupby(piece.words, lambda word: word.left > edge - _SLACK):
            part = TextLine(words)
            part.right = part.right if is_beyond else min(part.right, edge - _SLACK)
            yield part


def _ordered(pieces: Pieces, depth: int, known_edge: int | None = None) -> Iterator[Pieces]:
    """Above and below a gutter, less text is enough to show that it goes on."""
    em, rows = usual_size(pieces), _stacked(pieces, 0)
    cuts = [
        cut
        for edge in (_edges(pieces) if depth else ())
        for cut in _cuts(rows, edge, em)
        if _are_columns(cut.left, cut.right)
        or (edge == known_edge and (_has_paragraph(cut.left, 1) or _has_paragraph(cut.right, 1)))
    ]
    if not cuts:
        yield from filter(None, [pieces])
        return
    left, right, edge = max(cuts, key=lambda cut: cut.merit)
    inside, top = {*left, *right}, min(left[0].top, right[0].top)
    above = [piece for piece in pieces if piece.top < top]
    below = [piece for piece in pieces if piece.top >= top and piece not in inside]
    for part in (above, left, right, below):
        yield from _ordered(part, depth - 1, edge)


def _edges(pieces: Pieces) -> list[int]:
    """Where much text begins, and so a column may."""
    leftmost = min((piece.left for piece in pieces), default=0)
    words = Counter[int]()
    for piece in pieces:
        if piece.left > leftmost + 2 * piece.size:
            words[math.floor(piece.left)] += len(piece.words)
    return [edge for edge, _ in words.most_common(_EDGES_TRIED)]


def _cuts(rows: list[Pieces], edge: int, em: float) -> Iterator[_Cut]:
    """In the stretches of the page in which nothing crosses the gutter before this edge."""
    middle = edge - _SLACK
    for is_crossed, stretch in groupby(rows, lambda row: any(piece.left < middle < piece.right for piece in row)):
        band = [*chain(*stretch)]
        if is_crossed or len(band) < 3:
            continue
        for section in _without_outsiders(band, edge, em, is_last=band[-1] is rows[-1][-1]):
            left, right = ([each for each in section if (each.left > middle) == side] for side in (False, True))
            if left and right:
                yield _Cut(left, right, edge)


def _without_outsiders(band: Pieces, edge: float, em: float, is_last: bool) -> Iterator[Pieces]:
    """Authors above the columns, and a figure or a heading between them, may all miss the gutter."""
    is_outsider = partial(_is_outsider, edge=edge)
    blocks = _stacked(band, _PARAGRAPH_GAP * em)
    sections = [blocks[:1]]
    for above, block in pairwise(blocks):
        is_after_figure = block[0].top - above[-1].baseline > _LOWEST_FIGURE * em and _has_right_column(block, edge)
        first_lines = [piece for piece in block if piece.top < block[0].top + 1.5 * em]
        if is_after_figure or (_has_right_column(first_lines, edge) and is_outsider(above)):
            sections.append([])
        sections[-1].append(block)
    for section in sections:
        inside = [*dropwhile(is_outsider, section)]
        while (section is not sections[-1] or not is_last) and inside and is_outsider(inside[-1]):
            inside.pop()
        yield [*chain(*inside)]


def _has_right_column(block: Pieces, edge: float) -> bool:
    """Its first line may be indented."""
    return any(-_SLACK <= piece.left - edge < (2 * piece.size if _is_wide(piece) else _SLACK) for piece in block)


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


def _are_columns(left: Pieces, right: Pieces) -> bool:
    """As against the cells of a table, terms beside their meanings, or code beside its comments."""
    if _is_mostly_text(left) and _is_mostly_text(right):
        return True
    whole = _width(left + right)
    return any(
        _has_paragraph(side) and (_width(side) < 0.55 * whole or usual_size(other) < 0.92 * usual_size(side))
        for side, other in ((left, right), (right, left))
    )


def _is_mostly_text(side: Pieces) -> bool:
    wide = [piece for piece in side if _is_wide(piece)]
    if all(piece.is_monospaced for piece in wide) and not _has_paragraph(side):
        return False
    return len(wide) > 1 and 2 * len(wide) > len(side)


def _has_paragraph(side: Pieces, breaks: int = 3) -> bool:
    """Whether lines begin at one place, and the text runs on over so many of their ends."""
    run, widest = 0, max((piece.width for piece in side), default=0)
    for above, below in pairwise(filter(_is_wide, side)):
        runs_on = below.words[0].text[0].islower() or abs(above.right - below.right) < 0.5
        is_next = abs(above.left - below.left) < 1 and below.baseline - above.baseline < 2.2 * below.size
        run = run + runs_on if is_next and above.width > 0.75 * widest else 0
        if run == breaks:
            return True
    return False


def _is_wide(piece: TextLine) -> bool:
    return piece.width > _NARROWEST_COLUMN * piece.size and (len(piece.words) > 1 or not piece.words[0].text.isascii())


def _width(pieces: Pieces) -> float:
    return max(piece.right for piece in pieces) - min(piece.left for piece in pieces)
