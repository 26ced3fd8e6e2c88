"""Writes blocks as text, with code and tables marked as in Markdown so that later stages can tell them from prose."""

import re
from collections.abc import Iterable

from techpulse_curation.text.extracted.first_release.outline import BlockKind, FirstOutline


def render(outline: FirstOutline, chosen: Iterable[int]) -> str:
    pieces = []
    previous_group = None
    for index in chosen:
        block = outline.blocks[index]
        box = outline.boxes[block.box]
        is_item = box.tag == "li" and box.start == index
        # The rows of a table and the items of a list follow each other without an empty line.
        group = box.parent if is_item or block.kind == BlockKind.ROW else None
        if group is not None and outline.boxes[group].tag in ("thead", "tbody", "tfoot"):
            group = outline.boxes[group].parent
        pieces.append("\n" if group is not None and group == previous_group else "\n\n")
        pieces.append(
            _fenced(block.text) if block.kind == BlockKind.CODE else f"- {block.text}" if is_item else block.text
        )
        previous_group = group
    return "".join(pieces[1:])


def _fenced(code: str) -> str:
    fence = "`" * max((len(run) + 1 for run in re.findall("`{3,}", code)), default=3)
    return f"{fence}\n{code}\n{fence}"
