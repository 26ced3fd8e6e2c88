"""What site generators read in the midst of Markdown's prose: shortcodes, template tags, components and roles."""

import re
from functools import partial

from techpulse_curation.text.backticks import code_span
from techpulse_curation.text.extracted.directives.labels import ADMONITIONS, label, role_words

_WITHIN_PARAGRAPH = r"(?:[^`\n]|\n(?![ \t]*+\n))"
_BRACES = r"\{(?:[^{}]|\{(?:[^{}]|\{[^{}]*+\})*+\})*+\}"
_ATTRIBUTES = rf"""(?:\s++(?:[\w:-]++(?:=(?:"[^"]*+"|'[^']*+'|{_BRACES}))?|{_BRACES}))*+"""
_TOKEN = re.compile(
    rf"""\{{(?P<role>[a-z][\w:-]*+)\}}`(?P<words>[^`\n]++)`
    | (?P<kept>\\. | (?P<ticks>`++)(?:{_WITHIN_PARAGRAPH}++|(?!(?P=ticks)(?!`))`++)*+(?P=ticks) | `++ | \$\$[^$]*+\$\$)
    | \{{%-?\ *+raw\ *+-?%\}}(?P<raw>(?:[^{{]++|\{{(?!%-?\ *+(?:end)?raw))*+)\{{%-?\ *+endraw\ *+-?%\}}
    | \{{%-?\ *+comment\ *+-?%\}}(?:[^{{]++|\{{(?!%-?\ *+(?:end)?comment))*+\{{%-?\ *+endcomment\ *+-?%\}}
    | \{{\{{[<%]\s*+(?P<hugo>/?[\w./-]++(?:[^{{}}]|\}}(?!\}}))*?)[>%]\}}\}}
    | \{{%-?\s*+(?P<liquid>/?[a-z]\w*+(?:[^%{{]|%(?!\}})|\{{(?!%))*+)%\}}
    | \{{\{{\s*+(?P<call>[a-z]\w*+\([^{{}}]*+ | (?:site|page)\.[^{{}}]*+ | \#[a-z_]++\ [^{{}}]*+)\}}\}}
    | <(?P<closing>/)?(?P<component>[A-Z][\w.]*+)(?P<attributes>{_ATTRIBUTES})\s*+(?P<empty>/)?>
    | <!--(?:[^<-]++|<(?!!--)|-(?!->))*+--> | \{{/\*(?:[^*{{]++|\*(?!/\}})|\{{(?!/\*))*+\*/\}}
    | \{{:(?:\ *+[.\#][^{{}}\n]*+ | \ *+\w++=[^{{}}\n]*+ | toc)\}} | (?<=\ )\{{\ ?\#[\w-]++\ ?\}}(?=\ *+$)
    | \[!(?P<alert>[A-Za-z]++)\](?<=\])(?![(\[])[+-]?
    | ^\ *+(?:\[TOC\] | \[\[_?(?i:toc)_?\]\] | -++8<-++\ .*+ | \([\w.:-]++\)=)\ *+$
    """,
    re.X | re.M,
)
_NAME = re.compile(r"/?[\w./-]*+")
_TITLE = re.compile(r"""\b(?:title|label|caption|summary|header|heading|text)=(?:"([^"]*+)"|'([^']*+)')""")
_NAMED = re.compile(r"""\bname="([^"]*+)"|^\S++ ++"([^"]*+)"|\b(?:value)="([^"]*+)\"""")
_KIND = re.compile(r"""\b(?:type|style|color)=["']?(\w++)""")
_CLOSED_COMPONENT = re.compile(r"</([A-Z][\w.]*+)>")
_PLAINLY_A_TAG = re.compile(r"(?:end)?(?:raw|hint|tabs?|code|embed|content|stepper|step|file|include)\b")
_REMOVED = "\0"
_EMPTIED_LINE = re.compile(rf"^[ \t]*+{_REMOVED}[ \t{_REMOVED}]*+(?:\n|\Z)", re.M)
_SPACE_AROUND = re.compile(rf" {_REMOVED}++(?=[ .,;:]|$)|{_REMOVED}", re.M)


class Shortcodes:
    def __init__(self, document: str, *, is_template: bool) -> None:
        """Only a file with front matter passes through a template engine. In another, its tags may be the subject."""
        self.count = 0
        self._is_template = is_template
        self._components = frozenset(_CLOSED_COMPONENT.findall(document))

    def remove(self, prose: str) -> str:
        before = self.count
        changed = _TOKEN.sub(self._counted, prose)
        return _SPACE_AROUND.sub("", _EMPTIED_LINE.sub("", changed)) if self.count > before else prose

    def _counted(self, found: re.Match[str]) -> str:
        words = self._words(found)
        self.count += words is not None
        return found[0] if words is None else words or _REMOVED

    def _words(self, found: re.Match[str]) -> str | None:
        """What stands for it, or None if it is ordinary text after all."""
        shown = partial(_shown, found)
        if found["kept"]:
            return None
        if found["role"]:
            words, is_code = role_words(found["role"], found["words"])
            return f"${found['words']}$" if found["role"] == "math" else code_span(words) if is_code else words
        if found["alert"]:
            is_quoted = found.string.endswith((">", "> "), 0, found.start())
            return found["alert"].capitalize() if is_quoted else None
        if name := found["component"]:  # `Vec<T>` is never closed.
            if not (found["empty"] or name in self._components):
                return None
            return "" if found["closing"] else shown(name + found["attributes"])
        if call := found["liquid"] or found["call"]:
            return shown(call) if self._is_template or call[0] == "#" or _PLAINLY_A_TAG.match(call) else None
        return shown(found["hugo"]) if found["hugo"] else found["raw"] or ""


def _shown(found: re.Match[str], call: str) -> str:
    """The title of a note, a tab or a figure. A colon parts it from content that follows at once."""
    name = _NAME.findall(call)[0].lower()
    stated = _TITLE.search(call) or (_NAMED.search(call) if name.startswith(("tab", "details", "expand")) else None)
    title = "".join(filter(None, stated.groups())) if stated else ""
    kind = (kind := _KIND.search(call)) and kind[1].lower()
    words = label(next((each for each in (name, kind) if each in ADMONITIONS), ""), title)
    is_followed = found.string[found.end() : found.end() + 1] not in ("", "\n", " ", ".", ",", ")")
    return f"{words}: " if words and is_followed and not (stated and stated[0].startswith("text")) else words
