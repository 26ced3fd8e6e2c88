"""Words that hint at what a part of a page is for. What each hint is worth is fitted, and none names a site."""

import re
from functools import lru_cache

# In a box's tag, class, id or role.
BOX_HINTS = {
    "article": "article story entry blog news hentry",
    "body": "body articlebody text prose markdown rich richtext wysiwyg copy paragraph",
    "content": "content contents",
    "main": "main primary",
    "manual": "doc docs document documentation section sect chapter reference api docblock guide",
    "post": "post posts postbody",
    "thread": "thread question answer answers message messages msg bb cooked",
    "forum": "forum forums topic discussion bbpress",
    "comment": "comment comments commentlist disqus respond comentario comentarios commentaires commenti kommentare",
    "reply": "reply replies response responses",
    "aside": "aside sidebar side rail complementary secondary widget widgets",
    "header": "header head masthead banner hero top",
    "footer": "footer foot bottom contentinfo copyright legal disclaimer",
    "menu": "nav navigation navbar menu breadcrumb breadcrumbs crumbs toc pagination pager dropdown toolbar tabs skip",
    "related": "related recommended popular trending ticker latest recent more teaser card similar next prev previous",
    "promotion": "ad ads advert advertisement promo sponsor sponsored newsletter subscribe subscription signup cta",
    "sharing": "share sharing social follow like likes reactions vote votes rating feedback",
    "overlay": "cookie cookies consent privacy gdpr modal popup dialog overlay tooltip login alert notice noscript",
    "hidden": "hidden hide sr screen invisible none",
    "caption": "caption figcaption credit credits",
    "picture": "figure image img photo gallery media video slide",
    "byline": "author byline bio meta metadata date time timestamp info details tags tag category",
    "member": "user username profile postprofile avatar poster member stats",
    "signature": "signature sig",
    "quote": "blockquote quote",
    "embed": "tweet twitter instagram embed",
    "title": "title headline heading subtitle dek summary excerpt description standfirst lead",
    "control": "form button btn actions controls search edit",
    "list": "ul ol dl list",
    "table": "table",
    "code": "pre code highlight example",
}

# Among the first words of a block.
TEXT_HINTS = {
    "invitation": "subscribe newsletter sign follow share click login log register join download email contact",
    "legal": "copyright rights reserved cookies cookie privacy terms policy javascript browser advertisement",
    "pointer": "related read more also next previous see popular latest recommended",
    "credit": "photo image getty credit source reporting editing images",
    "stamp": "posted published updated edited ago joined posts wrote said am pm",
    "comment": "comment comments reply replies responses",
}

HINT = {name: number for number, name in enumerate(BOX_HINTS)}

# Such a class says what a box has or is about, not what it is.
_STATE_PREFIXES = ("has-", "no-", "with-", "tag-", "category-")
# These count inside a longer word too.
_UNMISTAKABLE = re.compile("signature|footer|sidebar|related|caption|cookie|newsletter|breadcrumb|menu|content")
_NAME_PART = re.compile(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])")


def _by_word(hints: dict[str, str]) -> dict[str, int]:
    return {word: number for number, words in enumerate(hints.values()) for word in words.split()}


_BOX_HINT = _by_word(BOX_HINTS)
TEXT_HINT = {
    f"{word}{mark}".encode(): hint for word, hint in _by_word(TEXT_HINTS).items() for mark in ("", ":", ".", ",")
}


@lru_cache(maxsize=20_000)
def box_hints(tag: str, names: str) -> frozenset[int]:
    return _name_hints(tag).union(*map(_name_hints, names.split()))


@lru_cache(maxsize=50_000)
def _name_hints(name: str) -> frozenset[int]:
    if name.startswith(_STATE_PREFIXES):
        return frozenset()
    words = [*map(str.lower, _NAME_PART.findall(name)), *_UNMISTAKABLE.findall(name)]
    return frozenset(_BOX_HINT[word] for word in words if word in _BOX_HINT)
