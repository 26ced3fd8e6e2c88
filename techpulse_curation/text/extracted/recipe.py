"""The `extracted` section of the recipe."""

from typing import Any

from pydantic import field_validator

from techpulse_curation.core.section import Location, Section, Share
from techpulse_curation.store.hosts import parse_host
from techpulse_curation.store.rules import Rule
from techpulse_curation.text.extracted.language_codes import parse_language


class ExtractedRecipe(Section):
    """Finds each page's main text, repairs it, removes its site's template and tells its language."""

    languages: tuple[str, ...] = ("en",)
    """The languages to keep, as ISO 639 codes such as `en`; `[]` keeps all. A text too short to tell is kept."""

    language_model: Location | None = None
    """A fastText language model, as a file (`lid.176.bin`) or a hub id (`cis-lmu/glotlid`). The default is CLD2."""

    min_language_score: Share = 0.5
    """The lowest score for the language: fastText's probability, or the share of the text that CLD2 finds in it.
    It does not apply when `languages` is empty."""

    remove_templates: bool = True
    """Removes lines and runs of words that recur across many different pages of one host."""

    opt_out: bool = True
    """Drops pages that refuse AI training with `noai` or a TDM reservation, in a meta tag or an HTTP header."""

    blocked_hosts: tuple[str, ...] = ()
    """Hosts whose pages are dropped, with their subdomains."""

    @field_validator("languages", mode="before")
    @classmethod
    def _read_languages(cls, typed: Any) -> Any:
        # YAML reads Norwegian's code, `no`, as false.
        codes = ("no" if code is False else str(code) for code in _listed(typed, "[en, de], or [] for all"))
        return sorted({parse_language(code) for code in codes})

    @field_validator("blocked_hosts", mode="before")
    @classmethod
    def _read_hosts(cls, typed: Any) -> Any:
        return sorted({parse_host(str(host)) for host in _listed(typed, "[example.com, example.org]")})

    def threshold_keys(self) -> set[str]:
        return {"languages", "min_language_score"}

    def rules(self) -> tuple[Rule, ...]:
        if not self.languages:
            return ()
        return (
            Rule("language", signal="language", one_of=self.languages),
            Rule("language", signal="language_score", at_least=self.min_language_score),
        )


def _listed(typed: Any, example: str) -> list[Any]:
    if isinstance(typed, str) and typed.strip():
        return typed.replace(",", " ").split()
    if isinstance(typed, list | tuple):
        return list(typed)
    raise ValueError(f"give a list, such as {example}")
