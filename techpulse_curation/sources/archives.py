"""Common Crawl and Wikipedia, by name."""

import gzip
import re
import zlib
from dataclasses import replace
from typing import Any
from urllib.parse import parse_qsl

import orjson

from techpulse_curation.errors import MissingInput, UserError
from techpulse_curation.sources.files import Source
from techpulse_curation.sources.locations import without_secrets
from techpulse_curation.sources.web import WebFile

COMMON_CRAWL = "https://data.commoncrawl.org"
WIKIMEDIA = "https://dumps.wikimedia.org"

_MAIN = re.compile(r"CC-MAIN-\d{4}-\d\d")
_NEWS = re.compile(r"CC-NEWS[-/](\d{4})[-/](\d\d?)")
_WIKI = re.compile(r"([a-z_-]+?)(?:wiki)?/(\d{4})-?(\d\d)-?(\d\d)")


def common_crawl(location: str) -> list[Source]:
    """One file unless more are asked for, since a whole crawl is tens of terabytes."""
    name, options = _parse(location, format="warc", files="1", mirror=COMMON_CRAWL)
    kind = options["format"].lower()
    if kind not in ("warc", "wet"):
        raise UserError(f"format must be warc or wet, which are the files that hold text, not {kind!r}")
    if news := _NEWS.fullmatch(name.upper()):
        if kind == "wet":
            raise UserError("CC-NEWS has no WET files; leave out format=wet")
        folder = f"CC-NEWS/{news[1]}/{news[2]:0>2}"
    elif _MAIN.fullmatch(name.upper()):
        folder = name.upper()
    else:
        raise UserError("name a crawl as in commoncrawl://CC-MAIN-2024-10 or commoncrawl://CC-NEWS-2024-03")

    count, listing = _count(options), f"{options['mirror']}/crawl-data/{folder}/{kind}.paths.gz"
    try:
        paths = gzip.decompress(_fetch(listing, f"Common Crawl has no {name}")).decode().split()[:count]
    except (gzip.BadGzipFile, EOFError, zlib.error, UnicodeDecodeError) as error:
        raise UserError(f"{without_secrets(listing)} is not a list of files") from error
    if not paths:
        raise MissingInput(f"{without_secrets(listing)} lists no files")
    files = (WebFile.probe(f"{options['mirror']}/{path}") for path in paths)
    # A published file never changes, so its name and size identify it on every mirror.
    return [
        Source(path.rpartition("/")[2], replace(file, checksum=f"size:{file.size}"))
        for path, file in zip(paths, files, strict=True)
    ]


def wikipedia(location: str) -> list[Source]:
    name, options = _parse(location, files="all", mirror=WIKIMEDIA)
    if not (parts := _WIKI.fullmatch(name.lower())):
        raise UserError(f"name a dump by language and date, as in wikipedia://en/20240601; {WIKIMEDIA} lists them")
    wiki, date = f"{parts[1].replace('-', '_')}wiki", "".join(parts.groups()[1:])
    count, folder = _count(options), f"{options['mirror']}/{wiki}/{date}"
    status = _fetch(f"{folder}/dumpstatus.json", f"there is no dump of {wiki} from {date}; old ones are deleted")
    try:
        jobs = orjson.loads(status)["jobs"]
        finished = (jobs.get(job, {}) for job in ("articlesdump", "articlesmultistreamdump"))
        files: dict[str, Any] = next(
            (job["files"] for job in finished if job.get("status") == "done" and job.get("files")), {}
        )
        sources = [
            Source(name, WebFile(f"{folder}/{name}", int(file["size"]), checksum=f"sha1:{file['sha1']}"))
            for name, file in files.items()
            if "-index" not in name
        ]
    except (ValueError, KeyError, TypeError, AttributeError) as error:
        raise UserError(f"{without_secrets(folder)}/dumpstatus.json does not describe a dump") from error
    if not sources:
        raise UserError(f"the dump of {wiki} from {date} is not finished; take an earlier one")
    return sorted(sources, key=lambda source: [int(number) for number in re.findall(r"\d+", source.name)])[:count]


def _parse(location: str, **defaults: str) -> tuple[str, dict[str, str]]:
    address, _, query = location.partition("?")
    options = defaults | dict(parse_qsl(query, keep_blank_values=True))
    if unknown := options.keys() - defaults.keys():
        raise UserError(f"{without_secrets(address)} has no option {min(unknown)!r}, only {', '.join(defaults)}")
    return address.rpartition("://")[2].strip("/"), options | {"mirror": options["mirror"].rstrip("/")}


def _count(options: dict[str, str]) -> int | None:
    files = options["files"]
    if files != "all" and not (files.isdecimal() and int(files)):
        raise UserError(f"files must be a number from 1 up, or all, not {files!r}")
    return None if files == "all" else int(files)


def _fetch(url: str, if_missing: str) -> bytes:
    try:
        with WebFile.probe(url).open() as stream:
            return stream.read()
    except MissingInput as error:
        raise MissingInput(f"{if_missing}: {error}") from error
