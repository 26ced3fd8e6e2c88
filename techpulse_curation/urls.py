"""One spelling for the ways in which people write a page's address, and what its parameters are for."""

import re
from contextlib import suppress
from functools import lru_cache
from typing import NamedTuple
from urllib.parse import unquote

_ADDRESS = re.compile(
    r"(?:(?:https?:)?//)?(?:www\.)?(?P<host>[^/?#]*)(?P<path>/[^?#]*)?(?P<query>\?[^#]*)?(?:#.*)?",
    re.IGNORECASE | re.DOTALL,
)
_USER = re.compile(r"\A((?:[\w+.-]+:)?//)[^/?#]*@")
_TRACKING = re.compile(
    r"""
    (?:utm|mtm|hsa|itm|oly|vero|guce|gad)_.* | (?:pk|at|ns)_(?:campaign|source|medium|kwd|content|m?channel|custom\d)
    | mc_[ce]id | wt[._]mc(?:_id)? | _(?:ga|gl|hsenc|hsmi|openstat) | __(?:hs\w+|twitter_\w+) | ref_(?:src|url)
    | (?:fb|g|d|ms|y|tw|tt|ir|srs)(?:cl|clk|lt|click)id | [gw]braid | gclsrc | igsh(?:id)? | li_fat_id | mkt_tok
    | s_(?:kw)?cid | (?:cmp|nc|oc|sm|mb|mibext)id | intcmp | xtor | guccounter | sr_share | trk | spm
    """,
    re.IGNORECASE | re.VERBOSE | re.DOTALL,
)
_WORD_OF_NAME = re.compile(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])")
_SECRET_WORD = re.compile(
    r"""
    sig | sid | pass(?:code|phrase)? | pwd? | o?auth(?:ori[sz]ation|entication|code)? | jwt | hmac | sess(?:ion)?
    | .*(?:token|secret|passw(?:or)?d|signature|credentials?|sess(?:ion)?id)
    | .*(?<![dm]on)(?<!tur)(?<![hj]oc)key(?:id)?
    """,
    re.VERBOSE,
)
_ABOUT_PAGING = frozenset({"page", "next", "continuation", "sort", "order", "group"})
# The archive's own pages link to captures without its host. `id_` and the like say how a capture is to be served.
_ARCHIVED = re.compile(
    r"""
    (?: (?:(?:https?:)?//)? (?:(?:web|wayback|www)\.)?archive\.org(?::\d+)? | (?=/web/\d{14}\w*/http) )
    /web/ (?P<timestamp>\d{1,14}) (?:[a-z]{2}_)? / (?: (?P<scheme>https?|ftp) (?::/+|(?P<escaped>%3A%2F%2F)) | // )?
    (?=[^/?#*])
    """,
    re.IGNORECASE | re.VERBOSE,
)
_MAX_ARCHIVES_DEEP = 4


class ArchivedPage(NamedTuple):
    url: str
    timestamp: str
    """As the archive writes it: 20240131093000, or only the beginning of that."""


@lru_cache(maxsize=2**14)  # Each asset indexes the same addresses.
def url_key(url: str) -> str:
    """Without scheme, `www.`, default port, trailing slash, fragment or percent escapes; the host in lower case.

    Stored indexes hash this spelling, so changing it takes a new format version.
    """
    parts = _ADDRESS.fullmatch(url.strip())
    assert parts, "every part is optional"
    host, path, query = parts.groups("")
    if host.endswith((":80", ":443")):
        host = host.rpartition(":")[0]
    if not host.isascii():
        with suppress(UnicodeError):
            host = host.encode("idna").decode()
    return host.lower() + unquote(path.rstrip("/") + query)


def page_key(url: str) -> str:
    """Like `url_key`, and also without a user, tracking parameters, or the order of the others."""
    if "?" not in url and "@" not in url:
        return url_key(url)
    address, _, query = without_user(url.strip()).partition("#")[0].partition("?")
    parameters = filter(None, query.replace("&amp;", "&").split("&"))
    telling = sorted(unquote(each) for each in parameters if not _TRACKING.fullmatch(each.partition("=")[0]))
    return url_key(address) + "?" * bool(telling) + "&".join(telling)


def route_of(url: str) -> str:
    """A fragment such as `#/post/1` or `#!post`, by which a single-page site tells its pages apart."""
    fragment = url.strip().partition("#")[2]
    return unquote(fragment).strip("!/") if fragment.startswith(("/", "!")) else ""


def addresses_of(url: str | None, canonical_url: str | None, source_id: str | None) -> list[str]:
    """Those by which a person may know a page. Many sites wrongly call their front page canonical on every page."""
    is_front_page = canonical_url and url and not {"/", "?"} & set(page_key(canonical_url))
    others = (None if is_front_page else canonical_url, source_id if "://" in (source_id or "") else None)
    return with_originals(*filter(None, (url, *others)))


def archived_page(url: str) -> ArchivedPage | None:
    """What an address of the Internet Archive is a capture of. A capture may be of another capture."""
    page = None
    for _ in range(_MAX_ARCHIVES_DEEP):
        if not (found := _ARCHIVED.match(url := url.strip())):
            break
        rest = unquote(url[found.end() :]) if found["escaped"] else url[found.end() :]
        url = f"{(found['scheme'] or 'http').lower()}://{rest}"
        page = ArchivedPage(url, found["timestamp"])
    return page


def original_url(url: str) -> str:
    """The address that the Internet Archive captured, or `url` itself if it is no capture."""
    return page.url if (page := archived_page(url)) else url


def with_originals(*urls: str) -> list[str]:
    """A capture is also known by the address that was captured."""
    return [*urls, *(page.url for page in map(archived_page, urls) if page)]


def without_user(url: str) -> str:
    return _USER.sub(r"\1", url)


def is_secret_parameter(name: str) -> bool:
    """By the whole words of its name: `api_key` and `X-Amz-Signature` are, and `author` and `keyword` are not."""
    words = [word.lower() for word in _WORD_OF_NAME.findall(name[:100])]
    return words == ["code"] or (any(map(_SECRET_WORD.fullmatch, words)) and words[0] not in _ABOUT_PAGING)
