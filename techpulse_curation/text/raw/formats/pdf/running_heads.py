"""Finds headers, footers and page numbers: lines at a page's edge that stand apart, and recur or count the pages."""

import re
from collections import Counter, defaultdict
from collections.abc import Hashable, Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

from techpulse_curation.text.raw.formats.pdf.lines import CAPTION, PlacedWord, Sheet, TextLine, lines_of, usual_size

_MOST_LINES = 4
# Shares of the page's height.
_MARGIN, _WIDEST_MARGIN = 0.085, 0.3
_SAME_HEIGHT = 2  # Points.

_NUMBER = re.compile(r"\d{1,6}")
_PAGE_NUMBER = re.compile(
    r"[-–—\[( ]*+(?:(?i:page|p\.|seite|página|pagina) ?)?(\d{1,4}|[ivx]{1,6})"
    r"(?: ?(?:of|/|von|de|sur) ?\d{1,4})?[-–—\]) ]*+"
)
_NAMED_PAGE = re.compile(r"\b(?:page|seite|página|pagina) (\d{1,4})\b|^(\d{1,4}) [|·•–—-] | [|·•–—-] (\d{1,4})$", re.I)
# Its number may happen to go up with the page's.
_NUMBERED_PART = re.compile(r"(?:chapter|section|part|step|exercise|question|example|fig\w*\.?|table|listing) \d", re.I)


class _Candidate(NamedTuple):
    page: int
    line: TextLine
    height: int
    """Its distance from the top, or if negative from the bottom."""
    is_in_margin: bool
    is_alone: bool
    """Whether it is the outermost line, and far from the next."""
    looks_like_body: bool


def without_running_heads(sheets: Sequence[tuple[int, Sheet]]) -> tuple[list[list[PlacedWord]], int]:
    """Given with their page numbers. The words that are left of each, and how many lines went."""
    pages = [lines_of(sheet.words) for _, sheet in sheets]
    body = usual_size([line for lines in pages for line in lines])
    candidates: list[_Candidate] = []
    heights = Counter[int]()
    for (number, sheet), lines in zip(sheets, pages, strict=True):
        candidates += _candidates(number, sheet, lines, body)
        heights.update({_height(line, sheet) + off for line in lines for off in range(-4, 5)})
    sure = {each.line for each in _recurring(candidates, body, len(sheets))} | _numbered(candidates, body)
    sure_heights = Counter(near for each in candidates if each.line in sure for near in _near(each.height))
    apart_heights = Counter(near for each in candidates for near in _near(each.height))

    def is_running(each: _Candidate) -> bool:
        if _is_bare_page_number(each):
            return True
        if 2 * apart_heights[each.height] < heights[each.height]:  # Most pages have their text here.
            return False
        if each.line in sure:
            return True
        # One that names its section may stand just once, but where the others do, or in small print above all text.
        if each.looks_like_body or not each.is_alone or each.line.size > 1.05 * body or CAPTION.match(each.line.text):
            return False
        is_small = each.height > 0 and each.is_in_margin and each.line.size < 0.95 * body
        return is_small or 2 * sure_heights[each.height] >= max(apart_heights[each.height], 3)

    gone = {each.line for each in candidates if is_running(each)}
    return [[word for line in lines if line not in gone for word in line.words] for lines in pages], len(gone)


def without_line_numbers(words: list[PlacedWord]) -> list[PlacedWord]:
    """Those of a manuscript or a listing: small, beside the lines, and counting up one below another."""
    runs: dict[int, list[list[PlacedWord]]] = defaultdict(list)  # By the number that would come next.
    for line in (lines := lines_of(words)):
        for word, *neighbours in {tuple(line.words[:2]), tuple(line.words[:-3:-1])}:
            is_beside = all(
                word.size < 0.9 * each.size and max(each.left - word.right, word.left - each.right) > 0.5 * word.size
                for each in neighbours
                if not each.text.isdecimal()
            )
            if is_beside and _NUMBER.fullmatch(word.text):
                earlier = runs[int(word.text)][-4:]
                run = next((each for each in earlier if abs(each[-1].left - word.left) < word.size), [])
                run.append(word)
                runs[int(word.text) + 1].append(run)
    small = 0.9 * usual_size(lines)
    numbers = {run[0]: run for each in runs.values() for run in each if len(run) > 4 and run[0].size < small}
    gone = {word for run in numbers.values() for word in run}
    return [word for word in words if word not in gone]


def _candidates(page: int, sheet: Sheet, lines: list[TextLine], body: float) -> Iterator[_Candidate]:
    page_height = sheet.bottom - sheet.top
    for inwards, sign in ((lines, 1), (lines[::-1], -1)):
        gaps = [abs(inner.baseline - outer.baseline) for outer, inner in pairwise(inwards[: 3 * _MOST_LINES])]
        gaps.append(page_height)
        for at, line in enumerate(inwards[:_MOST_LINES]):
            height = _height(line, sheet)
            if not 0 <= (depth := sign * height / page_height) <= _WIDEST_MARGIN:
                break
            pitch = min(max(1.15 * body, min(gaps[at + 1 : -1], default=0)), 2.3 * body)
            is_unlike_body = not at and (line.size < 0.9 * body or _PAGE_NUMBER.fullmatch(line.text))
            if not is_unlike_body and max(gaps[at:_MOST_LINES]) <= 1.3 * pitch:
                continue
            # Further in than a usual margin, type of the body's size must be far from the body, and be no sentence.
            is_far = not at and gaps[0] > max(2.6 * body, 2.1 * pitch)
            is_sentence = line.text.endswith(".") and (height > 0 or depth > 2 * _MARGIN)
            looks_like_body = depth > _MARGIN and line.size >= 0.95 * body and (is_sentence or not is_far)
            is_alone = not at and gaps[0] > min(1.6 * pitch, 3 * body)
            yield _Candidate(page, line, height, depth <= _MARGIN, is_alone, looks_like_body)


def _height(line: TextLine, sheet: Sheet) -> int:
    is_upper = 2 * line.baseline < sheet.top + sheet.bottom
    return round(line.baseline - (sheet.top if is_upper else sheet.bottom))


def _near(height: int) -> range:
    return range(height - _SAME_HEIGHT, height + _SAME_HEIGHT + 1)


def _recurring(candidates: list[_Candidate], body: float, pages: int) -> Iterator[_Candidate]:
    """Those with the same words at the same height on another page, but for a number that goes up with the page's."""
    wordings = {
        each: [*_wordings(each)] for each in candidates if not (each.looks_like_body and each.line.text.endswith("."))
    }
    found: dict[Hashable, set[int]] = defaultdict(set)
    for each, keys in wordings.items():
        for key in keys:
            found[key, each.height].add(each.page)
    for each, keys in wordings.items():
        times = max(sum(len(found.get((key, near), ())) for near in _near(each.height)) for key in keys)
        is_heading = each.line.size > 1.15 * body
        least = max(3, 0.8 * pages) if each.looks_like_body else 2
        if times >= least and (not is_heading or (each.is_in_margin and 3 * times > pages)):
            yield each


def _wordings(each: _Candidate) -> Iterator[Hashable]:
    text = each.line.text
    yield text
    for number in [*_NUMBER.finditer(text)][:8]:
        if not _NUMBERED_PART.fullmatch(text, 0, number.start() + 1) and text[number.end() :][:2] != ". ":
            yield text[: number.start()], int(number[0]) - each.page, text[number.end() :]


def _numbered(candidates: list[_Candidate], body: float) -> set[TextLine]:
    """Those that hold a page number, which is either the page's place in the file or in step with another."""
    offsets = [
        (each, (number - each.page, each.height > 0))
        for each in candidates
        if each.line.size <= 1.25 * body
        for number in _page_numbers(each)
    ]
    pages = Counter(offset for offset, _ in {(offset, each.page) for each, offset in offsets})
    return {each.line for each, offset in offsets if pages[offset] > 1 or (not offset[0] and not each.looks_like_body)}


def _page_numbers(each: _Candidate) -> Iterator[int]:
    words = each.line.words
    ends = [each.line.text]
    if len(words) > 1:  # A heading's number is closer to its words, and a footnote's is smaller.
        ends += [
            end.text
            for end, gap in ((words[0], words[1].left - words[0].right), (words[-1], words[-1].left - words[-2].right))
            if gap > 2 * each.line.size
        ]
    for text in ends:
        if (found := _PAGE_NUMBER.fullmatch(text)) and found[1].isdigit():
            yield int(found[1])
    if not each.looks_like_body and len(words) < 15 and (found := _NAMED_PAGE.search(each.line.text)):
        yield from (int(number) for number in found.groups() if number and not each.line.text.endswith("."))


def _is_bare_page_number(each: _Candidate) -> bool:
    """On a title page it may be lower than on the others, or the only one of its kind. A year is none."""
    found = _PAGE_NUMBER.fullmatch(each.line.text)
    if not found or each.looks_like_body:
        return False
    return found[1] == str(each.page) or (each.height < 0 and (len(found[1]) < 4 or not found[1].isdigit()))
