"""Copies text from the markup as a reader sees it. Control characters mark what the renderer must spell out."""

from typing import Any

from techpulse_curation.text.extracted.page import traits as t
from techpulse_curation.text.extracted.page.compiled import NEWLINE, SPACE, TAB, Bytes, Records, helper

CODE_MARK, SUPERSCRIPT_MARK, SUBSCRIPT_MARK, NUMBER_MARK = b"\1\2\3\4"
"""Each stands before and after its text."""

MAX_TOOLBAR = 24

_AMPERSAND, _A, _L, _G, _HASH, _LESS, _GREATER, _RETURN = b"&alg#<>\r"
_NO_MARKS = dict.fromkeys((CODE_MARK, SUPERSCRIPT_MARK, SUBSCRIPT_MARK, NUMBER_MARK))


def without_marks(text: str) -> str:
    return text.translate(_NO_MARKS)


@helper
def write_text(markup: Bytes, node: Any, text: Bytes, start: int, end: int, verbatim: bool) -> int:
    """Adds a text to the block `text[start:end]`, and returns its new end."""
    at, stop = node.start, node.stop
    while at < stop:
        byte = markup[at]
        at += 1
        if byte == _AMPERSAND:
            byte, at = entity(markup, at)
        elif byte >= 0xC2 and _is_unseen(markup, at - 1):
            at += 1 if byte == 0xC2 else 2
            continue
        if byte > SPACE or (verbatim and (byte == SPACE or byte == NEWLINE or byte == TAB)):  # noqa: SIM109
            text[end] = byte
            end += 1
        elif not verbatim and (byte == SPACE or TAB <= byte <= _RETURN):
            end = write_space(text, start, end)
    return end


@helper
def entity(markup: Bytes, at: int) -> tuple[int, int]:
    """The byte for what follows an ampersand, and where that ends. The parser writes &amp; &#13; &lt; &gt; &nbsp;"""
    name = markup[at]
    if name == _A:
        return _AMPERSAND, at + 4
    if name == _HASH:
        return _RETURN, at + 4
    return (_LESS, at + 3) if name == _L else (_GREATER, at + 3) if name == _G else (SPACE, at + 5)


@helper
def write_space(text: Bytes, start: int, end: int) -> int:
    text[end] = SPACE
    return end + (end > start and text[end - 1] != SPACE and text[end - 1] != NEWLINE)


@helper
def _is_unseen(markup: Bytes, at: int) -> bool:
    """A soft hyphen, a zero-width space, a word joiner, a byte order mark, or an icon font's private character."""
    first, second = markup[at], markup[at + 1]
    if first < 0xE2:
        return bool(first == 0xC2 and second == 0xAD)
    point = (first & 0x1F) << 12 | (second & 0x3F) << 6 | markup[at + 2] & 0x3F
    return bool(point == 0x200B or point == 0x2060 or point == 0xFEFF or 0xE000 <= point < 0xF8FF)


@helper
def write_code(markup: Bytes, nodes: Records, root: int, text: Bytes, start: int) -> int:
    """Highlighters end lines with <br>, or wrap each in an element, as often as they use a newline."""
    end = line_start = start
    index, current, wraps = root + 1, root, not nodes[root].traits & (t.PRE | t.KEEPS_SPACES)
    spare_newline = spare_break = False  # Whether one that comes next is the line end that was just written.
    while index < nodes[root].end or current != root:
        node = nodes[current]
        if index >= node.end:
            if _is_line(nodes, current) and (end == line_start or text[end - 1] != NEWLINE):
                text[end] = NEWLINE
                end, spare_newline, spare_break = end + 1, True, node.traits & t.INLINE != 0
            elif node.written >= 0 and not node.traits & t.LITERAL and text[end - 1] != NEWLINE:
                text[end] = NUMBER_MARK
                end += 1
            current = node.parent
            continue

        node = nodes[index]
        at_margin = end == start or text[end - 1] == NEWLINE
        is_no_code = _is_number_cell(nodes, index) or (end == start and _is_toolbar(node, nodes[root]))
        if node.traits & t.SKIPPED or is_no_code or _is_between_lines(nodes, index, root):
            index = node.end
            continue
        if node.traits & t.TEXT:
            node.start += spare_newline and markup[node.start] == NEWLINE
            end, spare_newline, spare_break = write_text(markup, node, text, start, end, True), False, False
        elif node.traits & t.BREAK:
            text[end] = NEWLINE
            end, spare_newline, spare_break = end + (not spare_break), wraps, False
        else:
            if _is_line(nodes, index):
                text[end] = NEWLINE
                line_start = end = end + (not at_margin)
            elif at_margin and node.size and node.end == index + 2 and not node.holds & t.WORDS:
                node.written = end  # It may be the line's number, which only all the lines together can tell.
            current = index
        index += 1
    return end


@helper
def _is_line(nodes: Records, index: int) -> bool:
    """An empty element is a line only if it is called one, or is one of a list or a table."""
    node = nodes[index]
    if node.traits & t.INLINE:
        return bool(node.traits & t.LINE and not node.holds & (t.LINE | t.BLOCK))
    if node.traits & t.CELL:
        return False
    is_blank = node.holds & t.BREAK or (node.holds & t.TEXT and node.end == index + 2)
    return bool(node.size or node.traits & (t.LINE | t.ITEM | t.ROW | t.PRE) or is_blank)


@helper
def _is_toolbar(node: Any, root: Any) -> bool:
    """The line with the language's name above the <code> in a <pre>, as chat programs have it."""
    is_beside_code = root.holds & t.CODE and not (node.traits | node.within | node.holds) & (t.CODE | t.LINE)
    return bool(node.traits & t.BLOCK and node.size <= MAX_TOOLBAR and is_beside_code and root.size > node.size)


@helper
def _is_number_cell(nodes: Records, index: int) -> bool:
    node = nodes[index]
    if not node.traits & t.CELL or node.holds & t.WORDS:
        return False
    following = node.end
    while following < nodes[node.parent].end and not nodes[following].traits & t.CELL:
        following = nodes[following].end
    return bool(following < nodes[node.parent].end)


@helper
def _is_between_lines(nodes: Records, index: int, root: int) -> bool:
    """The page's own indentation, outside <pre> or between the parts of a table or a list."""
    node = nodes[index]
    parent = nodes[node.parent]
    if not node.traits & t.TEXT or node.size:
        return False
    if parent.traits & (t.TABLE | t.ROW | t.LIST) or (parent.holds & t.ROW and not parent.traits & (t.PRE | t.CODE)):
        return True
    return bool(parent.holds & t.BLOCK and not (node.within & t.PRE or nodes[root].traits & t.KEEPS_SPACES))
