"""What was found on a page. Importing this loads no kernel."""

from typing import NamedTuple


class Page(NamedTuple):
    text: str = ""
    title: str | None = None
    date: str | None = None
    canonical_url: str | None = None
    page_author: str | None = None
    page_kind: str | None = None
    page_licence: str | None = None
    page_language: str | None = None
    """Only of a page that is so plainly in an unwanted language that its main text was not sought."""
    page_language_score: float | None = None
    first_release_text: str | None = None
    opt_out: str | None = None
    """How the page refuses to be trained on, if it does."""
    unreadable: str | None = None
    """Why it could not be read, if it could not."""
