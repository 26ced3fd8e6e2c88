"""The step that downloads the pictures that a table or a page names. `sources/fetching/` does the work."""

import json
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import pyarrow as pa

from techpulse_curation.core import Reason, Work, terms
from techpulse_curation.images.filtered.refusals import RefusePictures
from techpulse_curation.images.raw.signatures import looks_like_picture
from techpulse_curation.sources.fetching.step import FetchFiles
from techpulse_curation.sources.fetching.terms import Fault
from techpulse_curation.store import Storage, fingerprint
from techpulse_curation.store.pages import page_addresses
from techpulse_curation.text.extracted.host_lists import read_host_list
from techpulse_curation.text.extracted.host_rules import HostRules, ListedHosts
from techpulse_curation.text.extracted.opt_out import find_opt_out
from techpulse_curation.text.raw.formats.media import looks_binary, looks_like_page

_MEDIA_TYPE = re.compile(r"\s*([a-z]{1,20}/[a-z0-9.+-]{1,60})\s*(?:[;,]|\Z)")


class FetchPictures(FetchFiles):
    """Downloads the pictures that the inputs name but do not hold, if the recipe asks for that."""

    revision = 1
    reasons = terms(
        FetchFiles.reasons,
        blocked_host=Reason("`filtered` blocks its host, that of its page, or one that it redirects to."),
        unlisted_host=Reason("`filtered` has an allow list, and neither its host nor that of its page is on it."),
        wrong_content=Reason("Its server answered with something that is no picture, such as an error page."),
    )

    @property
    def most_bytes(self) -> int:
        return int(self.job.settings.max_record_bytes)

    @staticmethod
    def opt_out(headers: Mapping[str, str]) -> str | None:
        return find_opt_out(headers.items(), of_pictures=True)

    @staticmethod
    def content_fault(content_type: str, content: bytes) -> Fault | None:
        """Servers often give the wrong type. A picture in a format that we do not read gets its reason later."""
        if looks_like_picture(content):
            return None
        declared = found[1] if (found := _MEDIA_TYPE.match(content_type.lower())) else "of no known type"
        if not content or looks_like_page(content):
            return "wrong_content", f"the answer is {'a web page' if content else 'empty'}"
        if declared.startswith("image/") and looks_binary(content):
            return None
        return "wrong_content", f"the answer is {'text' if declared.startswith('image/') else declared}"

    def code(self) -> dict[str, str]:
        """The lists belong to later stages, but decide here what is requested.

        They are not among the `inputs`, where `ReadFiles` would take them for a source file that has gone.
        """
        lists = [[each.settings.blocked_hosts, each.settings.allowed_hosts, each.digests()] for each in self._hosts]
        return {"that skips unwanted hosts": fingerprint(lists)}

    def rehearse(self) -> None:
        for each in self._hosts:
            each.rehearse()

    def unwanted_hosts(self, work: Work) -> "_HostLists":
        """They may be long, and their files on this machine alone. So they go to the workers through the store."""
        self.rehearse()
        lists = [[_whole_list(each, key) for key in ("blocked_hosts", "allowed_hosts")] for each in self._hosts]
        self.store.files.write(path := f"{work.scratch}/unwanted-hosts", json.dumps(lists).encode())
        return _HostLists(self.store, path)

    @property
    def _hosts(self) -> Sequence[HostRules]:
        job = self.job
        (stage,) = (stage for stage in job.pipeline if RefusePictures in stage.steps)
        return RefusePictures(replace(job, stage=stage)).hosts


@dataclass
class _HostLists:
    store: Storage
    path: str

    @cached_property
    def _lists(self) -> list[ListedHosts]:
        stored = json.loads(self.store.files.read(self.path))
        return [ListedHosts(*(frozenset(hosts) or None for hosts in pair)) for pair in stored]

    def __getstate__(self) -> dict[str, object]:
        return {"store": self.store, "path": self.path}

    def of_rows(self, rows: pa.Table) -> list[Fault | None]:
        """As `filtered` will judge them. A saved page is known by its file's name, which is no address."""
        shown = zip(page_addresses(rows), rows["url"].to_pylist(), strict=True)
        addresses = ([*(page for page in pages if "://" in page), url] for pages, url in shown)
        return [next(filter(None, (each.fault(urls) for each in self._lists)), None) for urls in addresses]

    def of_redirect(self, url: str) -> Fault | None:
        return next(filter(None, (each._replace(allowed=None).fault([url]) for each in self._lists)), None)


def _whole_list(rules: HostRules, key: str) -> list[str]:
    file = getattr(rules.settings, f"{key}_file")
    return [
        *getattr(rules.settings, key),
        *(host for part in (read_host_list(file) if file else ()) for host in part.to_pylist()),
    ]
