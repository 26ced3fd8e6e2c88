"""The step of `raw`."""

from collections.abc import Sequence
from functools import cached_property, partial

import pyarrow as pa

from techpulse_curation.core import Batch, Reason, Task, Work, terms
from techpulse_curation.core.work import then
from techpulse_curation.errors import UserError
from techpulse_curation.sources.files import TEXT_SUFFIXES, Source
from techpulse_curation.sources.step import ReadFiles
from techpulse_curation.store import Shard, StoredFile
from techpulse_curation.store.schema import SOURCE
from techpulse_curation.text.raw.health import TABLES_HAVE_TEXT, check_readable
from techpulse_curation.text.raw.named import SourcesSettings, by_source
from techpulse_curation.text.schema import RAW


class ReadSources(ReadFiles[SourcesSettings]):
    """Reads every record of the crawl's files, with its text or its page."""

    revision = 6
    libraries = (
        "feedparser",
        "mwparserfromhell",
        "pypdfium2",
        "python-calamine",
        "python-dateutil",
        "resiliparse",
        "w3lib",
    )
    schema = RAW
    checks = (TABLES_HAVE_TEXT,)
    reasons = terms(
        unreadable=Reason(
            "It is broken or cut off, has invalid bytes, or has no text column.", "encoding", "text_column"
        ),
        too_large=Reason("It is over a limit of size.", "max_record_bytes", "max_expansion"),
        empty=Reason("It is empty, or only white space."),
        redirect=Reason("It is an HTTP 3xx response, or a wiki's redirect."),
        http_error=Reason("The server answered with an error, or with only a part of the page."),
        image=Reason("It is an image."),
        pdf=Reason("It is a PDF file, and was stored by a release that did not read those."),
        scanned_pdf=Reason("It is a PDF file whose pages are pictures, with no text to read."),
        encrypted_pdf=Reason("It is a PDF file that needs a password."),
        not_text=Reason("It is neither HTML nor plain text."),
        revisit=Reason("It is the crawler's note that it had seen the content before."),
        segmented=Reason("It is one part of a WARC record that the crawler divided, and parts are not joined."),
        not_article=Reason("It is a wiki page outside the main namespace, or a post that belongs to no question."),
        unsupported_file=Reason(
            "It is a link, a file of an unknown format or a sheet without text, found in a folder or an archive."
        ),
    )
    edits = terms(
        lone_surrogates="Halves of UTF-16 pairs in JSON, each replaced with U+FFFD.",
        undecodable_bytes="Bytes that are invalid in a page's charset, replaced with U+FFFD.",
        running_heads="A PDF file's running headers, footers, page and line numbers, and stamps, which were removed.",
        joined_words="Words that a PDF file broke at the end of a line, and that were joined.",
        ambiguous_date="A table's date that could be read in more than one way, and stays in `carried` as typed.",
    )

    def files(self) -> dict[str, str]:
        """With what a file's path or the way that it was named decides, since neither enters a version."""
        found = super().files()
        for name, files in self._groups.items():
            found |= {each.name: f"{found[each.name]} by line" for each in self._texts_read_by_line(name)}
            found |= {each.name: f"{found[each.name]} in {name}" for each in files if name}
        return found

    def plan(self, work: Work, tasks: Sequence[Task]) -> Sequence[Task]:
        from techpulse_curation.text.raw.reading import plan_tasks

        planned: list[Task] = []
        for name, files in self._groups.items():
            if len(texts := self._texts_read_by_line(name)) > 1:
                raise UserError(
                    f"are {texts[0].name} and {texts[1].name} a document each, or one on each line? "
                    "Set raw.text_files to whole or lines"
                )
            own = plan_tasks(files, self.settings.reading(name), self.job.crawl, work.map)
            planned += [then(task, partial(_with_source, name)) for task in own] if name else own
        return planned

    def finish(self, work: Work, shards: Sequence[Shard]) -> Sequence[StoredFile]:
        if not work.origin.is_revised:
            limits = {name: self.settings.reading(name).max_unreadable for name in self._groups}
            for limit in sorted(set(limits.values())):
                own = [shard for shard in shards if limits[next(iter(shard.by_source), None)] == limit]
                check_readable(self.store, own, {each.name: each for each in self.listed}, limit)
        return ()

    @cached_property
    def _groups(self) -> dict[str | None, list[Source]]:
        return by_source(self.listed, self.settings.sources)

    def _texts_read_by_line(self, name: str | None) -> list[Source]:
        """Those that are so only for the way they were named."""
        auto = self.settings.reading(name).text_files == "auto"
        return [each for each in self._groups[name] if auto and each.named and each.suffix in TEXT_SUFFIXES]


def _with_source(name: str, batch: Batch) -> Batch:
    return batch.adding({SOURCE.name: pa.repeat(name, len(batch))})
