"""One spelling for the ways in which people write a page's address."""

import re
from contextlib import suppress
from urllib.parse import unquote

_ADDRESS = re.compile(
    r"(?:(?:https?:)?//)?(?:www\.)?(?P<host>[^/?#]*)(?P<path>/[^?#]*)?(?P<query>\?[^#]*)?(?:#.*)?",
    re.IGNORECASE | re.DOTALL,
)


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
