"""Reads an opening tag: the traits and hints that its attributes give, and what it states about the page."""

from typing import Any

import numpy as np

from techpulse_curation.text.extracted.page import traits as t
from techpulse_curation.text.extracted.page.compiled import (
    BANG,
    DASH,
    SEED,
    SLASH,
    SPACE,
    Bytes,
    helper,
    holds_any,
    is_digit,
    is_letter,
    key_of,
    lexicon,
    look_up,
    mix,
    name_key,
    patterns,
)
from techpulse_curation.text.extracted.page.formulas import markers
from techpulse_curation.text.extracted.page.tokens import next_attribute
from techpulse_curation.text.extracted.page.vocabulary import BOX_WORDS, HINT, NEUTRAL, STATE

TAG = np.dtype(
    [
        ("name", "i8"),  # Its key.
        ("look", "i8"),  # A hash of its classes, or 0.
        ("hints", "i8"),
        ("traits", "i8"),
        ("start", "i4"),  # Where it is in the page.
        ("stop", "i4"),
        ("closed_at", "i4"),  # Where its closing tag is, or 0.
        ("depth", "i4"),  # As the parser will count it, or 0 if it cannot be nested.
        ("deepest", "i4"),  # The greatest depth inside it.
        ("number", "i4"),  # Its colspan, start or value, or -1.
        ("rows", "i4"),
        # What it states, as places in the page: a <meta>'s name and content, a <link>'s rel and href, and so on.
        ("label_start", "i4"),
        ("label_stop", "i4"),
        ("value_start", "i4"),
        ("value_stop", "i4"),
    ],
    align=True,
)

_CLASS, _NAME, _STYLE, _HIDDEN, _ARIA_HIDDEN, _HREF, _SOURCE, _ALT, _REL, _NUMBER, _ROWS = range(1, 12)
_ATTRIBUTES = lexicon(
    {
        _CLASS: "class",
        _NAME: "id role itemprop data-testid data-component",
        _STYLE: "style",
        _HIDDEN: "hidden",
        _ARIA_HIDDEN: "aria-hidden",
        _HREF: "href",
        _NUMBER: "colspan start value",
        _ROWS: "rowspan",
        _SOURCE: "src",
        _ALT: "alt",
        _REL: "rel",
        # These say all by being there.
        t.SHOWN: "open",
        t.REVERSED: "reversed",
        t.TYPED: "itemtype",
        t.DISPLAY: "display",
        t.FORMULA: " ".join(markers.FORMULA_ATTRIBUTES),
    }
)
_LABELS = lexicon({1: "type", 2: "http-equiv", 3: "itemprop", 4: "property", 5: "name", 6: "rel"})
"""The highest of them counts."""
_VALUES = lexicon({1: "lang", 2: "content datetime href"})
_HASH, _COLON, _SEMICOLON, _BRACKET = b"#:;["
_TRUE, _UNTIL_FOUND, _HTTP, _STREAMED = map(name_key, ("true", "until-found", "http", "S:"))
_ARCHIVE_TOOLBAR = tuple(map(name_key, ("wm-ipp", "wm-ipp-base", "wm-ipp-print", "donato")))
_FOR_SCREEN_READERS = name_key("visually-hidden")
"""Design systems put their own name before it."""
_HIDDEN_HINT = HINT["hidden"]
_IMAGE_SOURCES, _IMAGE_ALTS = patterns(markers.IMAGE_SOURCES), patterns(markers.IMAGE_ALTS)
_AUTHOR, _LICENCE, _CREATIVE_COMMONS = (patterns([word]) for word in ("author", "license", "creativecommons"))
_LONGEST_COMPOUND, _LONGEST_PREFIX = 24, 160


@helper
def read_attributes(html: Bytes, at: int, tag: Any) -> int:
    """Reads on to the `>`, whose place is the tag's `stop`. Returns how many there are."""
    tag.look = tag.hints = tag.traits = tag.closed_at = tag.depth = tag.deepest = count = 0
    tag.number = tag.rows = -1
    while True:
        key, start, end, at = next_attribute(html, at)
        if not key:
            tag.stop = at
            return count
        count += 1
        attribute = look_up(_ATTRIBUTES, key)
        if attribute:
            _read_value(html, start, end, attribute, tag)


@helper
def read_statement(html: Bytes, at: int, tag: Any) -> None:
    tag.label_start = tag.label_stop = tag.value_start = tag.value_stop = label = value = 0
    tag.traits |= t.STATEMENT
    key, start, end, at = next_attribute(html, at)
    while key:
        if start < end and look_up(_LABELS, key) > label:
            label, tag.label_start, tag.label_stop = look_up(_LABELS, key), start, end
        elif look_up(_VALUES, key) > value:
            value, tag.value_start, tag.value_stop = look_up(_VALUES, key), start, end
        key, start, end, at = next_attribute(html, at)


@helper
def _read_value(html: Bytes, start: int, end: int, attribute: int, tag: Any) -> None:
    if attribute == _CLASS:
        _read_names(html, start, end, tag, True)
    elif attribute == _NAME:
        _read_names(html, start, end, tag, False)
        if key_of(html, start, min(start + 2, end)) == _STREAMED:  # React sends late parts of a page hidden.
            tag.traits |= t.SHOWN
        elif end - start <= 12 and key_of(html, start, end) in _ARCHIVE_TOOLBAR:
            tag.traits |= t.SKIPPED
    elif attribute == _STYLE:
        _read_style(html, start, end, tag)
    elif attribute == _HREF:
        tag.traits |= t.ANCHOR * (html[start] == _HASH)
        tag.traits |= t.EXTERNAL * (key_of(html, start, min(start + 4, end)) == _HTTP)
        if start + 1 < end and (html[start] != SLASH or html[start + 1] == SLASH):
            tag.traits |= t.LICENCE * holds_any(html, start, min(start + 32, end), _CREATIVE_COMMONS)
    elif attribute == _REL:
        tag.traits |= t.AUTHOR * holds_any(html, start, end, _AUTHOR) | t.LICENCE * holds_any(
            html, start, end, _LICENCE
        )
    elif attribute == _HIDDEN:
        tag.traits |= t.HIDDEN | t.SHOWN * (key_of(html, start, end) == _UNTIL_FOUND)
    elif attribute == _ARIA_HIDDEN:
        if key_of(html, start, end) == _TRUE:
            tag.traits, tag.hints = tag.traits | t.DECORATIVE, tag.hints | _HIDDEN_HINT
    elif attribute == _NUMBER:
        tag.number = _number(html, start, end)
    elif attribute == _ROWS:
        tag.rows = _number(html, start, end)
    elif attribute == _SOURCE:
        tag.traits |= t.FORMULA * holds_any(html, start, min(end, start + _LONGEST_PREFIX), _IMAGE_SOURCES)
    elif attribute == _ALT:
        tag.traits |= t.FORMULA * holds_any(html, start, start + 1, _IMAGE_ALTS)
    else:
        tag.traits |= attribute


@helper
def _read_names(html: Bytes, at: int, stop: int, tag: Any, is_class: bool) -> None:
    while at < stop:
        start, key, is_plain = at, SEED, True
        while at < stop and html[at] > SPACE:
            key = mix(key, html[at] | 32)
            is_plain &= (html[at] != _COLON) & (html[at] != _BRACKET)  # Those are conditions, as in `md:hidden`.
            at += 1
        if is_class:
            tag.traits |= look_up(t.CLASSES, key)
            if (
                is_plain
                and at - start > 15
                and html[at - 16] == DASH
                and key_of(html, at - 15, at) == _FOR_SCREEN_READERS
            ):
                tag.traits |= t.HIDDEN
        if is_plain:
            _read_words(html, start, at, tag, is_class)
        at += 1


@helper
def _read_words(html: Bytes, first: int, stop: int, tag: Any, is_class: bool) -> None:
    """Of one name, such as `post-body` or `postBody`."""
    at = first
    while at < stop:
        start = at
        at += 1
        if not is_letter(html[start]):
            continue
        key = mix(SEED, html[start] | 32)
        while at < stop and is_letter(html[at]) and (html[at] >= 97 or html[at - 1] < 97):
            key = mix(key, html[at] | 32)
            at += 1
        hints = look_up(BOX_WORDS, key) or _compound_hints(html, start, at)
        if hints & STATE and start == first and html[at] == DASH:
            return
        tag.hints |= hints & (NEUTRAL - 1)
        tag.traits |= look_up(t.CLASS_WORDS, key)
        if is_class:
            tag.look = mix(tag.look, key)


@helper
def _compound_hints(html: Bytes, start: int, stop: int) -> int:
    if 7 <= stop - start <= _LONGEST_COMPOUND:
        key = key_of(html, start, start + 2)
        for middle in range(start + 3, stop - 2):
            key = mix(key, html[middle - 1] | 32)
            first = look_up(BOX_WORDS, key)
            if first:
                second = look_up(BOX_WORDS, key_of(html, middle, stop))
                if second or middle - start >= 6:
                    return (first | second) & ~STATE
    return 0


@helper
def _read_style(html: Bytes, start: int, stop: int, tag: Any) -> None:
    declaration = word = SEED
    seen = 0
    for at in range(start, stop + 1):
        byte = html[at]
        if at == stop or byte == _SEMICOLON or byte == BANG:  # noqa: SIM109 (a tuple is slower)
            traits = look_up(t.STYLES, declaration)
            seen = (seen if traits & t.HIDDEN == 0 else seen & ~t.SHOWN) | traits
            declaration = SEED
        elif byte > SPACE:
            declaration = mix(declaration, byte | 32)
        if is_letter(byte):
            word = mix(word, byte | 32)
        elif word != SEED:
            seen |= look_up(t.CLASS_WORDS, word) & t.MONOSPACE
            word = SEED
    # `display: block` undoes a class that hides, but not `visibility: hidden` beside it.
    tag.traits |= seen & ~t.SHOWN if seen & t.HIDDEN else seen


@helper
def _number(html: Bytes, start: int, stop: int) -> int:
    """-1 if there is none."""
    number = -1
    for at in range(start, min(stop, start + 9)):
        if is_digit(html[at]):
            number = max(number, 0) * 10 + html[at] - 48
        elif html[at] != SPACE:
            break
    return number
