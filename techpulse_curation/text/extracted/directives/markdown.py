"""Takes site generators' syntax out of Markdown, and leaves every other line as it is.

A CommonMark parser would not do: it takes the indented prose of a note for code, and a fence in a component for HTML.
"""

import re
from collections.abc import Iterator
from itertools import groupby, takewhile
from textwrap import dedent

from techpulse_curation.text.backticks import code_block
from techpulse_curation.text.extracted.directives.labels import ADMONITIONS, CODE, UNSEEN, UNTITLED, VERSIONS, label
from techpulse_curation.text.extracted.directives.shortcodes import Shortcodes

MAX_NESTING = 20
"""Deeper directives stay as they are."""

_FENCE = re.compile(r"(?P<margin>(?:[ \t>]|(?:[-*+]|\d++[.)]) )*+)(?P<mark>`{3,}+(?!.*`)|~{3,}+)(?P<info>.*)")
_TITLED = frozenset(
    {"admonition", "details", "dropdown", "tab", "tab-item", "card", "grid-item-card", "topic", "margin"}
)
_MYST_NAMES = ADMONITIONS | CODE | UNSEEN | UNTITLED | _TITLED | {*VERSIONS, "math"}
_COLONS = re.compile(r"(?P<margin> *+)(?P<mark>:{3,}+|/{3,}+(?= \w|$))(?P<info>.*)")
_MYST = re.compile(r" *+\{(?P<name>[a-z][\w:-]*+)\}(?P<argument>.*)")
_CONTAINER = re.compile(r" *+(?:\{[^}]*?\.(?:callout-)?)?(?P<name>[\w.-]*+)(?:.*\})?[ \[|]*+(?P<argument>.*?)\]?")
_INDENTING = re.compile(r"""(?P<margin> *+)(?:(?:!!!|\?\?\?\+?) ++(?P<name>[\w-]++)|===\+?(?= "))(?P<rest>.*)""")
_HIGHLIGHT = re.compile(
    r"""(?P<margin> *+)\{(?:%-?|\{[<%]) *+(?P<name>highlight|codeblock)\b *+"?(?P<language>[\w+#-]*+).*\} *+"""
)
_PRE = re.compile(r" *+<pre\b", re.I)
_COMMENT = re.compile(r" {0,3}<!--(?!.*-->)")
_SCRIPT = re.compile(r" {0,3}<(script|style)[\s>]", re.I)
_MODULE = re.compile(r"""import (?:[\w*{}, ]+ from )?["'][^"']++["'];?$|import \{$""")
_EXPORT = re.compile(r"export (?:const|default|function|let|\{)")
_OPTION = re.compile(r"\s*+:[\w-]++:(?:\s|$)")
_ITEM = re.compile(r" *+(?:[-*+]|\d{1,9}[.)]) {1,4}(?=\S)")
_HEADING = re.compile(r"\s*+(?:# ++(?P<atx>.+?)[ #]*+|(?P<setext>\S.*+)\n={3,}+ *+)\r?$", re.M)
_MARKS = re.compile(r"!\[[^\[\]]*+\]\([^()]*+\)|\]\([^()]*+\)|<[a-z/][^<>]*+>|[`*\[]")

Run = tuple[str, bool]
"""Some whole lines, and whether they are code."""


def without_directives(text: str, *, is_mdx: bool, is_template: bool) -> tuple[str, int]:
    """The text, and the number of changes. With none, it is the same text."""
    blocks, shortcodes = Blocks(is_mdx), Shortcodes(text, is_template=is_template)
    written: list[str] = []
    for is_code, group in groupby(blocks.pieces(re.split(r"\r?\n", text)), lambda piece: piece[1]):
        lines = "".join(f"{piece}\n" for piece, _ in group)
        written.append(lines if is_code else re.sub(r"\n{3,}", "\n\n", shortcodes.remove(lines)))
    count = blocks.count + shortcodes.count
    return "".join(written).strip("\n") + "\n" if count else text, count


def first_heading(text: str) -> str:
    """If the text begins with one of the first level."""
    found = _HEADING.match(text[:500])
    return _MARKS.sub("", found["atx"] or found["setext"]) if found else ""


class Blocks:
    def __init__(self, is_mdx: bool) -> None:
        self.count = 0
        self._is_mdx = is_mdx

    def pieces(self, lines: list[str], depth: int = 0) -> Iterator[Run]:
        at, items, in_paragraph = 0, [0], False  # `items` has the indentation of each open list item.
        while at < len(lines):
            line, end = lines[at], at + 1
            indentation = _indentation(line)
            while line.strip() and not in_paragraph and indentation < items[-1]:
                items.pop()
            is_indented = indentation >= items[-1] + 4 and not (in_paragraph or self._is_mdx)
            block = None if is_indented and not _FENCE.match(line) else self._block(lines, at, depth, in_paragraph)
            if block:
                end, pieces = block
                yield from pieces
            else:
                yield line, is_indented and bool(line.strip())
            if not is_indented and (item := _ITEM.match(line)):
                items = [*(each for each in items if each <= indentation), item.end()]
            at, in_paragraph = end, bool(line.strip()) and not (block or is_indented or line.startswith("#"))

    def _block(self, lines: list[str], at: int, depth: int, in_paragraph: bool) -> tuple[int, list[Run]] | None:
        """Where the block that begins here ends, and what it becomes."""
        line, may_nest = lines[at], depth < MAX_NESTING
        if found := _FENCE.match(line):
            mark = found["mark"]
            end = _find(lines, at, rf"^[\s>]*+{mark}{mark[0]}*+\s*+$")
            directive = _MYST.match(found["info"])
            # Any other is code, as R Markdown's ```{r} is.
            if directive and may_nest and directive["name"] in _MYST_NAMES:
                name, argument = directive.groups()
                return end + 1, self._directive(found["margin"], name, argument, lines[at + 1 : end], depth)
            return end + 1, [("\n".join(lines[at : end + 1]), True)]
        if found := _HIGHLIGHT.fullmatch(line):
            end = _find(lines, at, rf"\{{[%<]-? *+(?:end|/ *+){found['name']}")
            return end + 1, self._directive(
                found["margin"], "code", found["language"], ["", *lines[at + 1 : end]], depth
            )
        if _PRE.match(line):
            end = _find(lines, at - 1, "(?i)</pre>")
            return end + 1, [("\n".join(lines[at : end + 1]), True)]
        if (found := _SCRIPT.match(line)) and (after := self._end_of_script(lines, at, found[1])):
            self.count += 1
            return after, []
        if _COMMENT.match(line) and (end := _find(lines, at, "-->|<!--")) < len(lines) and "-->" in lines[end]:
            return end + 1, [("\n".join(lines[at : end + 1]), False)]  # It may have a fence in it.
        if may_nest and (found := _INDENTING.fullmatch(line)):
            end = next((n for n in range(at + 1, len(lines)) if _is_outside(lines[n], found["margin"])), len(lines))
            title = found["rest"].partition('"')[2].rpartition('"')[0]
            name = (found["name"] or "").lower()
            body = ["", *lines[at + 1 : end]]
            return end, self._directive(found["margin"], name, title or name.capitalize(), body, depth)
        if found := _COLONS.fullmatch(line.rstrip()):
            return self._container(found, lines, at, depth)
        if not in_paragraph and (_MODULE.match(line) or (self._is_mdx and _EXPORT.match(line))):
            end = _find(lines, at, r"^\s*+$")
            if self._is_mdx or re.search(r"""["'](?:@|\.\.?/)""", "".join(lines[at:end])):
                self.count += 1
                return end, []
        return None

    @staticmethod
    def _end_of_script(lines: list[str], at: int, tag: str) -> int | None:
        end = at if f"</{tag}>" in lines[at] else _find(lines, at, rf"</{tag}>|<{tag}[\s>]")
        return end + 1 if end < len(lines) and lines[end].rstrip().endswith(f"</{tag}>") else None

    def _container(self, found: re.Match[str], lines: list[str], at: int, depth: int) -> tuple[int, list[Run]] | None:
        """Each mark is read alone, since dialects nest them differently, and some never close them."""
        if found["mark"][0] == "/" and found["info"] and found["info"].split()[0] not in ADMONITIONS | _TITLED:
            return None
        named = _MYST.match(found["info"]) or _CONTAINER.fullmatch(found["info"][:300])
        name, argument = (named["name"].lower(), named["argument"]) if named else ("", "")
        if name in CODE | UNSEEN and found["info"].startswith("{"):
            end = _find(lines, at, rf"^\s*+{found['mark']}\s*+$")
            return end + 1, self._directive(found["margin"], name, argument, lines[at + 1 : end], depth)
        end = next((n for n in range(at + 1, len(lines)) if not _OPTION.match(lines[n])), len(lines))
        return end, self._directive(found["margin"], name, argument, [], depth)

    def _directive(self, margin: str, name: str, argument: str, body: list[str], depth: int) -> list[Run]:
        self.count += 1
        options = len(list(takewhile(_OPTION.match, body)))
        content, argument = dedent("\n".join(body[options:])).strip("\n"), argument.strip()
        if name in UNSEEN:
            return []
        if name in CODE:
            pieces = [(code_block(content, argument.partition(" ")[0] if name.startswith("code") else ""), True)]
        elif name == "math":
            pieces = [(f"$${argument}{content}$$", True)]
        else:
            inner = self.pieces(content.split("\n"), depth + 1)
            pieces = [("", False), (label(name, argument), False), ("", False), *inner, ("", False)]
        return [(re.sub(r"(?m)^(?=.)", margin, text), is_code) for text, is_code in pieces]


def _find(lines: list[str], after: int, pattern: str) -> int:
    """The next line that has the pattern, or the end."""
    search = re.compile(pattern).search
    return next((number for number in range(after + 1, len(lines)) if search(lines[number])), len(lines))


def _indentation(line: str) -> int:
    return len(line[: len(line) - len(line.lstrip())].expandtabs(4))


def _is_outside(line: str, margin: str) -> bool:
    return bool(line.strip()) and _indentation(line) <= len(margin)
