"""Reads reStructuredText with docutils, and writes the plainest HTML that says the same."""

import re
import sys
from html import escape

from docutils import frontend, nodes, utils
from docutils.parsers.rst import Parser

from techpulse_curation.text.extracted.directives.sphinx import register_names

_MARKUP = re.compile(r"^[ \t]*+\.\. |^([=~^*#+-])\1{2,}+\r?$|::\r?$|``|:`|`_|^:\w++: ", re.M)
_COMMENTED_FIELD = re.compile(r"(title|date): (.*)")  # As Nikola has them.
_FILE_FIELDS = frozenset({"orphan", "tocdepth", "nosearch", "no-search", "nocomments"})
_TAGS = {
    **dict.fromkeys(("paragraph", "term", "caption", "attribution", "classifier"), "p"),
    **dict.fromkeys(("line_block", "line", "container", "definition", "description"), "div"),
    **dict.fromkeys(("literal", "title_reference", "option"), "code"),
    **dict.fromkeys(("bullet_list", "field_list"), "ul"),
    "list_item": "li",
    "block_quote": "blockquote",
    "table": "table",
    "row": "tr",
    "subscript": "sub",
    "superscript": "sup",
}
_ERROR = 3
_SPARE_CHARACTERS = 10_000


def has_markup(text: str) -> bool:
    """A text without any would only have its lines joined."""
    return bool(_MARKUP.search(text))


def read_rst(text: str) -> tuple[str, dict[str, str], int]:
    """The HTML, the fields that describe the document, and the number of directives and roles."""
    settings = frontend.get_default_settings(Parser)  # This reads no docutils.conf.
    settings.file_insertion_enabled = settings.raw_enabled = False
    settings.report_level = settings.halt_level = 5
    settings.line_length_limit = sys.maxsize  # One longer line would cost the whole text.
    document = utils.new_document("", settings)
    register_names(text)
    Parser().parse(text.removeprefix("\ufeff"), document)
    _substitute(document, room=len(text) + _SPARE_CHARACTERS)
    _name_references(document)
    fields, writer = _pop_fields(document), HtmlWriter()
    html = writer.write(document)
    return html, writer.fields | fields, writer.directives


def _substitute(document: nodes.document, room: int) -> None:
    """Each name once, and only while there is room. docutils would let a few nested ones grow to gigabytes."""
    words: dict[str, str] = {}
    for name, definition in document.substitution_defs.items():
        words[name] = words[name.lower()] = definition.astext()
    for reference in list(document.findall(nodes.substitution_reference)):
        text = words.get(reference["refname"], words.get(reference["refname"].lower()))
        if text is not None and (room := room - len(text)) >= 0:
            reference[:] = [nodes.Text(text)]


def _name_references(document: nodes.document) -> None:
    """A reference to a section shows its title. Only those of the same file are known."""
    titles: dict[str, str] = {}
    labels: list[str] = []
    for node in document.findall(nodes.Element):
        if isinstance(node, nodes.title):
            titles |= dict.fromkeys(labels, node.astext())
        if not isinstance(node, nodes.section):
            labels = [*labels, *node["names"]] if isinstance(node, nodes.target) and not node.get("refuri") else []
    for reference in list(document.findall(nodes.inline)):
        if reference.get("role") == "ref" and "<" not in reference.rawsource and reference.astext() in titles:
            reference[:] = [nodes.Text(titles[reference.astext()])]


def _pop_fields(document: nodes.document) -> dict[str, str]:
    """A list of fields above or right below the title describes the document."""
    for node in document.findall(nodes.Element):
        if isinstance(node, nodes.field_list):
            fields = {_name(field): field.children[1].astext() for field in node.children}
            if not fields.keys().isdisjoint({"date", "title", "author", "authors", *_FILE_FIELDS}):
                node[:] = [field for field in node.children if _name(field) == "abstract"]
                return fields
        if isinstance(node, nodes.paragraph | nodes.field_list) and not isinstance(node.parent, nodes.system_message):
            break
    return {}


def _name(field: nodes.Node) -> str:
    return field.children[0].astext().lower()


class HtmlWriter:
    def __init__(self) -> None:
        self.fields: dict[str, str] = {}
        self.directives = 0
        self._language = ""

    def write(self, node: nodes.Node, depth: int = 0) -> str:
        if not isinstance(node, nodes.Element):
            return escape(node.astext(), quote=False)
        self._note(node)
        match node:
            case nodes.literal_block() | nodes.doctest_block():
                language = escape(node.get("language", self._language) or "text")
                return f'<pre class="highlight" data-language="{language}">\n{escape(node.astext())}</pre>'
            case nodes.math() | nodes.math_block():
                mode = "; mode=display" * isinstance(node, nodes.math_block)
                return f'<script type="math/tex{mode}">{node.astext().replace("<", "< ")}</script>'
            case nodes.system_message():
                # What docutils could not read, such as a table with a crooked border, is only in its complaint.
                unread = node.findall(nodes.literal_block) if node["level"] >= _ERROR else ()
                return "".join(self.write(each) for each in unread if not each.astext().startswith(".. |"))
            case nodes.problematic():
                return escape(node.astext())
            case nodes.comment() | nodes.substitution_definition():
                return ""

        parts = [self.write(child, depth + isinstance(node, nodes.section)) for child in node.children]
        inner = "".join(parts)
        match node:
            case nodes.title() if isinstance(node.parent, nodes.section):
                self.fields.setdefault("title", node.astext())
                tag = f"h{min(depth, 6)}"
            case nodes.title():
                tag = "caption"
            case nodes.entry():
                tag = "th" if isinstance(node.parent.parent, nodes.thead) else "td"
                spans = f'colspan="{node.get("morecols", 0) + 1}" rowspan="{node.get("morerows", 0) + 1}"'
                return f"<{tag} {spans}>{inner}</{tag}>"
            case nodes.enumerated_list():
                return f'<ol start="{node.get("start", 1)}">{inner}</ol>'
            case nodes.field():
                return f"<li>{_after(f'{parts[0]}: ', parts[1])}</li>"
            case nodes.footnote() | nodes.citation():
                return _after(parts[0], "".join(parts[1:])) if isinstance(node[0], nodes.label) else inner
            case nodes.label() | nodes.footnote_reference() | nodes.citation_reference():
                return f"[{inner}]{' ' * isinstance(node, nodes.label)}" if inner else ""
            case nodes.option_argument():
                return node.get("delimiter", " ") + inner
            case nodes.option_group():
                return f"<p>{', '.join(parts)}</p>"
            case _:
                tag = _TAGS.get(node.tagname, "")
        return f"<{tag}>{inner}</{tag}>" if tag else inner

    def _note(self, node: nodes.Element) -> None:
        self.directives += "directive" in node or "role" in node or isinstance(node, nodes.comment)
        if isinstance(node, nodes.comment) and (found := _COMMENTED_FIELD.match(node.astext())):
            self.fields[found[1]] = found[2]
        match node.get("directive"):
            case "highlight":
                self._language = node["argument"]
            case "title":
                self.fields["title"] = node["argument"]
            case "post":
                self.fields["date"] = node["argument"]
            case "meta" if "date" in node["options"]:
                self.fields["date"] = node["options"]["date"]


def _after(start: str, blocks: str) -> str:
    """Puts some words at the start of the first paragraph."""
    return f"<p>{start}{blocks[3:]}" if blocks.startswith("<p>") else f"<p>{start}</p>{blocks}"
