"""The addresses under which an element of a page offers its picture."""

import re
from collections.abc import Iterator, Mapping
from contextlib import suppress
from functools import lru_cache
from typing import Any, NamedTuple
from urllib.parse import urljoin

from techpulse_curation.urls import original_url

MAX_ADDRESS_CHARACTERS = 4096
MAX_CANDIDATES = 64

_WEB = re.compile(r"https?://[^/?#\s]", re.IGNORECASE)
_SCHEME = re.compile(r"[a-z][a-z0-9+.-]*:|//", re.IGNORECASE)
_BREAKS = re.compile(r"[\t\r\n]")
# As in the HTML standard, an address ends at white space, so it may hold commas.
_CANDIDATE = re.compile(r"[\s,]*+(\S++)(?:(?<=,)|([^,]*+))")
_DESCRIPTOR = re.compile(r"(?<![\d.])(\d{1,6}(?:\.\d{1,6})?)([wx])\b")
_LAZY_SET = re.compile(r".+src-?set")
_LAZY = re.compile(r"(?:data|nitro|lazy|ng)-?(?:.*src.*|(?:.*-)?(?:original|lazy(?:load)?|url|image|img|echo|file))")
_NOT_THE_PICTURE = re.compile(r"fallback|default|error|placeholder|link|share|pin|page|click|target|action")
_ADDRESS_LIKE = re.compile(r"(?![{\[<])(?:(?:https?:)?/.+|.+\.(?i:jpe?g|png|gif|webp|avif|svg)(?:[?#].*)?)", re.DOTALL)
_TEMPLATE = re.compile(r"\{[{\w]|%7B\w+%7D|<%|\$\(", re.IGNORECASE)


class Offer(NamedTuple):
    address: str
    width: float = 0
    density: float = 1


def offers(attributes: Mapping[str, Any]) -> tuple[list[Offer], str | None]:
    """Those of a picture, the likeliest first, and the placeholder that stands in `src` until a script loads it."""
    lazy: list[Offer] = []
    for name, value in attributes.items():
        if isinstance(value, str) and (is_set := _lazy_kind(name)) is not None:
            given = _in_srcset(value) if is_set else [Offer(value.strip())]
            lazy += (each for each in given if _ADDRESS_LIKE.fullmatch(each.address) and is_usable(each.address))
    stated = [each for each in _in_srcset(attributes.get("srcset") or "") if is_usable(each.address)]
    source = (attributes.get("src") or "").strip()
    if not is_usable(source):
        return (lazy + stated)[:MAX_CANDIDATES], None
    if lazy and not any(_is_a_size_of(source, each.address) for each in lazy):
        return (lazy + [each for each in stated if each.address != source])[:MAX_CANDIDATES], source
    return [*(lazy + stated)[:MAX_CANDIDATES], Offer(source)], None


def best(offered: list[Offer]) -> str:
    return max(offered, key=lambda each: (each.width, each.density)).address


def is_usable(address: str) -> bool:
    """Not `data:`, `blob:`, a script's template, or the page itself."""
    if not 0 < len(address) <= MAX_ADDRESS_CHARACTERS or address.startswith("#") or _TEMPLATE.search(address):
        return False
    return address.startswith("//") or bool(_WEB.match(address)) or not _SCHEME.match(address)


def is_relative(address: str) -> bool:
    return not _SCHEME.match(address)


def resolved(address: str, base: str | None) -> str | None:
    """As a browser would ask for it, but not through the Internet Archive. None if it is not on the web."""
    address = original_url(_BREAKS.sub("", address).strip().replace("\\/", "/").replace("\\", "/"))
    with suppress(ValueError):
        whole = address if _WEB.match(address) else urljoin(original_url(base) if base else "https:", address)
        return whole.partition("#")[0].replace(" ", "%20") if _WEB.match(whole) and (base or "//" in address) else None
    return None


@lru_cache(maxsize=1024)
def _lazy_kind(name: str) -> bool | None:
    """Whether the attribute is a lazy `srcset` or a lazy `src`, if it is either."""
    if len(name) > 60 or _NOT_THE_PICTURE.search(name):
        return None
    return True if _LAZY_SET.fullmatch(name) else False if _LAZY.fullmatch(name) else None


def _in_srcset(srcset: str) -> Iterator[Offer]:
    at = 0
    while found := _CANDIDATE.match(srcset, at):
        at, address, size = found.end(), found[1].rstrip(","), _DESCRIPTOR.search(found[2] or "")
        if not size:
            yield Offer(address)
        else:
            yield Offer(address, width=float(size[1])) if size[2] == "w" else Offer(address, density=float(size[1]))


def _is_a_size_of(one: str, other: str) -> bool:
    """Such as `a-300x200.jpg` and `a.jpg`, or `300/a.jpg` and `600/a.jpg`."""
    names = sorted((each.partition("?")[0].rpartition("/")[2].rpartition(".")[0] for each in (one, other)), key=len)
    shorter, longer = (re.sub(r"-\d+x\d+\Z", "", name) for name in names)
    return one == other or (bool(shorter) and shorter == longer)
