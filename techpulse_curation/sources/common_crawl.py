"""Common Crawl, by name."""

import gzip
import re
import zlib
from dataclasses import dataclass, field
from typing import BinaryIO

from techpulse_curation.errors import MissingInput, UserError
from techpulse_curation.sources.aws import is_inside_aws
from techpulse_curation.sources.files import File, Source
from techpulse_curation.sources.locations import file_count, scheme, with_options, without_secrets
from techpulse_curation.sources.notices import warn_once
from techpulse_curation.sources.services import COMMON_CRAWL, Service, common_crawl_service
from techpulse_curation.sources.web import WebFile

BUCKET = "s3://commoncrawl"

_MAIN = re.compile(r"CC-MAIN-\d{4}-\d\d")
_NEWS = re.compile(r"CC-NEWS[-/](\d{4})[-/](\d\d?)")


@dataclass(unsafe_hash=True)
class CrawlFile:
    """One of up to 90,000, so nothing is asked about it until it is read."""

    url: str = field(repr=False)
    checksum: str
    size: int = field(compare=False)
    """A guess, which `open` corrects."""
    service: Service = field(repr=False, compare=False)
    stamp = None
    splittable = False

    @property
    def location(self) -> str:
        return without_secrets(self.url)

    def open(self) -> BinaryIO:
        file = _probe(self.url, self.service, is_first=False)
        self.size = file.size
        return file.open()


def common_crawl(location: str) -> list[Source]:
    """One file unless more are asked for, since a whole crawl is tens of terabytes."""
    name, options = with_options(location, format="warc", files="1", mirror="")
    kind, count, mirror = options["format"].lower(), file_count(options["files"]), options["mirror"].rstrip("/")
    folder, problem = _folder(name, kind), None
    if not mirror and is_inside_aws():
        try:
            return _listed(BUCKET, folder, kind, count)
        except UserError as error:
            problem = error
    sources = _listed(mirror or COMMON_CRAWL, folder, kind, count)
    if problem:
        warn_once(f"reading Common Crawl over HTTPS, though S3 would be faster here: {problem}")
    return sources


def _folder(name: str, kind: str) -> str:
    if kind not in ("warc", "wet"):
        raise UserError(f"format must be warc or wet, which are the files that hold text, not {kind!r}")
    if news := _NEWS.fullmatch(name.upper()):
        if kind == "wet":
            raise UserError("CC-NEWS has no WET files; leave out format=wet")
        return f"CC-NEWS/{news[1]}/{news[2]:0>2}"
    if _MAIN.fullmatch(name.upper()):
        return name.upper()
    raise UserError("name a crawl as in commoncrawl://CC-MAIN-2024-10 or commoncrawl://CC-NEWS-2024-03")


def _listed(mirror: str, folder: str, kind: str, count: int | None) -> list[Source]:
    listing, service = f"{mirror}/crawl-data/{folder}/{kind}.paths.gz", common_crawl_service()
    try:
        with _probe(listing, service).open() as stream:
            paths = gzip.decompress(stream.read()).decode().split()[:count]
    except MissingInput as error:
        raise MissingInput(f"Common Crawl has no {folder.replace('/', '-')}: {error}") from error
    except (gzip.BadGzipFile, EOFError, zlib.error, UnicodeDecodeError) as error:
        raise UserError(f"{without_secrets(listing)} is not a list of files") from error
    if not paths:
        raise MissingInput(f"{without_secrets(listing)} lists no files")
    # A crawl's files are of about one size. They never change, so a name identifies one on every mirror.
    size, checksum = _probe(f"{mirror}/{paths[0]}", service).size, f"crawl:{folder}"
    return [Source(path.rpartition("/")[2], CrawlFile(f"{mirror}/{path}", checksum, size, service)) for path in paths]


def _probe(url: str, service: Service, *, is_first: bool = True) -> File:
    if scheme(url) == "s3":
        from techpulse_curation.sources.s3 import s3_file

        return s3_file(url)
    return WebFile.probe(url, service, is_first=is_first)
