"""The pictures that a page shows, with what it says of each. Call it in a child process."""

import html as entities
import re
from bisect import bisect_left
from collections.abc import Iterator
from typing import NamedTuple

from techpulse_curation.engine.isolation import StepFailure
from techpulse_curation.images.raw.addresses import best, is_usable
from techpulse_curation.images.raw.markup import Extent, Markup, Placed, markup_of
from techpulse_curation.text.extracted.opt_out import find_opt_out
from techpulse_curation.text.extracted.page.limits import MAX_TAGS, TOO_MANY_TAGS

CONTEXT_CHARACTERS = 100
MAX_CHARACTERS = 1000
"""Of a title, an alt text or a caption."""

_MAX_GAP_CHARACTERS = 30  # For a credit or an "Enlarge" between a picture and its caption.
_MAX_LEVELS = 6
_PREVIEWS = ("og:image", "og:image:url", "og:image:secure_url", "twitter:image", "twitter:image:src")
_TAG = re.compile(r"</?[a-z][^<>]*+>", re.IGNORECASE)


class Shown(NamedTuple):
    addresses: list[str]
    """As the page spells them."""
    best: str | None = None
    """The one to fetch. Only an <img> has it."""
    position: int | None = None
    alt: str | None = None
    caption: str | None = None
    before: str | None = None
    after: str | None = None


class PagePictures(NamedTuple):
    shown: list[Shown]
    title: str | None
    base: str
    canonical: str
    opt_out: str | None


def pictures_on(html: bytes) -> PagePictures:
    if html.count(b"<") - html.count(b"</") > MAX_TAGS:
        raise StepFailure("too_large", TOO_MANY_TAGS)
    page = markup_of(html)
    shown = list(_in_body(page))
    if previews := [value for name, value in page.stated if name in _PREVIEWS and is_usable(value)]:
        alt = _tidy(page.first("og:image:alt", "twitter:image:alt"))
        shown += (Shown([each], alt=alt if each == previews[0] else None) for each in dict.fromkeys(previews))
    shown += (Shown([each]) for each in dict.fromkeys(page.others) if is_usable(each))
    title = _tidy(page.first("og:title", "title"))
    refusal = find_opt_out(page.stated, of_pictures=True)
    return PagePictures(shown, title, page.first("base"), page.first("canonical", "og:url"), refusal)


def _in_body(page: Markup) -> Iterator[Shown]:
    pictures = _without_fallbacks(page.pictures)
    captions = [each for each in page.captions if each.stop - each.start > 1 and (each.is_strict or not each.pictures)]
    following = dict(zip(map(id, pictures), pictures[1:], strict=False))
    for position, picture in enumerate(pictures, start=1):
        stated = picture.attributes
        caption = _of_figure(picture) or _described_by(picture, page)
        caption = caption or _adjacent(picture, following.get(id(picture)), captions) or _around(picture)
        is_below = caption and picture.at <= caption.stop and caption.start - picture.at <= _MAX_GAP_CHARACTERS
        is_above = caption and caption.start < picture.at and 0 <= picture.at - caption.stop <= 1
        printed = page.words[caption.start : min(caption.stop, caption.start + 2 * MAX_CHARACTERS)] if caption else ""
        yield Shown(
            list(dict.fromkeys([*(each.address for each in picture.offers), *filter(None, [picture.link])])),
            best(picture.offers),
            position,
            alt=_tidy(stated.get("alt") or stated.get("aria-label") or stated.get("title") or ""),
            caption=_tidy(printed) or _in_attribute(stated.get("data-caption") or stated.get("data-image-caption")),
            before=_words_before(page.words, caption.start if caption and is_above else picture.at),
            after=_words_after(page.words, caption.stop if caption and is_below else picture.at),
        )


def _without_fallbacks(pictures: list[Placed]) -> list[Placed]:
    """A lazy picture and its twin in <noscript> are one. Those that have no address do not count."""
    kept: list[Placed] = []
    for picture in pictures:
        if kept and _are_twins(kept[-1], picture):
            twin = kept[-1]
            twin.offers = list(dict.fromkeys(twin.offers + picture.offers))
            twin.attributes = {**picture.attributes, **{name: each for name, each in twin.attributes.items() if each}}
        else:
            kept.append(picture)
    return [each for each in kept if each.offers]


def _are_twins(one: Placed, other: Placed) -> bool:
    if one.at != other.at or one.parent.is_unseen == other.parent.is_unseen:
        return False
    addresses = {each.address.partition("?")[0] for each in one.offers}
    shares_file = any(each.address.partition("?")[0] in addresses for each in other.offers)
    shares_alt = one.attributes.get("alt") and one.attributes.get("alt") == other.attributes.get("alt")
    return bool(shares_file or shares_alt or not (one.offers and other.offers))


def _of_figure(picture: Placed) -> Extent | None:
    """A gallery's caption is for those of its figures that have none."""
    figure = picture.parent.figure
    if figure and not figure.figcaption and figure.parent and figure.parent.figure:
        figure = figure.parent.figure
    caption = figure.figcaption if figure else None
    return caption if caption and caption.stop > caption.start and not _lies_in(picture, caption) else None


def _described_by(picture: Placed, page: Markup) -> Extent | None:
    names = (picture.attributes.get(name) or "" for name in ("aria-describedby", "aria-labelledby"))
    found = (page.by_id.get(name) for listed in names for name in listed.split())
    return next((each for each in found if each and 0 < each.stop - each.start <= 2 * MAX_CHARACTERS), None)


def _adjacent(picture: Placed, following: Placed | None, captions: list[Extent]) -> Extent | None:
    """The caption that comes next, unless another picture comes first or it is in another part of the page."""
    first = bisect_left(captions, picture.at, key=lambda each: each.start)
    caption = captions[first] if first < len(captions) else None
    if not caption or caption.start - picture.at > _MAX_GAP_CHARACTERS or caption.stop - caption.start > 2000:
        return None
    if _lies_in(picture, caption) or (following and following.at <= caption.start and not _lies_in(following, caption)):
        return None
    around = list(_ancestors(picture))
    return caption if any(each in around for each in _ancestors(caption)) else None


def _around(picture: Placed) -> Extent | None:
    """WordPress's old `<div class="wp-caption">`, whose caption may have no element of its own."""
    wrapper = next((each for each in _ancestors(picture) if each.is_caption), None)
    is_own = wrapper and not wrapper.is_strict and wrapper.pictures <= 2 and wrapper.stop - wrapper.start < 400
    return wrapper if is_own else None


def _lies_in(picture: Placed, extent: Extent) -> bool:
    return extent in _ancestors(picture)


def _ancestors(inner: Placed | Extent) -> Iterator[Extent]:
    parent = inner.parent
    for _ in range(_MAX_LEVELS):
        if parent is None:
            return
        yield parent
        parent = parent.parent


def _words_before(words: str, at: int) -> str | None:
    """Whole words, in a script that has spaces."""
    start = max(0, at - CONTEXT_CHARACTERS)
    space = words.find(" ", start - 1, start + CONTEXT_CHARACTERS // 4) if start else -1
    return words[max(start, space) : at].strip() or None


def _words_after(words: str, at: int) -> str | None:
    stop = at + CONTEXT_CHARACTERS
    space = words.rfind(" ", stop - CONTEXT_CHARACTERS // 4, stop + 1) if stop < len(words) else -1
    return words[at : space if space > 0 else stop].strip() or None


def _in_attribute(markup: str | None) -> str | None:
    return _tidy(entities.unescape(_TAG.sub(" ", markup[: 4 * MAX_CHARACTERS]))) if markup else None


def _tidy(text: str) -> str | None:
    return " ".join(text[: 4 * MAX_CHARACTERS].split())[:MAX_CHARACTERS] or None
