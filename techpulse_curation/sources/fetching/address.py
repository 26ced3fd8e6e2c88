"""A URL, parsed once, so that the host that is checked is the host that is asked."""

import re
from base64 import b64encode
from dataclasses import dataclass, field
from typing import Self
from urllib.parse import unquote_to_bytes, urljoin

from techpulse_curation.sources.fetching.failures import BAD_URL, FetchFailure

_PORTS = {"http": 80, "https": 443}
_HOST = re.compile(r"(?:[a-z0-9_-]{1,63}\.)*[a-z0-9_-]{1,63}\.?|\[[0-9a-f:.]+\]")
_LINE_BREAKS = re.compile(r"[\t\r\n]")
_LONGEST_URL, _LONGEST_HOST = 8192, 254


@dataclass(frozen=True)
class WebAddress:
    scheme: str
    host: str
    """In lower case and Punycode. An IPv6 address has no brackets."""
    port: int
    target: str = field(repr=False)
    """The path and the query."""
    login: str | None = field(default=None, repr=False)

    @classmethod
    def parse(cls, url: str) -> Self:
        """As in a browser, line breaks are left out and spaces are escaped."""
        from urllib3.util import parse_url  # It is slow to import, and most runs fetch nothing.

        if len(url) > _LONGEST_URL:
            raise FetchFailure(BAD_URL, f"the address has over {_LONGEST_URL:,} characters")
        try:
            parts = parse_url(_LINE_BREAKS.sub("", url.strip()))
        except ValueError:
            raise FetchFailure(BAD_URL, "the address is malformed") from None
        if parts.scheme not in _PORTS:
            raise FetchFailure(BAD_URL, "the address does not begin with http:// or https://")
        host = (parts.host or "").lower()
        if len(host) > _LONGEST_HOST or not _HOST.fullmatch(host):
            raise FetchFailure(BAD_URL, "the address has no valid host")
        return cls(parts.scheme, host.strip("[]"), parts.port or _PORTS[parts.scheme], parts.request_uri, parts.auth)

    @property
    def site(self) -> str:
        """What has one rate: a host, on any port, with or without `www.`."""
        return self.host.rstrip(".").removeprefix("www.")

    @property
    def origin(self) -> str:
        """What has one robots.txt."""
        return f"{self.scheme}://{self._authority}"

    @property
    def url(self) -> str:
        return self.origin + self.target

    @property
    def headers(self) -> dict[str, str]:
        login = {"Authorization": f"Basic {b64encode(unquote_to_bytes(self.login)).decode()}"} if self.login else {}
        return {"Host": self._authority, **login}

    def following(self, location: str) -> "WebAddress":
        """Where a redirect leads. A password goes along only within its origin."""
        try:
            # Headers are read as Latin-1, but servers write addresses in UTF-8.
            escaped = "".join(each if each.isascii() else f"%{ord(each):02X}" for each in location)
            found = self.parse(urljoin(self.url, escaped))
        except (ValueError, FetchFailure):
            raise FetchFailure(BAD_URL, f"{self.host} redirects to no valid http or https address") from None
        login = found.login or (self.login if found.origin == self.origin else None)
        return WebAddress(found.scheme, found.host, found.port, found.target, login)

    @property
    def _authority(self) -> str:
        host = f"[{self.host}]" if ":" in self.host else self.host
        return host if self.port == _PORTS[self.scheme] else f"{host}:{self.port}"
