"""Flattens a parsed page into blocks of text, and the boxes (block-level elements) that hold them."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from enum import IntEnum
from itertools import accumulate, compress, pairwise

from selectolax.lexbor import LexborNode

from techpulse_curation.text.extracted.page.limits import MAX_TAGS, LimitError

# A longer cell, or one of more blocks, belongs to a table that lays out the page.
MAX_CELL_CHARACTERS = 600
MAX_CELL_BLOCKS = 3

_SKIPPED = frozenset(
    """-comment applet audio button canvas datalist embed footer iframe img input link map meta nav noembed noframes
    object rp rt script select source style svg template textarea title video annotation annotation-xml""".split()  # noqa: SIM905
)
_INLINE = frozenset(
    """a abbr acronym b bdi bdo big cite code data del dfn em font i ins kbd label mark math mfrac mi mn mo mrow msqrt
    msub msubsup msup mtext nobr picture q ruby s samp semantics small span strike strong sub sup time tt u var
    wbr""".split()  # noqa: SIM905
)
_CODE_LINES = ("br", "div", "p", "li", "tr")
_CELLS = ("td", "th")
_PERMALINKS = frozenset("¶#§\u200b\uf0c1")
_EXPONENT = re.compile(r"[-−]?\d")


class BlockKind(IntEnum):
    PROSE = 0
    CODE = 1
    ROW = 2


@dataclass(slots=True)
class Box:
    tag: str
    names: str
    """Its class, id, role and itemprop, and `hidden` if it is."""
    parent: int
    start: int
    end: int = 0
    """It holds `blocks[start:end]`."""


@dataclass(slots=True)
class Block:
    text: str
    box: int
    kind: BlockKind = BlockKind.PROSE
    linked: int = 0
    """How many of its characters are inside links."""
    marked: int = 0
    """How many are inside other inline elements."""


@dataclass
class FirstOutline:
    blocks: list[Block] = field(default_factory=list)
    boxes: list[Box] = field(default_factory=list)
    """In document order, from the body on. Each holds at least one block."""

    def keeping(self, wanted: Sequence[bool]) -> "FirstOutline":
        """The same page with only some of its blocks."""
        kept_before = [0, *accumulate(map(int, wanted))]
        numbers = {0: 0}
        boxes: list[Box] = []
        for number, box in enumerate(self.boxes):
            if (start := kept_before[box.start]) < (end := kept_before[box.end]):
                numbers[number] = len(boxes)
                boxes.append(Box(box.tag, box.names, numbers[box.parent], start, end))
        blocks = compress(self.blocks, wanted)
        return FirstOutline(
            [Block(old.text, numbers[old.box], old.kind, old.linked, old.marked) for old in blocks], boxes
        )


def outline_of(body: LexborNode) -> FirstOutline:
    return _Walk().run(body)


class _Walk:
    """One pass over the tree, with a stack of its own because pages nest deeper than Python recurses."""

    def __init__(self) -> None:
        self.blocks: list[Block] = []
        self.boxes = [Box("body", "", 0, 0)]
        self.box = 0
        self.cell_ends: dict[int, list[int]] = {}  # By the box of each open row.
        self.pieces: list[str] = []
        self.linked = self.marked = 0

    def run(self, body: LexborNode) -> FirstOutline:
        pieces = self.pieces
        stack: list[tuple[LexborNode, str]] = []
        links = marks = elements = 0
        node = body.first_child
        while node is not None or stack:
            if node is None:
                node, tag = stack.pop()
                if tag == "a":
                    links -= 1
                elif tag in _INLINE:
                    marks -= 1
                else:
                    self._close_box(node)
            elif (text := node.text_content) is not None:
                if not (text.isspace() or (links and text in _PERMALINKS)):
                    pieces.append(text)
                    if links:
                        self.linked += len(text.strip())
                    elif marks:
                        self.marked += len(text.strip())
                elif pieces:
                    pieces.append(" ")
            elif (tag := node.tag or "") in _SKIPPED:
                pass
            elif (child := node.first_child) is None and tag not in _CELLS:
                self._break_line(tag)
            elif tag in ("pre", "listing", "xmp"):
                self._add_code(node)
            else:
                if (elements := elements + 1) > MAX_TAGS:  # The parser copies misnested tags, without bound.
                    raise LimitError(f"the page has more than {MAX_TAGS:,} tags")
                if tag == "a":
                    links += 1
                elif tag in _INLINE:
                    marks += 1
                    if tag == "sup":
                        self._mark_exponent(child)
                else:
                    self._open_box(tag)
                stack.append((node, tag))
                node = child
                continue
            node = node.next
        self._end_block()
        self.boxes[0].end = len(self.blocks)
        return FirstOutline(self.blocks, self.boxes)

    def _open_box(self, tag: str) -> None:
        if self.pieces:
            self._end_block()
        self.boxes.append(Box(tag, "", self.box, len(self.blocks)))
        self.box = len(self.boxes) - 1

    def _close_box(self, node: LexborNode) -> None:
        if self.pieces:
            self._end_block()
        box = self.boxes[self.box]
        if box.tag == "tr":
            self._join_cells(self.box)
        elif box.tag in _CELLS:
            self.cell_ends.setdefault(box.parent, []).append(len(self.blocks))
        box.end = len(self.blocks)
        if box.end > box.start:
            box.names = _names(node)
        else:
            self.boxes.pop()
        self.box = box.parent

    def _mark_exponent(self, first: LexborNode | None) -> None:
        """Or two to the power of 32 would read 232."""
        if first and self.pieces and self.pieces[-1][-1:].isdigit() and _EXPONENT.match(first.text_content or ""):
            self.pieces.append("^")

    def _break_line(self, tag: str) -> None:
        if not self.pieces or tag in _INLINE:
            return
        # The parser lets no NUL through, so it can stand for a line break until white space has been collapsed.
        if tag == "br" and "\0" not in "".join(self.pieces[-2:]).rstrip()[-1:]:
            self.pieces.append("\0")
        else:
            self._end_block()

    def _end_block(self) -> None:
        text = " ".join("".join(self.pieces).split())
        if "\0" in text:
            text = "\n".join(filter(None, map(str.strip, text.split("\0"))))
        if text:
            self.blocks.append(Block(text, self.box, BlockKind.PROSE, self.linked, self.marked))
        self.pieces.clear()
        self.linked = self.marked = 0

    def _add_code(self, pre: LexborNode) -> None:
        self._open_box("pre")
        code = _code_text(pre)
        if code and not _is_line_numbers(code):
            self.blocks.append(Block(code, self.box, BlockKind.CODE))
        self._close_box(pre)

    def _join_cells(self, row: int) -> None:
        """Makes one block of a row of data."""
        start, ends = self.boxes[row].start, self.cell_ends.pop(row, [])
        bounds = list(pairwise([start, *ends]))
        if not ends or ends[-1] != len(self.blocks) or any(end - first > MAX_CELL_BLOCKS for first, end in bounds):
            return
        blocks = self.blocks[start:]
        texts = [" ".join(block.text for block in self.blocks[first:end]) for first, end in bounds]
        continues_table = (
            start > self.boxes[self.boxes[row].parent].start and self.blocks[start - 1].kind == BlockKind.ROW
        )
        if (
            sum(map(bool, texts)) < (1 if continues_table else 2)
            or any(block.kind != BlockKind.PROSE for block in blocks)
            or max(map(len, texts)) > MAX_CELL_CHARACTERS
        ):
            return
        line = " | ".join(text.replace("\n", " ").replace("|", "\\|") for text in texts)
        linked, marked = sum(block.linked for block in blocks), sum(block.marked for block in blocks)
        self.blocks[start:] = [Block(f"| {line} |", row, BlockKind.ROW, linked, marked)]
        del self.boxes[row + 1 :]


def _names(node: LexborNode) -> str:
    values = node.attributes
    if not values:
        return ""
    style = values.get("style")
    hidden = "hidden" in values or (style and "display:none" in style.replace(" ", ""))
    names = (values.get("class"), values.get("id"), values.get("role"), values.get("itemprop"), hidden and "hidden")
    return " ".join([name for name in names if name])


def _code_text(pre: LexborNode) -> str:
    """Highlighters end lines with <br> or wrap each in a <div>, as often as they use a newline."""
    for node in reversed(pre.css(f"{', '.join(_CODE_LINES)}, button, script, style, span.lineno, span.linenos")):
        if node.tag not in _CODE_LINES:
            node.decompose()
        elif node.tag == "br" or not _ends_line(node):
            node.insert_after("\n")
    return pre.text().replace("\xa0", " ").rstrip().lstrip("\n")


def _is_line_numbers(code: str) -> bool:
    numbers = code.split() if code[-1].isdigit() else []
    return len(numbers) > 2 and all(number == str(line) for line, number in enumerate(numbers, 1))


def _ends_line(node: LexborNode) -> bool:
    if node.next and node.next.text_content == "\n":
        return True
    while node.last_child:
        node = node.last_child
        if node.tag in _CODE_LINES:  # It has been ended already.
            return True
    return (node.text_content or "").endswith("\n")
