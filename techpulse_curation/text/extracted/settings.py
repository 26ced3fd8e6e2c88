"""The keys of `extracted`."""

from typing import Any

from pydantic import field_validator

from techpulse_curation.core import Location, Section, Share
from techpulse_curation.hosts import parse_host
from techpulse_curation.text.language_codes import parse_languages


class OptOutSettings(Section):
    opt_out: bool = True
    """Drops pages that refuse AI training with `noai` or a TDM reservation, in a meta tag or an HTTP header."""
    blocked_hosts: tuple[str, ...] = ()
    """Hosts whose pages are dropped, with their subdomains."""
    blocked_hosts_file: Location | None = None
    """A file of more such hosts: one on each line, or a hosts file."""
    allowed_hosts: tuple[str, ...] = ()
    """If there are any, only the pages of these hosts and their subdomains stay. A blocked host stays blocked."""
    allowed_hosts_file: Location | None = None
    """A file of more such hosts."""

    @field_validator("blocked_hosts", "allowed_hosts", mode="before")
    @classmethod
    def _read_hosts(cls, typed: Any) -> Any:
        return sorted({parse_host(str(host)) for host in _listed(typed, "[example.com, example.org]")})


class PageSettings(Section):
    markdown: bool = True
    """Writes a page's headings, quotations, nested lists and inline code as Markdown. False gives plain text."""


class TemplateSettings(Section):
    remove_templates: bool = True
    """Removes lines and runs of words that recur across many different pages of one host."""


class LanguageSettings(Section):
    languages: tuple[str, ...] = ("en",)
    """The languages to keep, as ISO 639 codes such as `en`; `[]` keeps all. A text too short to tell is kept."""
    language_model: Location | None = None
    """A fastText language model, as a file (`lid.176.bin`) or a hub id (`cis-lmu/glotlid`). The default is CLD2."""
    min_language_score: Share = 0.5
    """The lowest score for the language. It does not apply when `languages` is empty."""

    @field_validator("languages", mode="before")
    @classmethod
    def _read_languages(cls, typed: Any) -> Any:
        return parse_languages(_listed(typed, "[en, de], or [] for all"))


def _listed(typed: Any, example: str) -> list[Any]:
    if isinstance(typed, str) and typed.strip():
        return typed.replace(",", " ").split()
    if isinstance(typed, list | tuple):
        return list(typed)
    raise ValueError(f"give a list, such as {example}")
