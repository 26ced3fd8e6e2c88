"""What `MainText` sends to its parser's process. Importing this loads no kernel."""

import gc
from dataclasses import dataclass
from functools import cache

from techpulse_curation.text.extracted.page.findings import Page


@dataclass(frozen=True)
class PageReader:
    markdown: bool
    languages: tuple[str, ...]
    """If any are given, a page that has none of them may be refused."""
    as_first_release_too: bool

    def __call__(self, html: bytes, url: str | None) -> Page:
        from techpulse_curation.text.extracted.page.reading import read_page

        page = read_page(html, url, markdown=self.markdown, languages=self.languages)
        if page.unreadable or not self.as_first_release_too:
            return page

        from techpulse_curation.text.extracted.first_release import first_release_text

        return page._replace(first_release_text=first_release_text(html, url))

    def prepare(self) -> None:
        """Compiling takes far longer than a page may."""
        load_kernels()


@cache
def load_kernels() -> None:
    from techpulse_curation.text.extracted.page.reading import read_page

    read_page("<body><p>Text")
    gc.freeze()  # Or each search for garbage would go through all of Numba.
