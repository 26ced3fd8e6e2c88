"""Wikitext becomes prose: paragraphs, headings, lists, code and tables, without notes, boxes or pictures."""

import html
import re
from collections import defaultdict
from itertools import chain

import mwparserfromhell
from mwparserfromhell import nodes
from mwparserfromhell.wikicode import Wikicode

from techpulse_curation.text.raw.formats.wiki_calls import TemplateCall, WikiPage
from techpulse_curation.text.raw.formats.wiki_notation import fenced_code, formula, inline_code, lowered, raised
from techpulse_curation.text.raw.formats.wiki_tables import WikiCell, markdown_table
from techpulse_curation.text.raw.formats.wiki_templates import UNKNOWN_NUMBER, wording

_VERBATIM_TAGS = ("pre", "source", "syntaxhighlight", "math", "nowiki", "chem", "ce")
_UNSEEN_OR_VERBATIM = re.compile(
    rf"""
    <!--.*?(?:-->|\Z) | <ref\b[^<>]*?/>
    | (?P<opening> <(?P<tag> ref|gallery|timeline|imagemap|(?P<verbatim> {"|".join(_VERBATIM_TAGS)} ))\b[^<>]*+(?<!/)> )
      (?P<content> (?: [^<]++ | <(?!/?(?P=tag)\b) )*+ ) (?P<closing> </(?P=tag)\s*> )
    """,
    re.IGNORECASE | re.DOTALL | re.VERBOSE,
)
_INLINE_CODE = re.compile(r"<(code|tt)\b[^<>]*+>(?:[^<]++|<(?!/?\1\b))*+</\1\s*>", re.IGNORECASE)
_TAG_WITH_ATTRIBUTES = re.compile(r"<(?P<slash>/?)[A-Za-z]\w*+\s*+[^<>]++>")
# A template's argument shows nothing in an article. The parser tries three braces as one, and again as a template.
_ARGUMENT = re.compile(r"\{\{\{[^{}]*+\}\}\}")
_ODD_BRACE = re.compile(r"(?<!\{)\{(?=(?:\{\{)++(?!\{))")
_EMPHASIS = re.compile(r"'{2,5}|__[A-Z]+__")
_MARKUP = re.compile(
    r"""
    (?P<open> \{\{ | \[\[ | ^[ :]*+\{\| ) | (?P<close> \}\} | \]\] | ^\ *+\|\}(?!\}) )
    | <(?P<slash>/?) (?P<tag>[a-z][^\s<>/]*+) [^<>]*+ (?<!/)>
    | (?P<stray> <(?![a-z/][^<>]*+>) | \[(?! (?: [^\[\]\n]++ | \[\[[^\[\]\n]*+\]\] )*+ \]) )
    """,
    re.IGNORECASE | re.MULTILINE | re.VERBOSE,
)
_KINDS = {"{{": "{", "}}": "{", "[[": "[", "]]": "[", "{|": "|", "|}": "|"}
_NEVER_CLOSED = frozenset({"br", "hr", "wbr"})
_NEED_NO_CLOSING = frozenset({"li", "dt", "dd", "td", "th", "tr"})
# XML cannot hold these control characters, so no page does.
_HEADING = "\x01"
_BLOCK_EDGE = "\x14"  # A line end that takes the space beside it.
_MASK = str.maketrans("{[<}](_)", "\x02\x03\x04\x05\x06\x07\x08\x13")
_MASK_QUOTES = str.maketrans("\"'", "\x0e\x0f")
_MASK_EQUALS = str.maketrans("=", "\x10")
_MASK_LINES = str.maketrans("\n", "\x11")  # So that a block of code keeps its blank lines.
_UNMASK = {masked: character for character, masked in (_MASK | _MASK_QUOTES | _MASK_EQUALS | _MASK_LINES).items()}
# MediaWiki wants a heading to end its line. The parser does not, and would hide closing marks inside one.
_NO_HEADING = re.compile(r"^=++(?![^\n]*=[ \t]*+$)", re.MULTILINE)
# For each attribute's quote that is not closed, the parser would read the rest of the page.
_UNCLOSED_QUOTE = re.compile(r"""=\s*+(?:"(?![^"<\n]{0,300}+"[\s/>|])|'(?!'|[^'<\n]{0,300}+'[\s/>|]))""")
# Markup works in inline code, but `main ()` and `__FILE__` are not what a template or a magic word left behind.
_MASK_IN_CODE = {character: _MASK[character] for character in b"(_)"}
_INTERWIKI = re.compile(r"[a-z]{2,3}(-[a-z-]+)?")
_MEDIA_FILE = re.compile(r"\.(jpe?g|png|svg|gif|tiff?|webp|og[gva]|webm|pdf)\s*\Z", re.IGNORECASE)
_HIDDEN_LINKS = frozenset({"file", "image", "media", "category"})
_HIDDEN_TAGS = frozenset({"ref", "references", "gallery", "timeline", "imagemap", "templatestyles", "score", "graph"})
_CODE_TAGS = frozenset({"code", "tt", "kbd", "samp"})
_NOWIKI = re.compile(r"</?nowiki>", re.IGNORECASE)
_ENTITY = re.compile(r"&#?\w{1,24};")
_LANGUAGE = re.compile(r"[\w+#.-]{1,30}")
_SPAN = re.compile(r"[1-9][0-9]{0,2}")
_ENDS_LINE = re.compile(r"[ .,;]*+(?:\n|\Z)")
_CONTEXT = 20
# A template such as `yes` brings the bar that ends its cell's attributes.
_ATTRIBUTES_BEFORE_TEMPLATE = re.compile(
    r"""(?:^\||\|\|)(?: *+(?:colspan|rowspan|style|align|class|bgcolor)=(?:"[^"\n|]*+"|[#\w]++))++ *+(?=\{\{)""",
    re.MULTILINE,
)
_LEFTOVERS = (
    (re.compile(rf" \([^(){UNKNOWN_NUMBER}]*+{UNKNOWN_NUMBER}[^()]*+\)|{UNKNOWN_NUMBER}"), ""),
    (re.compile(r"^ (?=\$\$)", re.MULTILINE), ""),
    (re.compile(rf" ?{_BLOCK_EDGE} ?"), "\n"),
    (re.compile(r"(?<=\S) \((?:[ ,;]++|or\b(?= [ ,;)]))*+\)"), ""),
    (re.compile(r"(?<= \()(?:[ ,;]++|(?<=[ ,;])or\b(?= [ ,;]))++"), ""),
    (re.compile(r"(?<=\w)[,;][ ,;]*+(?=\))"), ""),
    (re.compile(r"^-? *+$", re.MULTILINE), ""),
    (re.compile(r"\n{3,}"), "\n\n"),
)


def prose(wikitext: str, page: WikiPage | None = None) -> str:
    wikitext = _UNSEEN_OR_VERBATIM.sub(_masked_or_gone, wikitext)
    wikitext = _INLINE_CODE.sub(lambda code: code[0].translate(_MASK_IN_CODE), wikitext)
    wikitext = _ODD_BRACE.sub(lambda brace: brace[0].translate(_MASK), _ARGUMENT.sub("", wikitext))
    wikitext = _NO_HEADING.sub(lambda signs: signs[0].translate(_MASK_EQUALS), wikitext)
    wikitext = _mask_unclosed(_TAG_WITH_ATTRIBUTES.sub(_without_markup_inside, wikitext))
    wikitext = _ATTRIBUTES_BEFORE_TEMPLATE.sub(r"\g<0>|", wikitext)
    wikitext = _UNCLOSED_QUOTE.sub(lambda opening: opening[0].translate(_MASK_QUOTES), wikitext)
    text = _Renderer(page or WikiPage()).render(mwparserfromhell.parse(wikitext, skip_style_tags=True))
    for pattern, replacement in _LEFTOVERS:
        text = pattern.sub(replacement, text)
    return _without_empty_sections(text).translate(_UNMASK).strip()


def _masked_or_gone(found: re.Match[str]) -> str:
    return found["opening"] + found["content"].translate(_MASK) + found["closing"] if found["verbatim"] else ""


def _without_markup_inside(tag: re.Match[str]) -> str:
    """Attributes are never shown, and the parser takes a closing tag that has any for text."""
    return tag[0].translate(_MASK) if tag["slash"] else "<" + tag[0][1:].translate(_MASK)


def _mask_unclosed(wikitext: str) -> str:
    """Markup that is never closed is plain text. The parser takes quadratic time to find that out."""
    opened: dict[str, list[tuple[int, int, str]]] = defaultdict(list)
    for found in _MARKUP.finditer(wikitext):
        kind = (found["tag"] or "").lower() or _KINDS.get(found[0][-2:], "stray")
        if found["close"] or found["slash"]:
            del opened[kind][-1:]
        elif kind not in _NEVER_CLOSED:
            replacement = f"<{kind}/>" if kind in _NEED_NO_CLOSING else found[0].translate(_MASK)
            opened[kind].append((*found.span(), replacement))
    parts: list[str] = []
    at = 0
    for start, end, replacement in sorted(chain.from_iterable(opened.values())):
        parts += wikitext[at:start], replacement
        at = end
    return "".join(parts) + wikitext[at:]


def _without_empty_sections(text: str) -> str:
    """Such as References, once the notes are gone. A heading has one mark for each level."""
    kept: list[str] = []
    level_below: int | None = 0  # Of the heading that follows at once, or None if text does.
    for paragraph in reversed(text.split("\n\n")):
        level = len(paragraph) - len(paragraph.lstrip(_HEADING))
        if paragraph.strip() and not (level and level_below is not None and level_below <= level):
            kept.append(paragraph.replace(_HEADING, ""))
            level_below = level or None
    return "\n\n".join(reversed(kept))


def _attribute(tag: nodes.Tag, name: str) -> str | None:
    found = (each for each in tag.attributes if str(each.name).strip().lower() == name)
    return next((str(each.value or "").translate(_UNMASK).strip("\"' ").lower() for each in found), None)


def _span(tag: nodes.Tag, name: str) -> int:
    found = _SPAN.match(_attribute(tag, name) or "")
    return int(found[0]) if found else 1


def _name(node: nodes.Node) -> str:
    return str(node.tag).lower() if isinstance(node, nodes.Tag) else ""


def _rows(parent: nodes.Tag) -> list[list[nodes.Tag]]:
    """A table's first cells may stand in no row."""
    rows: list[list[nodes.Tag]] = [[]]
    for tag in (node for node in parent.contents.nodes if isinstance(node, nodes.Tag)):
        if _name(tag) in ("td", "th", "caption"):
            rows[0].append(tag)
        elif tag.contents:
            rows += _rows(tag)
    return rows


def _is_caption(cell: nodes.Tag) -> bool:
    """The parser takes `|+` for a cell."""
    first = cell.attributes[:1] or cell.contents.nodes[:1]
    return _name(cell) == "caption" or (cell.wiki_markup == "|" and any(str(each)[:1] == "+" for each in first))


def _is_layout(cells: list[nodes.Tag]) -> bool:
    """Whether the table only frames a text, or sets other tables side by side."""
    has_tables = any(_name(node) == "table" for cell in cells for node in cell.contents.nodes)
    return len(cells) == 1 or (has_tables and "th" not in map(_name, cells))


def _stands_alone(siblings: list[nodes.Node], at: int, before: str) -> bool:
    """Wikipedia displays a formula by giving it a line of its own, mostly an indented one."""
    following = siblings[at + 1 : at + 2]
    ends_line = all(isinstance(each, nodes.Text) and _ENDS_LINE.match(each.value) for each in following)
    return ends_line and before.rstrip(" ")[-1:] == "\n"


class _Renderer:
    def __init__(self, page: WikiPage) -> None:
        self._page, self._hidden_links = page, page.hidden_links | _HIDDEN_LINKS
        self._in_cell = self._in_code = False

    def render(self, code: Wikicode | None) -> str:
        parts: list[str] = []
        siblings = list(code.nodes) if code else []
        after_marker, before = False, ""
        for at, node in enumerate(siblings):
            is_marker = isinstance(node, nodes.Tag) and node.wiki_markup in ("*", "#", ":", ";")
            if isinstance(node, nodes.Template):
                part = self._template(node, before)
            elif isinstance(node, nodes.Tag) and (name := _name(node)) in _VERBATIM_TAGS:
                part = self._verbatim(name, node, _stands_alone(siblings, at, before))
            else:
                part = self._node(node)
            if after_marker:
                part = "" if is_marker else part.lstrip(" ")
            parts.append(part)
            after_marker = is_marker or (after_marker and not part)
            before = (before + part[-_CONTEXT:])[-_CONTEXT:]
        return "".join(parts)

    def _node(self, node: nodes.Node) -> str:
        match node:
            case nodes.Text():
                return _EMPHASIS.sub("", node.value)
            case nodes.Wikilink():
                return self._link(node)
            case nodes.ExternalLink():
                return self.render(node.title) if node.brackets else str(node.url)
            case nodes.Heading():
                return f"\n\n{_HEADING * node.level}{self.render(node.title).strip()}\n\n"
            case nodes.HTMLEntity():
                return str(node.normalize()).encode(errors="replace").decode()
            case nodes.Tag():
                return self._tag(node)
        return ""

    def _link(self, link: nodes.Wikilink) -> str:
        title = str(link.title).strip()
        prefix, colon, rest = title.partition(":")
        if colon and (prefix.strip().lower() in self._hidden_links or (prefix and _MEDIA_FILE.search(title))):
            return ""
        if link.text:
            return self.render(link.text)
        is_interwiki = colon and _INTERWIKI.fullmatch(prefix) and not rest.startswith(":")
        return "" if is_interwiki else self.render(link.title).lstrip(":")

    def _template(self, template: nodes.Template, before: str) -> str:
        text = wording(TemplateCall(template, self.render, self._page, before))
        return text.translate(_MASK_IN_CODE) if text.startswith(("`", "$")) else text

    def _tag(self, tag: nodes.Tag) -> str:
        name = _name(tag)
        if name in _HIDDEN_TAGS:
            return ""
        if name == "table":
            return self._table(tag)
        if name in _CODE_TAGS and not self._in_code:
            self._in_code = True
            code, self._in_code = self.render(tag.contents), False
            return self._code(code, "", inline="\n" not in code.strip())
        if name in ("sup", "sub"):
            return (raised if name == "sup" else lowered)(self.render(tag.contents))
        if tag.wiki_markup == ":":
            return " "
        return {"li": "- ", "br": "\n"}.get(name, "") + self.render(tag.contents)

    def _verbatim(self, name: str, tag: nodes.Tag, stands_alone: bool) -> str:
        content = str(tag.contents or "")
        if name in ("pre", "nowiki"):  # The others show an entity as it is written.
            bare = _NOWIKI.sub("", content.translate(_UNMASK))
            content = _ENTITY.sub(lambda entity: html.unescape(entity[0]), bare).translate(_MASK)
        if name == "nowiki" or self._in_code:
            return content
        if name in ("math", "chem", "ce"):
            style = _attribute(tag, "display")
            display = not self._in_cell and (style == "block" or (stands_alone and style != "inline"))
            tex = formula(content if name == "math" else f"\\ce{{{content.strip()}}}", display=display)
            return _BLOCK_EDGE + tex + _BLOCK_EDGE if display and not stands_alone else tex
        language = _attribute(tag, "lang") or ""
        inline = _attribute(tag, "inline") is not None or _attribute(tag, "enclose") == "none"
        return self._code(content, language if _LANGUAGE.fullmatch(language) else "", inline=inline)

    def _code(self, code: str, language: str, *, inline: bool) -> str:
        if inline or self._in_cell:
            return inline_code(code).translate(_MASK_IN_CODE)
        return f"{_BLOCK_EDGE}\n{fenced_code(code, language).translate(_MASK_IN_CODE | _MASK_LINES)}\n{_BLOCK_EDGE}"

    def _table(self, table: nodes.Tag) -> str:
        rows = _rows(table)
        cells = [cell for row in rows for cell in row]
        if self._in_cell or _is_layout(cells):
            return "\n\n".join(["", *(self.render(cell.contents).strip().removeprefix("+") for cell in cells), ""])
        captions = [self._cell(cell).text.removeprefix("+").strip() for cell in cells if _is_caption(cell)]
        grid = ([self._cell(cell) for cell in row if not _is_caption(cell)] for row in rows)
        return "\n\n".join(["", *captions, markdown_table([row for row in grid if row]), ""])

    def _cell(self, cell: nodes.Tag) -> WikiCell:
        self._in_cell = True
        text, self._in_cell = " ".join(self.render(cell.contents).split()), False
        return WikiCell(text, _span(cell, "rowspan"), _span(cell, "colspan"))
