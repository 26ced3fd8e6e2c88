"""A formula's markup, copied out of the page so that it can be rearranged and safely recursed over."""

from collections.abc import Iterator
from dataclasses import dataclass, field

from selectolax.lexbor import LexborNode

MAX_DEPTH = 120  # Markup that lies deeper within one formula is flattened to its text.
TEXT = "-text"
# HTML does not know that `<mml:none/>` closes itself, and makes children of what follows it.
_EMPTY = {"mspace", "none", "mprescripts", "maligngroup", "malignmark"}


@dataclass(slots=True)
class Element:
    tag: str
    children: list["Element"] = field(default_factory=list)
    attributes: dict[str, str] = field(default_factory=dict)
    value: str = ""

    def get(self, name: str) -> str:
        return self.attributes.get(name, "")

    @property
    def classes(self) -> set[str]:
        return set(self.get("class").split())

    @property
    def text(self) -> str:
        return "".join(element.value for element in self.walk())

    @property
    def parts(self) -> list["Element"]:
        """The children, without the white space between them."""
        return [child for child in self.children if child.tag != TEXT or child.value.strip()]

    def walk(self) -> Iterator["Element"]:
        stack = [self]
        while stack:
            yield (element := stack.pop())
            stack += reversed(element.children)

    def find(self, name: str) -> "Element | None":
        """The first element with this tag or class."""
        return next((element for element in self.walk() if element.tag == name or name in element.classes), None)


def copy(node: LexborNode, depth: int = 0) -> Element:
    if node.is_text_node or depth > MAX_DEPTH:
        return Element(TEXT, value=node.text())
    element = Element((node.tag or "").rpartition(":")[2], [], {k: v or "" for k, v in node.attributes.items()})
    for child in node.iter(include_text=True):
        if not child.is_comment_node:
            element.children.append(copied := copy(child, depth + 1))
            if copied.tag in _EMPTY:
                element.children += copied.children
                copied.children = []
    return element
