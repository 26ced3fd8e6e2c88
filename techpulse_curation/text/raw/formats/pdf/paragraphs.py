"""Gathers lines into paragraphs and listings, also across columns and pages."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby, pairwise
from statistics import median

from techpulse_curation.text.backticks import code_block
from techpulse_curation.text.preformatted import is_prose, parts
from techpulse_curation.text.raw.formats.pdf.hyphens import LineJoiner
from techpulse_curation.text.raw.formats.pdf.lines import CAPTION, LIST_MARK, TextLine

_SENTENCE_END = re.compile(r"[.!?:。！？：][\"'”’)\]]?(?:(?<=[a-z]\.)\d\d?)?\Z")
_BROKEN_WORD = re.compile(r"\w[-\xad]\Z")
_LEADERS = re.compile(r"(?<![. ])\.?(?: ?\.){5,}+ ?(?=\w{1,6}\Z)")
_CELL_GAP = 2.5  # Ems.
_MOST_INTERRUPTIONS = 60
_WIDEST_LISTING = 200


@dataclass(slots=True)
class _SetLine:
    """A line as it stands in its column. Distances are in ems."""

    line: TextLine
    text: str
    column: int
    indent: float
    room: float
    """What is left free after it."""
    measure: float
    """The width of a full line."""
    is_after_gap: bool
    is_code: bool
    is_row: bool

    @property
    def ends_sentence(self) -> bool:
        return _SENTENCE_END.search(self.text[-6:]) is not None

    @property
    def is_item(self) -> bool:
        return len(self.line.words) > 1 and LIST_MARK.fullmatch(self.line.words[0].text) is not None


_Passage = list[_SetLine]


def written(columns: Sequence[list[TextLine]]) -> tuple[str, int]:
    """The text, and how many broken words were joined in it."""
    passages = _passages([*_set_lines(columns)])
    joiner = LineJoiner([[line.text for line in passage] for passage in passages if not passage[0].is_code])
    pieces = []
    for before, passage in zip([None, *passages], passages, strict=False):
        first = passage[0]
        if before:
            is_list = (first.is_item and before[0].is_item) or (first.is_row and before[-1].is_row)
            is_close = not (first.is_after_gap or first.is_code or before[-1].is_code or len(before + passage) > 2)
            pieces.append("\n" if is_list or (is_close and _is_same_size(before[-1], first)) else "\n\n")
        pieces.append(_listing(passage) if first.is_code else joiner.join([line.text for line in passage]))
    return "".join(pieces), joiner.joined


def _set_lines(columns: Sequence[list[TextLine]]) -> Iterator[_SetLine]:
    pitches = _pitches(columns)
    blocks = [[*_blocks(lines, pitches)] for lines in columns]
    is_typed = _is_typed([block for column in blocks for block in column])
    for number, lines in enumerate(columns):
        left, right = _margins(lines)
        for block in blocks[number]:
            # An abstract or a quotation is narrower than its column.
            own_left, own_right = _margins(block)
            end = own_right if len(block) > 2 and own_right - own_left > 0.6 * (right - left) else right
            is_typed_prose = is_typed and not any(is_code for _, is_code in parts(_plain(block)))
            for line in block:
                text, entries = _LEADERS.subn(" ", line.text)
                yield _SetLine(
                    line,
                    text,
                    number,
                    indent=(line.left - left) / line.size,
                    room=(end - line.right) / line.size,
                    measure=(end - left) / line.size,
                    is_after_gap=line is block[0],
                    is_code=line.is_monospaced and not is_typed_prose,
                    is_row=bool(entries) or _has_cells(line, is_full=abs(line.right - end) < 1),
                )


def _pitches(columns: Sequence[list[TextLine]]) -> dict[float, float]:
    """For each size of type, the usual distance between lines of one paragraph."""
    found: dict[float, Counter[float]] = defaultdict(Counter)
    for lines in columns:
        for above, below in pairwise(lines):
            if above.size == below.size and (pitch := below.baseline - above.baseline) < 2.6 * below.size:
                found[below.size][round(pitch)] += 10 if below.words[0].text[0].islower() else 1
    return {size: pitches.most_common(1)[0][0] for size, pitches in found.items()}


def _blocks(lines: list[TextLine], pitches: dict[float, float]) -> Iterator[list[TextLine]]:
    start = 0
    for at, (above, below) in enumerate(pairwise(lines), 1):
        if below.baseline - above.baseline > 1.2 * max(pitches.get(below.size, 0), 1.1 * below.size):
            yield lines[start:at]
            start = at
    yield lines[start:]


def _margins(lines: list[TextLine]) -> tuple[float, float]:
    """One line in ten may stick out."""
    spare = len(lines) // 10
    return sorted(line.left for line in lines)[spare], sorted(line.right for line in lines)[-1 - spare]


def _has_cells(line: TextLine, is_full: bool) -> bool:
    """A justified line with few words has wide gaps too, but they are even."""
    if next(line.pieces(_CELL_GAP)) is line:
        return False
    gaps = [(word.left - before.right) / line.size for before, word in pairwise(line.words)]
    return not (is_full and max(gaps) < min(2 * _CELL_GAP, 3 * min(gaps)))


def _is_typed(blocks: list[list[TextLine]]) -> bool:
    """Whether the prose is in a monospaced font, which is then no sign of code."""
    monospaced = [line.is_monospaced for block in blocks for line in block]
    return sum(monospaced) > 0.8 * len(monospaced) and is_prose("\n\n".join(map(_plain, blocks)))


def _plain(block: list[TextLine]) -> str:
    return "\n".join(line.text for line in block)


def _passages(lines: list[_SetLine]) -> list[_Passage]:
    passages: list[_Passage] = []
    latest: _Passage = []
    for line in lines:
        if not (latest and _continues(latest, line)):
            latest = _interrupted(passages, line) or []
            if not latest:
                passages.append(latest)
        latest.append(line)
    return passages


def _continues(passage: _Passage, line: _SetLine) -> bool:
    last = passage[-1]
    if passage[0].is_code:
        return line.is_code and _is_same_size(last, line)
    if last.is_row or line.is_row:
        return False
    if not _is_same_size(last, line):  # Text that was recognised in a scan has a size for each line.
        is_next = last.column == line.column and 0 < line.line.baseline - last.line.baseline < 1.6 * line.line.size
        return is_next and 0.8 < last.line.size / line.line.size < 1.25 and _is_in_mid_sentence(last, line)
    if last.column != line.column:
        return _resumes(passage, line)
    if line.is_after_gap:
        return _is_in_mid_sentence(last, line) and line.line.baseline - last.line.baseline < 2.6 * line.line.size
    shift = line.indent - last.indent
    if line.is_code:  # An address or a name may fill a line of prose.
        return not last.ends_sentence and abs(shift) < 0.5 and len(line.line.words) < 3 and _is_full(last, line)
    if _is_in_mid_sentence(last, line):
        return True
    if line.is_item and (last.ends_sentence or passage[0].is_item or not line.text[0].isalnum()):
        return False
    if last.line.is_bold != line.line.is_bold and last.room > 1:
        return False
    if abs(shift / 2 + (last.room - line.room) / -2) < 0.2 and min(last.indent, line.indent) > 0.5 < abs(shift):
        return not last.ends_sentence and (line.line.is_bold or last.room < 0.25 * last.measure)  # Both are centred.
    hangs = len(passage) == 1 and (passage[0].is_item or not last.ends_sentence)
    if (shift > 0.6 and not hangs) or (shift < -0.6 and len(passage) > 1 and last.ends_sentence):
        return False
    return _is_full(last, line)


def _interrupted(passages: list[_Passage], line: _SetLine) -> _Passage | None:
    """The paragraph that this line goes on with, after footnotes, a figure or a table."""
    for passage in reversed(passages[-_MOST_INTERRUPTIONS:]):
        last = passage[-1]
        if _is_same_size(last, line) and not CAPTION.match(passage[0].text) and not last.is_row:
            if not passage[0].is_code and len(passage) + len(last.line.words) > 4:
                is_open = not last.ends_sentence and (last.column != line.column or _is_in_mid_sentence(last, line))
                return passage if is_open and line.is_after_gap and _resumes(passage, line) else None
        elif last.line.size > 1.1 * line.line.size and not line.text[0].islower():
            break
    return None


def _resumes(passage: _Passage, line: _SetLine) -> bool:
    """In another column, where only the words and the indent can tell."""
    last = passage[-1]
    if line.is_code or line.is_row or CAPTION.match(line.text):
        return False
    if _is_in_mid_sentence(last, line):
        return True
    if line.is_item or line.line.is_bold != last.line.is_bold or line.indent > max(last.indent, 0) + 0.6:
        return False
    if last.ends_sentence:
        return len(passage) > 1 and last.room < 0.2 and passage[0].indent > last.indent + 0.6
    return (len(passage) > 1 or last.indent < 3) and len(last.text) > 20 and _is_full(last, line)


def _is_in_mid_sentence(last: _SetLine, line: _SetLine) -> bool:
    if line.is_code or (line.is_item and not _BROKEN_WORD.search(last.text[-2:])) or not line.text[0].islower():
        return False
    if _BROKEN_WORD.search(last.text[-2:]):
        return True
    is_long = last.room < 0.45 * last.measure and len(last.line.words) > 2
    return is_long and not last.ends_sentence and last.text[-1] not in "{};"


def _is_full(last: _SetLine, line: _SetLine) -> bool:
    """Whether the next word did not fit. Lines that were wrapped by their number of letters are more ragged."""
    word = line.line.words[0]
    needed = (word.right - word.left) / word.size if word.text[0] < "\u0e00" else 1
    return last.room < needed + 0.5 + last.measure * (0.06 if last.ends_sentence else 0.15)


def _is_same_size(one: _SetLine, other: _SetLine) -> bool:
    tolerance = 0.2 if one.is_code != other.is_code else 0.06
    return abs(one.line.size - other.line.size) <= tolerance * one.line.size


def _listing(passage: _Passage) -> str:
    """With the indentation, alignment and empty lines that the places of its words show."""
    words = [word for each in passage for word in each.line.words]
    advance = max(median((word.right - word.left) / len(word.text) for word in words), 0.1)
    margin = min(each.indent for each in passage)
    rows = []
    for _, column in groupby(passage, lambda each: each.column):
        for at, each in enumerate(column):
            row = " " * min(round((each.indent - margin) * each.line.size / advance), _WIDEST_LISTING)
            end = each.line.left
            for word in each.line.words:
                row += " " * min(int((word.left - end) / advance + 0.65), _WIDEST_LISTING) + word.text
                end = word.right
            rows += ["", row] if at and each.is_after_gap else [row]
    return code_block("\n".join(rows), "")
