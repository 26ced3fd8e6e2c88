"""Finds a code block's language, and takes its line numbers away."""

import re
from collections.abc import Iterator

from techpulse_curation.text.extracted.page import traits as t
from techpulse_curation.text.extracted.page.outline import Outline
from techpulse_curation.text.extracted.page.writing import NUMBER_MARK

_NAME = rb"([a-z][\w+#.-]{0,24})"
_STATED = re.compile(
    rb"""\sdata-(?:code-|tagsearch-)?lang(?:uage)?=["']?%b|["'=\s](?:mw-highlight-lang-|(?:language|lang)[-:]"""
    rb"""|brush: ?|highlight-source-|src src-)%b""" % (_NAME, _NAME),
    re.I,
)
_CLASSES = re.compile(rb"""\s(?:class|lang|data-mode|data-enlighter-language)=("[^"]*|'[^']*|\S*)""", re.I)
# A class that only names the language cannot be told from any other, unless the name is known.
_KNOWN = frozenset(
    """apache asm bash batch c clojure cmake coffeescript console cpp c++ csharp cs css dart diff docker dockerfile
    elixir erlang fortran fsharp go golang graphql groovy haskell hcl html http ini java javascript js json jsx julia
    kotlin latex lisp lua makefile markdown matlab nginx nix objc objectivec ocaml perl php powershell protobuf py
    pycon python python3 r rb rst ruby rust scala scheme scss sh shell sql swift toml ts tsx typescript vb vbnet xml
    yaml yml zig zsh""".split()  # noqa: SIM905
)
_NO_LANGUAGE = frozenset("none text plain plaintext txt default auto undefined null nohighlight generic".split())  # noqa: SIM905
_WRAPPERS, _FIRST_NODES = 8, 12

_MARK = chr(NUMBER_MARK)
_NUMBERED_LINE = re.compile(rf" *(\d{{1,9}})[.:|]? *{_MARK}(.*)")


def code_language(outline: Outline, node: int) -> str:
    """As the page names it. Empty if it does not."""
    for tag in _opening_tags(outline, node):
        if stated := _STATED.search(tag):
            name = (stated[1] or stated[2]).decode().lower()
            return "" if name in _NO_LANGUAGE else name
        for each in b" ".join(value.lstrip(b"\"'") for value in _CLASSES.findall(tag)).decode().lower().split():
            if (name := each.removeprefix("highlight-").removeprefix("type-")) in _KNOWN:
                return name
    return ""


def _opening_tags(outline: Outline, index: int) -> Iterator[bytes]:
    """Of the block, of a <code> at its start, and of the wrappers around it, which hold little else."""
    nodes, tag = outline.nodes[["source", "end", "parent", "size", "traits", "holds"]], outline.skeleton.tag
    source, end, parent, size, _, _ = nodes.item(index)
    for inner, _, _, _, traits, _ in nodes[index + 1 : min(index + _FIRST_NODES, end)].tolist():
        if traits & t.CODE and inner >= 0:
            yield tag(inner)
    for _ in range(_WRAPPERS):
        if source >= 0:
            yield tag(source)
        source, _, above, around, _, holds = nodes.item(parent)
        if not parent or around > size * 1.2 + 120 or holds & t.PARAGRAPH:
            return
        parent = above


def without_line_numbers(code: str) -> str:
    """A marked number has an element of its own at the start of its line. They go if they count all the lines."""
    lines = code.rstrip().lstrip("\n").split("\n")
    if _MARK in code and len(lines) > 1:
        numbered = [found for line in lines if (found := _NUMBERED_LINE.fullmatch(line))]
        numbers = [int(found[1]) for found in numbered]
        if len(numbers) == len(lines) and _count_up(numbers) and any(found[2] for found in numbered):
            lines = [found[2] for found in numbered]
            margin = min((len(line) - len(line.lstrip(" ")) for line in lines if line.strip()), default=0)
            lines = [line[margin:] for line in lines]
    # An empty line's element holds a space, or it would have no height.
    return "\n".join("" if line == " " else line for line in lines).replace(_MARK, "").rstrip()


def is_gutter(code: str) -> bool:
    """Whether it is only a column of consecutive numbers."""
    numbers = code.split("\n") if code[-1:].isdigit() else []
    return (
        bool(numbers)
        and all(each.strip().isdecimal() and len(each) < 12 for each in numbers)
        and _count_up(list(map(int, numbers)))
    )


def _count_up(numbers: list[int]) -> bool:
    return numbers == list(range(numbers[0], numbers[0] + len(numbers)))
