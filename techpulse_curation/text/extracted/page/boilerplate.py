"""Cuts what is marked up like the article: labels, signposts, and at its end calls, biographies and links."""

import re

import numpy as np
from numpy.typing import NDArray

from techpulse_curation.text.extracted.page import traits as t
from techpulse_curation.text.extracted.page.layout import PageLayout
from techpulse_curation.text.extracted.page.outline import Outline
from techpulse_curation.text.extracted.page.vocabulary import HINT_COLUMN

FIRST_BLOCKS, LAST_BLOCKS = 6, 16
MAX_CALL_BYTES = 450
MAX_LABEL_BYTES = 60
MAX_SHARE = 0.4
"""Of the text. What is more than that is the page's subject."""


def _any_of(*patterns: str) -> re.Pattern[str]:
    return re.compile("|".join(patterns))


_LABEL = _any_of(
    r"(?:advertisement|sponsored content)(?:\W+(?:continue reading|scroll to|article continues).*)?",
    r"(?:story|article) continues (?:below|after).*|skip (?:advertisement|to (?:main )?content)|loading",
    "anzeige|werbung|publicité|publicidade?|pubblicità|advertentie|reklama|реклама|广告|スポンサーリンク",
)
_CONTENTS = _any_of(
    "(?:table of )?contents|on this page|inhaltsverzeichnis|sommaire|table des matières|содержание|目次|目录"
)
# These are a link to another page, in the middle of the text.
_SIGNPOST = _any_of(
    r"\W*(?:related(?: \w+)?|read (?:more|also|next)|also read|recommended|more|don.t miss"
    r"|lesen sie auch|[àa] lire aussi|leia (?:também|mais)|leggi anche|читайте также) ?:.*",
    "next|previous|prev|(?:back|go|return) to (?:the )?top|top of (?:the )?page|site ?map",
)
# Each of these begins a part that runs to the end.
_SECTION = _any_of(
    r"about the (?:author|writer|editor)s?|author(?:'s)? bio\w*|meet the author|leave a (?:comment|reply)",
    r"über d\w\w autor\w*|à propos de l.auteur|sobre (?:el|o) autor|sharing is caring",
)
# So does each of these, if links follow. "Recommended" or "Like this:" may begin a part of the text too.
_SECTION_OF_LINKS = _any_of(
    r"related(?: (?:post|article|stor|content|reading|news|link|coverage|video|blog)\w*)?|similar (?:post|article)s",
    "you (?:may|might) (?:also )?(?:like|enjoy|be interested).*|(?:read|up) next|also read|don.t miss",
    "more (?:from|stories|articles|like this|on this).*|recommended(?: (?:for you|posts|articles))?",
    "(?:recent|latest|popular) (?:post|article|stories|news)s?|most (?:read|popular)",
    "share(?: (?:this|on|with)(?: .*)?| it)?|like this",
    r"ähnliche \w+|mehr zum thema|das könnte .*interessieren|teilen(?: mit)?",
    "[àa] lire (?:aussi|également)|sur le même sujet|articles similaires|partager",
    r"(?:artículos|noticias|artigos|notícias) relacionad\w+|te puede interesar|comparti\w+",
    "leia (?:também|mais)|leggi anche|articoli correlati|lees ook|читайте также|поделиться",
    "関連記事|相关(?:文章|阅读|推荐)",
)
# And each of these is one block. A pattern is tried only where its first word occurs.
_CALLS = {
    "newsletter": r"\b(?:subscribe|sign ?up|join|(?:get|receive) (?:our|my)|abonnieren|anmelden)\b|^newsletter",
    "mailing list": r"\b(?:subscribe|sign ?up|join) (?:to |for )?(?:our|my)\b",
    "your inbox": r"\b(?:subscribe|sign ?up|get|delivered|straight)\b",
    "subscrib": r"^\W*(?:please )?subscribe (?:now|today|here|for|to (?:our|my|get|receive))\b|^thank.{1,7}for reading",
    "sign up": r"^sign up (?:now|today|here)",
    " on ": r"\b(?:follow|like|find|join) @?\w+(?: \w+)? on "
    r"(?:twitter|x|facebook|instagram|linkedin|mastodon|bluesky)\b|^the post .{1,200} appeared first on ",
    "shar": r"\b(?:please|feel free to|forget to|consider) shar(?:e|ing)\b|^share (?:this|it|on)\b",
    " this": r"\b(?:if|hope) you (?:liked?|enjoy(?:ed)?|found) this\b.{0,80}\b(?:shar|subscrib|follow|sign up|donat)",
    "? ": r"^.{1,60}\? (?:please |then )?(?:subscribe|share (?:it|this)|sign up|follow (?:us|me))\b",
    "in the comments": r"\b(?:know|tell us|thoughts)\b",
    "©": r"^\W*©|© ?\d{4}",
    "(c)": r"^\(c\) ?(?:19\d|20[0-3])\d\b",
    "copyright": r"^\W*copyrights? (?:©|\(c\)|\d{4}|by |.{1,40} \d{4}\W*$)",
    "last ": r"^(?:this page was )?last (?:updated|modified|edited)\b.{0,30}(?:19|20)\d\d.{0,30}$",
    "commission": r"\bwe may (?:earn|receive)\b",
    ":": r"^\W*(?:related|read (?:more|also|next)|also read|more|tags|tagged|filed under|posted in"
    r"|about the author) ?:",
    " is ": r"^(?:\S+ ){2,4}is an? (?:\S+ ){0,4}(?:writer|journalist|reporter|correspondent|columnist)\b",
}
_CALL_PATTERNS = [(word, re.compile(pattern)) for word, pattern in _CALLS.items()]
_CALL_PHRASES = (
    *("all rights reserved", "alle rechte vorbehalten", "tous droits réservés", "derechos reservados"),
    *("direitos reservados", "diritti riservati", "все права защищены", "版权所有", "無断転載"),
    *("folgen sie uns", "abonnez-vous", "suivez-nous", "suscríbete", "síguenos", "siga-nos", "подписывайтесь"),
)
_MENU = re.compile(" [|~•·] ")
_CLOSING_HINTS = [HINT_COLUMN[name] for name in ("author", "related", "sharing", "invitation")]
_CONTENT = t.ITEM | t.CODE_BLOCK | t.DATA_TABLE
_TRIMMINGS = " \n:.…!?-–—>»*[]"


def without_boilerplate(layout: PageLayout, indexes: NDArray[np.intp], kind: str) -> list[int]:
    outline = layout.outline
    traits, sizes = outline.boxes["traits"][outline.blocks["box"][indexes]], layout.size[indexes]
    is_short = (sizes < MAX_LABEL_BYTES) & (traits & _CONTENT == 0)
    labels = _saying(_LABEL, outline, indexes[is_short & (traits & t.HEADING == 0)])
    labels |= _saying(_CONTENTS, outline, indexes[:FIRST_BLOCKS][is_short[:FIRST_BLOCKS]])
    labels |= _saying(_SIGNPOST, outline, indexes[layout.linked[indexes] > 0.6])
    kept = [index for index in indexes.tolist() if index not in labels]
    return kept if kind == "thread" else kept[: _end(layout, kept, kind)]


def _saying(pattern: re.Pattern[str], outline: Outline, blocks: NDArray[np.intp]) -> set[int]:
    return {block for block, text in zip(blocks.tolist(), outline.texts(blocks), strict=True) if _says(pattern, text)}


def _says(pattern: re.Pattern[str], text: str) -> bool:
    return pattern.fullmatch(text.lower().strip(_TRIMMINGS)) is not None


def _end(layout: PageLayout, chosen: list[int], kind: str) -> int:
    """How many of the blocks stay."""
    outline = layout.outline
    end, allowance = len(chosen), MAX_SHARE * float(layout.size[chosen].sum())
    last = chosen[max(end - LAST_BLOCKS, 1) :]
    all_traits, sizes = outline.boxes["traits"][outline.blocks["box"][last]].tolist(), layout.size[last].tolist()
    for place, traits, size in zip(range(end - 1, 0, -1), reversed(all_traits), reversed(sizes), strict=False):
        allowance -= size
        if allowance < 0 or traits & (t.CODE_BLOCK | t.DATA_TABLE):
            break
        is_label = size < MAX_LABEL_BYTES and not traits & (t.ITEM | t.HEADING * (kind == "documentation"))
        if is_label and _begins_closing_part(layout, chosen[place], is_last=place + 1 == end):
            end = place
        elif place + 1 == end:
            end -= _is_closing(layout, chosen[place], traits, kind)
    return end


def _begins_closing_part(layout: PageLayout, block: int, *, is_last: bool) -> bool:
    text = layout.outline.text_of(block)
    if not _says(_SECTION_OF_LINKS, text):
        return _says(_SECTION, text)
    return bool(is_last or layout.linked[block + 1] > 0.2 or layout.hints[block].take(_CLOSING_HINTS).max() > 0.4)


def _is_closing(layout: PageLayout, block: int, traits: int, kind: str) -> bool:
    """Whether a block is boilerplate when nothing follows it."""
    if traits & t.HEADING and kind not in ("listing", "collection"):
        return True
    if kind == "article" and layout.hints[block].take(_CLOSING_HINTS).max() > 1:
        return True
    text = layout.outline.text_of(block).lower() if layout.size[block] < MAX_CALL_BYTES else ""
    is_menu = layout.linked[block] > 0.6 and not traits & t.ITEM and _MENU.search(text)
    return bool(is_menu or _is_call(text))


def _is_call(text: str) -> bool:
    return any(phrase in text for phrase in _CALL_PHRASES) or any(
        word in text and pattern.search(text) for word, pattern in _CALL_PATTERNS
    )
