"""Stand-ins for every directive and role, Sphinx's among them. None reads a file, an address or the clock."""

import re
from itertools import takewhile
from typing import Any

from docutils import nodes, utils
from docutils.parsers.rst import Directive, directives, roles
from docutils.statemachine import StringList

from techpulse_curation.text.extracted.directives.labels import CODE, UNSEEN, label, role_words

_DIRECTIVE_NAME = re.compile(r"(?<![\w.:+-])[\w.:+-]+?(?= ?::(?:\s|\Z))")
_ROLE_NAME = re.compile(r"(?<![\w.:+-])[\w.:+-]++(?=`)|(?<=`):[\w.:+-]++")
_LEFT_TO_DOCUTILS = frozenset({"table", "list-table", "csv-table", "replace", "unicode"})
_OPTION = re.compile(r":([\w-]+):(?:\s+|$)(.*)")
_API = re.compile(
    r"\w+:[\w:-]+|auto\w+|(?:class|static|abstract)?method|function|class|data|attribute|property|exception|decorator"
    r"|envvar|option|cmdoption|describe|object|confval"
)
_SCRIPTS = {"sub": nodes.subscript, "subscript": nodes.subscript, "sup": nodes.superscript}
_FEWEST_WORDS_OF_PROSE = 4


def register_names(text: str) -> None:
    """docutils has no hook for a name that it does not know, so each word that may be one is registered."""
    for name in {name.lower() for name in _DIRECTIVE_NAME.findall(text)} - _LEFT_TO_DOCUTILS:
        directives.register_directive(name, AnyDirective)
    for run in set(_ROLE_NAME.findall(text)):
        name = run[run.find(":") + 1 : run.rfind(":")]
        roles.register_local_role(name, _any_role)


def _any_role(name: str, source: str, text: str, *_: Any, **__: Any) -> tuple[list[Any], list[Any]]:
    if name in ("math", "code"):
        return [(nodes.math if name == "math" else nodes.literal)(source, utils.unescape(text, True), role=name)], []
    words, is_code = role_words(name, utils.unescape(text))
    kind = nodes.literal if is_code else _SCRIPTS.get(name.replace("superscript", "sup"), nodes.inline)
    return [kind(source, words, role=name)], []


class AnyDirective(Directive):
    """It declares no arguments or options, so docutils refuses none, and hands over all its lines."""

    has_content = True

    def run(self) -> list[nodes.Node]:
        name = self.name.lower()
        arguments, options, content = self._parts()
        result = nodes.container(directive=name, argument=" ".join(arguments), options=options)
        if name in CODE:
            # Code that follows its directive without an empty line is a common slip.
            language = arguments.pop(0).split()[0] if self._has_argument else ""
            result += self._paragraph(options.get("caption", ""))
            code = "\n".join([*arguments, ""] * bool(arguments) + list(content))
            result += nodes.literal_block("", code, language=language if name.startswith(("code", "source")) else "")
        elif name == "math":
            result += nodes.math_block("", "\n".join([*arguments, *content]))
        elif name not in UNSEEN:
            result += self._heading(name, arguments, has_content=any(content))
            self.state.nested_parse(content, self.content_offset, result)
        return [result]

    @property
    def _has_argument(self) -> bool:
        return bool(self.block_text.partition("\n")[0].partition("::")[2].strip())

    def _parts(self) -> tuple[list[str], dict[str, str], StringList]:
        """Arguments and options end at the first empty line."""
        starts_at_once = self._has_argument or any(line.strip() for line in self.block_text.split("\n")[1:2])
        head = list(takewhile(str.strip, self.content)) if starts_at_once else []
        arguments = list(takewhile(lambda line: not _OPTION.match(line.lstrip()), head))
        if arguments == head and not self._has_argument:
            return [], {}, self.content
        options = {found[1]: found[2] for line in head[len(arguments) :] if (found := _OPTION.match(line.lstrip()))}
        if self.name.lower() in CODE:
            arguments += (line for line in head[len(arguments) :] if not line.lstrip().startswith(":"))
        content = self.content[len(head) :]
        content.trim_left(min((len(line) - len(line.lstrip()) for line in content if line.strip()), default=0))
        return arguments, options, content

    def _heading(self, name: str, arguments: list[str], *, has_content: bool) -> list[nodes.Element]:
        words = label(name.removeprefix("py:"), " ".join(" ".join(arguments).split()))
        if words and _API.fullmatch(name):
            # What autodoc would add is in the program's source, and its name alone says nothing.
            signatures = "\n".join(arguments).replace("\\\n", "").split("\n") * (has_content or name[:4] != "auto")
            return [nodes.paragraph("", "", nodes.literal("", each)) for each in signatures]
        is_setting = not has_content and words == " ".join(arguments) and len(words.split()) < _FEWEST_WORDS_OF_PROSE
        return [] if is_setting and name not in ("rubric", "centered") else self._paragraph(words)

    def _paragraph(self, text: str) -> list[nodes.Element]:
        return [nodes.paragraph("", "", *self.state.inline_text(text, self.lineno)[0])] if text else []
