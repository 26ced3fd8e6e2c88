"""The host of a page, spelt one way."""

import ipaddress
import re
from functools import cache, lru_cache
from typing import Any
from urllib.parse import urlsplit

_AUTHORITY = re.compile(r"(?:(?:[\w+.-]+:)?//)?([^/?#]*)")
# Set aside for examples and for private networks, and so in no public list.
_PRIVATE_DOMAINS = frozenset(
    {"example", "test", "invalid", "localhost", "local", "internal", "lan", "corp", "intranet"}
)
_FILE_SUFFIXES = frozenset(
    """adblock arc bz2 cfg conf csv dat doc docx gz hosts htm html ini json jsonl list log lst md ndjson parquet pdf py
    rst tar text toml tsv txt wacz warc wet xls xlsx xml xz yaml yml zip zst""".split()  # noqa: SIM905
)


def host_of(url: str | None) -> str | None:
    """In lower case and Punycode, without port or `www.`. An address may lack its scheme."""
    authority = _AUTHORITY.match((url or "").strip())
    assert authority, "every part is optional"
    return _host(authority[1])


@lru_cache(maxsize=2**14)
def _host(authority: str) -> str | None:
    try:
        host = urlsplit(f"//{authority.rpartition('@')[2]}").hostname or ""
        host = host if host.isascii() else host.encode("idna").decode()
    except ValueError:
        return None
    return host.strip(".").removeprefix("www.") or None


def parse_host(typed: str) -> str:
    """Accepts `Example.com`, `*.example.com` and `https://www.example.com/` alike."""
    host = host_of(typed.strip().removeprefix("*."))
    if host is None or not re.fullmatch(r"[\w.:-]+", host) or re.search(r"[^/:]/[^/]|\A[^/]*@", typed):
        raise ValueError(f"{typed!r} is not a host name such as example.com")
    return host


def looks_like_a_file(host: str) -> bool:
    """As `pages.jsonl` does. A few suffixes, such as `md` and `zip`, are top-level domains too."""
    return "." in host and host.rpartition(".")[2].lower() in _FILE_SUFFIXES


def could_exist(host: str) -> bool:
    """Whether it is an IP address, or a name under a top-level domain."""
    return is_ip_address(host) or ("." in host and is_top_level_domain(host.rpartition(".")[2]))


def is_ip_address(host: str) -> bool:
    try:
        return bool(ipaddress.ip_address(host))
    except ValueError:
        return False


def is_top_level_domain(label: str) -> bool:
    # A domain such as `ck` is listed only by what stands below it.
    return label.lower() in _PRIVATE_DOMAINS or _public_suffixes().publicsuffix(f"name.{label}") is not None


@cache
def _public_suffixes() -> Any:
    from publicsuffixlist import PublicSuffixList

    return PublicSuffixList(accept_unknown=False, only_icann=True)


def domains_of(host: str | None) -> list[str]:
    """The host, and each domain above it."""
    labels = host[-253:].split(".") if host else []  # DNS allows no more.
    return [".".join(labels[start:]) for start in range(len(labels))]
