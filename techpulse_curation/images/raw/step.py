"""The step of `images/raw`."""

from collections.abc import Iterator, Sequence
from functools import partial

import pyarrow as pa

from techpulse_curation.core import Batch, Section, Task, Work
from techpulse_curation.images.schema import RAW
from techpulse_curation.sources.files import Source
from techpulse_curation.sources.step import ReadFiles
from techpulse_curation.store.schema import document_id


class ReadPictures(ReadFiles[Section]):
    """Reads every picture of the crawl's files."""

    revision = 1
    schema = RAW

    def plan(self, work: Work, tasks: Sequence[Task]) -> Sequence[Task]:
        return [partial(_read, self.job.crawl, self.listed[at : at + 200]) for at in range(0, len(self.listed), 200)]


def _read(crawl: str, sources: Sequence[Source]) -> Iterator[Batch]:
    rows = [{"id": document_id(crawl, each.name, ""), "source_id": each.name, "crawl": crawl} for each in sources]
    contents = []
    for source in sources:
        with source.file.open() as stream:
            contents.append(stream.read())
    yield Batch(pa.Table.from_pylist(rows, RAW), evidence={"file": [each.name for each in sources]}).holding(contents)
