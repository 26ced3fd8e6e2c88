"""The step of `raw`."""

from collections.abc import Sequence

from techpulse_curation.core import Reason, Task, Work, terms
from techpulse_curation.errors import UserError
from techpulse_curation.sources.files import TEXT_SUFFIXES, Source
from techpulse_curation.sources.step import ReadFiles
from techpulse_curation.store import Shard, StoredFile
from techpulse_curation.text.raw.health import check_readable
from techpulse_curation.text.raw.settings import RawSettings
from techpulse_curation.text.schema import RAW


class ReadSources(ReadFiles[RawSettings]):
    """Reads every record of the crawl's files, with its text or its page."""

    revision = 6
    libraries = ("feedparser", "mwparserfromhell", "pypdfium2", "python-calamine", "resiliparse", "w3lib")
    schema = RAW
    reasons = terms(
        unreadable=Reason(
            "It is broken or cut off, has invalid bytes, or has no text column.", "encoding", "text_column"
        ),
        too_large=Reason("It is over a limit of size.", "max_record_bytes", "max_expansion"),
        empty=Reason("It is null, or only white space."),
        redirect=Reason("It is an HTTP 3xx response, or a wiki's redirect."),
        http_error=Reason("It is any other response but a whole 2xx one."),
        image=Reason("It is an image."),
        pdf=Reason("It is a PDF file, and was stored by a release that did not read those."),
        scanned_pdf=Reason("It is a PDF file whose pages are pictures, with no text to read."),
        encrypted_pdf=Reason("It is a PDF file that needs a password."),
        not_text=Reason("It is neither HTML nor plain text."),
        revisit=Reason("It is the crawler's note that it had seen the content before."),
        segmented=Reason("It is one part of a WARC record that the crawler divided, and parts are not joined."),
        not_article=Reason("It is a wiki page outside the main namespace."),
        unsupported_file=Reason("It is a file of an unknown format, found in a folder."),
    )
    edits = terms(
        lone_surrogates="Halves of UTF-16 pairs in JSON, each replaced with U+FFFD.",
        undecodable_bytes="Bytes that are invalid in a page's charset, replaced with U+FFFD.",
        running_heads="A PDF file's running headers, footers and page numbers, which were removed.",
        joined_words="Words that a PDF file broke at the end of a line, and that were joined.",
        ambiguous_date="A table's date that could be read in more than one way, and stays in `carried` as typed.",
    )

    def files(self) -> dict[str, str]:
        found = super().files()
        return found | {source.name: f"{found[source.name]} by line" for source in self._texts_read_by_line()}

    def plan(self, work: Work, tasks: Sequence[Task]) -> Sequence[Task]:
        from techpulse_curation.text.raw.reading import plan_tasks

        if len(texts := self._texts_read_by_line()) > 1:
            raise UserError(
                f"are {texts[0].name} and {texts[1].name} a document each, or one on each line? "
                "Set raw.text_files to whole or lines"
            )
        return plan_tasks(self.listed, self.settings, self.job.crawl, work.map)

    def finish(self, work: Work, shards: Sequence[Shard]) -> Sequence[StoredFile]:
        if not work.origin.is_revised:
            locations = {source.name: source.file.location for source in self.listed}
            check_readable(self.store, shards, locations, self.settings.max_unreadable)
        return ()

    def _texts_read_by_line(self) -> list[Source]:
        """Those that are so only for the way they were named, which the version must therefore reflect."""
        auto = self.settings.text_files == "auto"
        return [source for source in self.listed if auto and source.named and source.suffix in TEXT_SUFFIXES]
