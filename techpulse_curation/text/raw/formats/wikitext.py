"""Wikitext becomes prose: paragraphs, headings, lists, code and tables, without templates, notes or pictures."""

import re
from collections import defaultdict
from itertools import chain

import mwparserfromhell
from mwparserfromhell import nodes
from mwparserfromhell.wikicode import Wikicode

_VERBATIM_TAGS = ("pre", "source", "syntaxhighlight", "math", "nowiki", "chem")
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
_MASK = str.maketrans("{[<}](_", "\x02\x03\x04\x05\x06\x07\x08")
_MASK_QUOTES = str.maketrans("\"'", "\x0e\x0f")
_MASK_EQUALS = str.maketrans("=", "\x10")
_UNMASK = {masked: character for character, masked in (_MASK | _MASK_QUOTES | _MASK_EQUALS).items()}
# MediaWiki wants a heading to end its line. The parser does not, and would hide closing marks inside one.
_NO_HEADING = re.compile(r"^=++(?![^\n]*=[ \t]*+$)", re.MULTILINE)
# For each attribute's quote that is not closed, the parser would read the rest of the page.
_UNCLOSED_QUOTE = re.compile(r"""=\s*+(?:"(?![^"<\n]{0,300}+"[\s/>|])|'(?!'|[^'<\n]{0,300}+'[\s/>|]))""")
# Markup works in inline code, but `main ()` and `__FILE__` are not what a template or a magic word left behind.
_MASK_IN_CODE = {character: _MASK[character] for character in b"(_"}
_INTERWIKI = re.compile(r"[a-z]{2,3}(-[a-z-]+)?")
_MEDIA_FILE = re.compile(r"\.(jpe?g|png|svg|gif|tiff?|webp|og[gva]|webm|pdf)\s*\Z", re.IGNORECASE)
_HIDDEN_LINKS = frozenset({"file", "image", "media", "category"})
_HIDDEN_TAGS = frozenset({"ref", "references", "gallery", "timeline", "imagemap", "templatestyles", "score", "graph"})
# Templates that stand for words in a sentence, with the index of the unnamed parameter that holds those.
_INLINE_TEMPLATES = {
    **dict.fromkeys(("lang", "transl", "transliteration", "nowrap", "nobr", "small", "em", "sic", "ipa"), -1),
    **dict.fromkeys(("math", "mvar"), -1),
    **dict.fromkeys(("quote", "blockquote", "code", "abbr", "nihongo", "ill", "val", "sortname"), 0),
    **dict.fromkeys(("flag", "flagcountry"), 0),
}
_FIXED_TEMPLATES = {"nbsp": " ", "ndash": "–", "mdash": "—", "snd": " – ", "spaced ndash": " – ", "'": "'", "'s": "'s"}
_RANGE_WORDS = frozenset({"-", "–", "to", "and", "or", "by", "x", "×"})
_LEFTOVERS = (
    (re.compile(r"(?<=\S) \([ ,;]*+\)"), ""),
    (re.compile(r"(?<= \()[,;][ ,;]*+"), ""),
    (re.compile(r"^-? *+$", re.MULTILINE), ""),
    (re.compile(r"\n{3,}"), "\n\n"),
)


def prose(wikitext: str, hidden_links: frozenset[str] = frozenset()) -> str:
    wikitext = _UNSEEN_OR_VERBATIM.sub(_masked_or_gone, wikitext)
    wikitext = _INLINE_CODE.sub(lambda code: code[0].translate(_MASK_IN_CODE), wikitext)
    wikitext = _ODD_BRACE.sub(lambda brace: brace[0].translate(_MASK), _ARGUMENT.sub("", wikitext))
    wikitext = _NO_HEADING.sub(lambda signs: signs[0].translate(_MASK_EQUALS), wikitext)
    wikitext = _mask_unclosed(_TAG_WITH_ATTRIBUTES.sub(_without_markup_inside, wikitext))
    wikitext = _UNCLOSED_QUOTE.sub(lambda opening: opening[0].translate(_MASK_QUOTES), wikitext)
    text = _Renderer(hidden_links | _HIDDEN_LINKS).render(mwparserfromhell.parse(wikitext, skip_style_tags=True))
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


class _Renderer:
    def __init__(self, hidden_links: frozenset[str]) -> None:
        self._hidden_links = hidden_links

    def render(self, code: Wikicode | None) -> str:
        parts: list[str] = []
        after_marker = False
        for node in code.nodes if code else ():
            is_marker = isinstance(node, nodes.Tag) and node.wiki_markup in ("*", "#", ":", ";")
            part = self._node(node)
            if after_marker:
                part = "" if is_marker else part.lstrip(" ")
            parts.append(part)
            after_marker = is_marker or (after_marker and not part)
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
            case nodes.Template():
                return self._template(node)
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

    def _template(self, template: nodes.Template) -> str:
        name = str(template.name).strip().lower()
        if not (name in _INLINE_TEMPLATES or name in ("convert", "cvt", "as of") or name.startswith("lang-")):
            return _FIXED_TEMPLATES.get(name, "")
        values = [
            self.render(each.value).strip()
            for each in template.params
            if not each.showkey or each.name in ("1", "text")
        ]
        if not values:
            return ""
        if name in ("convert", "cvt"):
            return " ".join(values[: 4 if values[1:] and values[1] in _RANGE_WORDS else 2])
        if name == "as of":
            return f"{str(template.name).strip()} {values[0]}"
        return values[_INLINE_TEMPLATES.get(name, 0)]

    def _tag(self, tag: nodes.Tag) -> str:
        name = str(tag.tag).lower()
        if name in _HIDDEN_TAGS:
            return ""
        if name in _VERBATIM_TAGS:
            return str(tag.contents or "")
        if name == "table":
            return "\n" + "\n".join(filter(None, self._rows(tag))) + "\n"
        if tag.wiki_markup == ":":
            return " "
        return {"li": "- ", "br": "\n"}.get(name, "") + self.render(tag.contents)

    def _rows(self, parent: nodes.Tag) -> list[str]:
        """A table's first cells may stand in no row."""
        tags = [node for node in parent.contents.nodes if isinstance(node, nodes.Tag)]
        cells = [" ".join(self.render(tag.contents).split()) for tag in tags if str(tag.tag) in ("td", "th")]
        rows = [row for tag in tags if str(tag.tag) not in ("td", "th") and tag.contents for row in self._rows(tag)]
        return [" | ".join(cells).removeprefix("+").strip() if any(cells) else "", *rows]
