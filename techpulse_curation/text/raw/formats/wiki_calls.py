"""A template's use in a page: its name, its arguments and what stands around it."""

import re
from collections.abc import Callable
from datetime import date
from typing import NamedTuple

from mwparserfromhell import nodes
from mwparserfromhell.wikicode import Wikicode

_MAX_NAME = 200


class WikiPage(NamedTuple):
    hidden_links: frozenset[str] = frozenset()
    """The namespaces whose links are no prose."""
    title: str = ""
    saved: date | None = None
    """It stands for today, so that the text does not depend on when it is read."""
    is_english: bool = True


class TemplateCall:
    """An argument is rendered when it is asked for, and once only. One that is missing is empty."""

    def __init__(self, template: nodes.Template, render: Callable[[Wikicode], str], page: WikiPage, before: str):
        self.page, self.before, self._render = page, before, render
        self._rendered: dict[str, str] = {}
        self._arguments = {str(each.name).strip(): each.value for each in template.params}
        first = template.name.nodes[0] if template.name.nodes else ""
        name, colon, _ = (str(first) if isinstance(first, nodes.Text) else "").strip().partition(":")
        if colon and name.lower() == "template":
            name, colon = str(first).partition(":")[2].strip(), ""
        self.written = " ".join(name[:_MAX_NAME].replace("_", " ").split())
        self.name = self.written.lower() + colon
        """In lower case. That of a parser function ends with its colon, and what follows is the argument 0."""
        if colon:
            self._arguments["0"] = Wikicode([nodes.Text(str(first).partition(":")[2]), *template.name.nodes[1:]])

    def __getitem__(self, name: int | str) -> str:
        if (name := str(name)) not in self._rendered:
            self._rendered[name] = self._render(self._arguments[name]).strip() if name in self._arguments else ""
        return self._rendered[name]

    @property
    def names(self) -> list[str]:
        return list(self._arguments)

    @property
    def count(self) -> int:
        """Of the unnamed arguments."""
        return sum(1 for name in self._arguments if re.fullmatch("[1-9][0-9]*", name))

    @property
    def values(self) -> list[str]:
        return [self[number + 1] for number in range(self.count)]

    def first(self, *names: int | str) -> str:
        """The first of these arguments that holds anything."""
        return next(filter(None, map(self.__getitem__, names)), "")

    def joined(self, separator: str = " ") -> str:
        return separator.join(filter(None, self.values))
