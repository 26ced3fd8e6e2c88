"""Spreads a crawl's URLs over the workers in such a way that no two of them ever ask one host at the same time.

Each host belongs to one lane, and a lane is one task. A file that redirects to another lane's host is left for a last
pass, which is a single task. There it is asked for from the start, since the link that a redirect gives may expire.
"""

import json
import math
import random
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial

import pyarrow as pa
from xxhash import xxh3_64_intdigest

from techpulse_curation.core import Work
from techpulse_curation.engine.passes import Group, group_by
from techpulse_curation.sources.fetching.address import WebAddress
from techpulse_curation.sources.fetching.fetcher import Fetcher
from techpulse_curation.sources.fetching.journal import Journal
from techpulse_curation.sources.fetching.terms import FetchTerms
from techpulse_curation.sources.fetching.threads import fetch_all

URLS_IN_A_LANE = 50_000
"""A lane mostly waits, and lanes that run one after another wait one after another. So there are few."""

Urls = Callable[[], list[str]]


def fetch_in_lanes(work: Work, terms: FetchTerms, journal: Journal, lists: Sequence[Urls], count: int) -> None:
    """`count` is about how many URLs the lists hold together."""
    lanes = _Lanes(terms, journal, max(1, math.ceil(count / URLS_IN_A_LANE)), work.origin.attempt)
    groups = group_by(work, "lanes", [partial(lanes.table, urls) for urls in lists], "lane")
    if left := list(filter(None, work.map(lanes.fetch_lane, list(groups.items())))):
        work.map(lanes.fetch_the_rest, [left])


@dataclass(frozen=True)
class _Lanes:
    terms: FetchTerms
    journal: Journal
    count: int
    attempt: int

    def lane_of(self, site: str) -> int:
        return xxh3_64_intdigest(site.encode()) % self.count

    def table(self, listed: Urls) -> pa.Table:
        urls = listed()
        lanes = [self.lane_of(WebAddress.parse(url).site) for url in urls]
        return pa.table({"url": pa.array(urls, pa.string()), "lane": pa.array(lanes, pa.int64())})

    def fetch_lane(self, numbered: tuple[int, Group]) -> str | None:
        """Returns the file that lists what is left, if anything is."""
        lane, urls = numbered[0], numbered[1].read()["url"].to_pylist()
        if self.attempt:  # Or the files whose failures made a run give up on their host would come first again.
            random.Random(self.attempt).shuffle(urls)
        if not (left := fetch_all(Fetcher(self.terms, self.journal, lambda site: self.lane_of(site) == lane), urls)):
            return None
        self.journal.store.files.write(path := f"{self.journal.folder}/left/{lane:05}", json.dumps(left).encode())
        return path

    def fetch_the_rest(self, paths: Sequence[str]) -> None:
        fetcher = Fetcher(self.terms, self.journal)
        for path in paths:
            fetch_all(fetcher, json.loads(self.journal.store.files.read(path)))
