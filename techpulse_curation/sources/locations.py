"""Inputs as users write them. This module is light, so that any command may import it."""

import os
import re
from pathlib import Path
from urllib.parse import parse_qsl, unquote

from techpulse_curation.errors import UserError
from techpulse_curation.urls import is_secret_parameter

_URI = re.compile(r"([A-Za-z][A-Za-z0-9+.-]+)://")
_CRAWL_NAME = re.compile(r"CC-(MAIN|NEWS)[-/]\d{4}[-/]\d+/?(\?.*)?", re.IGNORECASE)
# Any other question mark is a wildcard.
_OPTIONS = re.compile(r"\?(?=&*[\w-]+=|&*\Z)")
# A password that was typed without escapes may hold anything, but then what follows the colon is no port.
_PASSWORD = re.compile(r"(?<=://)(?:[^/?#]*|[^/?#:\[]*:(?!\d+[/?#])[^@]{0,256})@")
_SIGNATURE = re.compile(r"sig|.*signature|.*hmac", re.IGNORECASE)
# What AWS, Google and Azure sign beside it. These change with each signing, and a file's name enters its ids.
_SIGNED_TERMS = re.compile(r"x-(amz|goog)-.*|expires|policy|googleaccessid|s(v|e|p|r|t|s|i|pr|rt|ip|dd|es|k\w+)", re.I)


def scheme(location: str) -> str:
    """In lower case; empty for a path. A crawl's bare name counts as `commoncrawl`, unless a file is called that."""
    if uri := _URI.match(location):
        return uri[1].lower()
    return "commoncrawl" if _CRAWL_NAME.fullmatch(location) and not os.path.lexists(location) else ""


def absolute(location: str) -> str:
    """The same input, as seen from any folder. Links stay as they are, since a file's name enters its ids."""
    if scheme(location) or not location:
        return location
    return os.path.abspath(os.path.expanduser(location))  # noqa: PTH100, PTH111


def for_crawl(location: str, key: str) -> str:
    """`{crawl}` stands for the key, so that one backfill can give each crawl its own files."""
    return location if os.path.lexists(location) else location.replace("{crawl}", key)


def with_options(location: str, **defaults: str) -> tuple[str, dict[str, str]]:
    """What follows the scheme of an archive's name, and the options after its `?`. No other option is allowed."""
    address, query = _OPTIONS.split(location, maxsplit=1) if _OPTIONS.search(location) else (location, "")
    options = defaults | dict(parse_qsl(query, keep_blank_values=True))
    if unknown := options.keys() - defaults.keys():
        raise UserError(f"{without_secrets(address)} has no option {min(unknown)!r}, only {', '.join(defaults)}")
    return address.rpartition("://")[2].strip("/"), options


def without_secrets(location: str) -> str:
    """Leaves out a user name and password, the parameters that hold a secret, and the terms of a signature."""
    if scheme(location) in ("", "file"):
        return location
    location = _PASSWORD.sub("", location)
    if scheme(location) == "s3":  # A question mark there is a wildcard.
        return location
    address, _, query = location.partition("#")[0].partition("?")
    parameters = [(unquote(each.partition("=")[0]), each) for each in query.split("&") if each]
    is_signed = any(_SIGNATURE.fullmatch(name) for name, _ in parameters)
    harmless = [
        each for name, each in parameters if not (_holds_secret(each) or (is_signed and _SIGNED_TERMS.fullmatch(name)))
    ]
    return f"{address}?{'&'.join(harmless)}" if harmless else address


def has_secret(location: str) -> bool:
    """A fragment is never sent, so to lose one does no harm."""
    return without_secrets(location) not in (location, location.partition("#")[0].rstrip("?&"))


def _holds_secret(parameter: str) -> bool:
    """Its value may be a URL with secrets of its own."""
    decoded = unquote(parameter)
    names = (each.partition("=")[0] for each in re.split("[&?;]", decoded))
    return any(map(is_secret_parameter, names)) or bool(_PASSWORD.search(decoded))


def printable(name: str | Path) -> str:
    """A file's name may hold bytes that are no text, and neither Arrow nor JSON takes those."""
    return os.fsencode(name).decode(errors="backslashreplace")


def file_count(option: str) -> int | None:
    """Reads an archive's option `files`. None stands for all."""
    if option != "all" and not (option.isdecimal() and int(option)):
        raise UserError(f"files must be a number from 1 up, or all, not {option!r}")
    return None if option == "all" else int(option)
