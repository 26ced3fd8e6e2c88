"""The contests. A peer is timed on a sample and charged for the whole; we run the whole."""

import gzip
import json
import sys
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from random import Random
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from benchmarks.commands import Cost, curate, measured
from benchmarks.data import read_rows, read_texts
from benchmarks.filters import outcomes, shards_of
from benchmarks.peers import jobs
from benchmarks.peers.jobs import FIRST_RELEASE, UNTIL_DROPPED, Seconds
from benchmarks.timing import with_cpu_seconds
from techpulse_curation.pipelines.settings import read_settings
from techpulse_curation.store import with_columns
from techpulse_curation.text.extracted.cleaning import MAY_NEED_CLEANING, clean
from techpulse_curation.text.extracted.page.reading import read_page
from techpulse_curation.text.signals import measure
from techpulse_curation_tests.support import recipe_of

NEWS_RUN = "technews"
_COPIES_OF_PAGES = 11


class Result(NamedTuple):
    work: str
    peer: str
    our_seconds: float
    their_seconds: float
    target: float

    @property
    def ratio(self) -> float:
        return self.their_seconds / self.our_seconds


class PeerRun(NamedTuple):
    title: str
    sample: str
    seconds: Seconds
    peak_bytes: int


def megabytes(texts: list[str]) -> float:
    return sum(len(text.encode()) for text in texts) / 1e6


@dataclass
class Race:
    data: Path
    folder: Path
    pythons: dict[str, Path]
    cores: int
    sample_size: int
    our_runs: dict[str, Cost] = field(default_factory=dict)
    peer_runs: list[PeerRun] = field(default_factory=list)

    def __post_init__(self) -> None:
        self.folder.mkdir()

    @cached_property
    def news(self) -> list[str]:
        return read_texts(self.data, "text/technews")

    @property
    def news_file(self) -> Path:
        return next(self.data.glob("text/technews.jsonl.*"))

    def whole_pipeline(self) -> Iterator[Result]:
        work, ours = "All six assets on `text/technews`", self._command(NEWS_RUN, self.news_file)
        steps = self._peer("datatrove", jobs.fineweb, self.news)
        until_dropped = steps.pop(UNTIL_DROPPED)
        yield Result(work, "datatrove: FineWeb's four filters and MinHash, all scored", ours, sum(steps.values()), 50)
        yield Result("The same", "The same, each document only until it is dropped", ours, until_dropped, 50)

        steps = self._peer("curator", jobs.heuristics, self.news)
        theirs = sum(steps.values())
        yield Result("The same", f"NeMo Curator: its {len(steps)} English heuristics, all scored", ours, theirs, 10)
        signals = _in_process(lambda shard: measure(shard["text"]), self.news)
        yield Result("Our heuristic signals alone, in process", f"The same {len(steps)}", signals, theirs, 50)

    def wikitext(self) -> Iterator[Result]:
        rules, peer = recipe_of(read_settings("wikitext")).filtered, "The same steps in Curator"
        with gzip.open(self.data / "text/wikitext2-test.txt.gz", "rt", encoding="utf-8") as stream:
            lines = [line.rstrip("\n") for line in stream if line.strip()]
        for name, texts, sampled in (("WikiText-2", lines, False), ("`text/technews`", self.news, True)):
            ours = _in_process(lambda shard: outcomes([_cleaned(shard)], rules), texts)
            theirs = sum(self._peer("curator", jobs.wikitext, texts, sampled).values())
            yield Result(f"The `wikitext` preset's cleaning and rules on {name}, in process", peer, ours, theirs, 10)
        ours = self._command("technews, wikitext preset", self.news_file, "--recipe", "wikitext", "--until", "filtered")
        yield Result("The same as a command, from `raw` to `filtered`", peer, ours, theirs, 10)

    def extraction(self) -> Iterator[Result]:
        pages = [row for name in ("articles", "forums-docs") for row in read_rows(self.data, f"html/{name}")]
        pages += [{"url": row["u"], "html": row["h"]} for row in read_rows(self.data, "html/hplt-cc")]
        content = "".join(json.dumps({"url": page["url"], "html": page["html"]}) + "\n" for page in pages)
        folder = self.folder / "pages"
        folder.mkdir()
        for copy in range(_COPIES_OF_PAGES):
            (folder / f"{copy}.jsonl").write_text(content)
        markup, count = [page["html"] for page in pages], _COPIES_OF_PAGES * len(pages)

        ours = self._command(f"html, {count:,} pages", folder, "--until", "extracted")
        theirs = sum(self._peer("trafilatura", jobs.extraction, markup, False).values())
        peer = "trafilatura in fast mode"
        yield Result(f"`raw` and `extracted` on {count:,} pages", peer, ours, theirs * _COPIES_OF_PAGES, 6)

        encoded = [page.encode() for page in markup]
        read_page(encoded[0])
        ours = with_cpu_seconds(lambda: [read_page(page) for page in encoded])[1]
        first = sum(self._peer(FIRST_RELEASE, jobs.first_extractor, markup, False).values())
        work = f"The extractor alone on {len(pages)} pages, in process"
        yield Result(work, f"That of commit {FIRST_RELEASE}", ours, first, 4)

    def workers(self) -> Iterator[Result]:
        one, two = (self._command(f"{NEWS_RUN}, workers: {n}", self.news_file, workers=n) / self.cores for n in (1, 2))
        yield Result("Two workers on `text/technews`, by the clock", "One worker", two, one, 1.8)

    def _command(self, title: str, source: Path, *options: str, workers: int | None = None) -> float:
        """The whole command by the clock, times the cores."""
        self.our_runs[title] = curate(source, self.folder / title, "--workers", workers or self.cores, *options)
        return self.our_runs[title].seconds * self.cores

    def _peer(self, peer: str, job: Callable[[list[str]], Seconds], texts: list[str], sampled: bool = True) -> Seconds:
        """Each step's CPU seconds for all the texts, in proportion to their bytes."""
        sample = Random(0).sample(texts, min(self.sample_size, len(texts))) if sampled else texts
        file = self.folder / "sample.json"
        file.write_text(json.dumps(sample))
        cost = measured(self.pythons.get(peer, sys.executable), "-m", jobs.__name__, job.__name__, file)
        scale = megabytes(texts) / megabytes(sample)
        seconds = {step: spent * scale for step, spent in json.loads(cost.output.splitlines()[-1]).items()}
        share = f"{len(sample):,} of {len(texts):,} documents, {megabytes(sample):.1f} of {megabytes(texts):.1f} MB"
        self.peer_runs.append(PeerRun(f"{peer}, {job.__name__}", share, seconds, cost.peak_bytes))
        return seconds


def _in_process(job: Callable[[pa.Table], object], texts: list[str]) -> float:
    """Timed as a peer is: on one core, after loading."""
    shards = shards_of(texts)
    job(shards[0])
    return with_cpu_seconds(lambda: [job(shard) for shard in shards])[1]


def _cleaned(shard: pa.Table) -> pa.Table:
    texts = shard["text"].to_pylist()
    for index in np.flatnonzero(pc.match_substring_regex(shard["text"], MAY_NEED_CLEANING)):
        texts[index], _ = clean(texts[index], from_html=False)
    return with_columns(shard, text=pa.array(texts, pa.string()))
