"""Wikipedia's dumps, by language and date."""

import re
from dataclasses import dataclass, replace
from typing import Any

import orjson

from techpulse_curation.errors import MissingInput, PassingFault, UserError
from techpulse_curation.sources.files import Source
from techpulse_curation.sources.locations import file_count, with_options, without_secrets
from techpulse_curation.sources.services import WIKIMEDIA, Refused, Service, wikimedia_service
from techpulse_curation.sources.web import WebFile

_NAME = re.compile(r"([a-z_-]+?)(?:wiki)?/(\d{4})(-?)(\d\d)-?(\d\d)")
_CHECKSUM_LINE = re.compile(r"([0-9a-fA-F]{64})\s+\*?(?:\./)?(\w[\w./-]*)")


def wikipedia(location: str) -> list[Source]:
    name, options = with_options(location, files="all", mirror=WIKIMEDIA)
    if not (parts := _NAME.fullmatch(name.lower())):
        raise UserError(f"name a dump by language and date, as in wikipedia://en/20240601; {WIKIMEDIA} lists them")
    language, year, dash, month, day = parts.groups()
    count, mirror = file_count(options["files"]), options["mirror"].rstrip("/")
    dump = _Dump(mirror, wikimedia_service(mirror), f"{language.replace('-', '_')}wiki", (year, month, day), count)
    # A date may be in both layouts, whose files have other names and so other ids. Each spells it in its own way.
    layouts = (dump.content_export, dump.xml_dump) if dash else (dump.xml_dump, dump.content_export)
    problems: list[UserError] = []
    with dump.service.turn(mirror):
        for layout in layouts:
            try:
                return layout()
            except PassingFault:
                raise
            except UserError as error:
                problems.append(error)
    # Some mirrors answer 403 for what they lack, so that says least.
    raise min(problems, key=lambda error: (isinstance(error, Refused), isinstance(error, _NoSuchDump)))


class _NoSuchDump(MissingInput):
    pass


@dataclass(frozen=True)
class _Dump:
    mirror: str
    service: Service
    wiki: str
    date: tuple[str, str, str]
    count: int | None

    def content_export(self) -> list[Source]:
        folder = f"{self.mirror}/other/mediawiki_content_current/{self.wiki}/{'-'.join(self.date)}/xml/bzip2"
        lines = self._fetch(f"{folder}/SHA256SUMS").decode(errors="replace").splitlines()
        entries = [_CHECKSUM_LINE.fullmatch(line.strip()) for line in lines if line.strip()]
        if not all(entries):
            raise UserError(f"{without_secrets(folder)}/SHA256SUMS is not a list of checksums")
        hashes = {entry[2]: entry[1].lower() for entry in entries if entry and entry[2].endswith(".xml.bz2")}
        return [
            Source(name, replace(WebFile.probe(f"{folder}/{name}", self.service), checksum=f"sha256:{hashes[name]}"))
            for name in self._chosen(list(hashes))
        ]

    def xml_dump(self) -> list[Source]:
        folder = f"{self.mirror}/{self.wiki}/{''.join(self.date)}"
        status = self._fetch(f"{folder}/dumpstatus.json")
        try:
            jobs = orjson.loads(status)["jobs"]
            finished = (jobs.get(job, {}) for job in ("articlesdump", "articlesmultistreamdump"))
            entries: dict[str, Any] = next(
                (job["files"] for job in finished if job.get("status") == "done" and job.get("files")), {}
            )
            files = {
                name: WebFile(f"{folder}/{name}", int(each["size"]), None, f"sha1:{each['sha1']}", {}, self.service)
                for name, each in entries.items()
                if "-index" not in name
            }
        except (ValueError, KeyError, TypeError, AttributeError) as error:
            raise UserError(f"{without_secrets(folder)}/dumpstatus.json does not describe a dump") from error
        return [Source(name, files[name]) for name in self._chosen(list(files))]

    def _chosen(self, names: list[str]) -> list[str]:
        if not names:
            raise UserError(f"the dump of {self._title} is not finished; take an earlier one")
        return sorted(names, key=lambda name: [int(number) for number in re.findall(r"\d+", name)])[: self.count]

    def _fetch(self, url: str) -> bytes:
        try:
            with WebFile.probe(url, self.service).open() as stream:
                return stream.read()
        except MissingInput as error:
            raise _NoSuchDump(f"there is no dump of {self._title}; old ones are deleted: {error}") from error

    @property
    def _title(self) -> str:
        return f"{self.wiki} from {''.join(self.date)}"
