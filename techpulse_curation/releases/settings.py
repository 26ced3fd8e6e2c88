"""The `blended` section of the recipe."""

from typing import Annotated, Any, Literal, Self

from pydantic import AfterValidator, BeforeValidator, Field, NonNegativeInt, model_validator

from techpulse_curation.core import Count, Location, Section, Share
from techpulse_curation.text.pipeline import TEXT

EXPORTED, SYNTHETIC = TEXT.having("writes_dataset")


def _percentage(value: Any) -> Any:
    return float(value.removesuffix("%")) / 100 if isinstance(value, str) and value.endswith("%") else value


def _at_most_whole(shares: dict[str, float]) -> dict[str, float]:
    if sum(shares.values()) > 1 + 1e-6:
        raise ValueError(f"the shares add up to {sum(shares.values()):g}, which is more than 1")
    return dict(sorted(shares.items()))


Name = Annotated[str, BeforeValidator(str)]  # YAML reads the crawl keys 2026 and 2026-01-15 as a number and a date.
Fraction = Annotated[Share, BeforeValidator(_percentage)]
Shares = Annotated[dict[Name, Fraction], AfterValidator(_at_most_whole)]


class BlendedSettings(Section):
    """A release has this section to itself. A crawl's assets do not depend on it."""

    crawls: Annotated[tuple[Name, ...], AfterValidator(lambda keys: tuple(sorted(set(keys))))] = ()
    """The crawls to draw on. `[]` takes every crawl that has an export."""
    synthetic: bool = False
    """Also draws on those crawls' synthetic samples. So does a share for `synthetic` in `source_shares`."""

    max_documents: Count | None = None
    """The budget, in documents."""
    max_tokens: Count | None = None
    """The budget, in tokens, such as `2.5B`. Shares then count tokens instead of documents."""
    max_per_host: Count | None = None
    """The most documents from one host."""
    domain_shares: Shares = {}  # noqa: RUF012 (pydantic copies defaults)
    """Target shares, as in `{Computers_and_Electronics: 0.6}`. What is left of 1 goes to the domains not named."""
    quality_shares: Shares = {}  # noqa: RUF012
    """The same for High, Medium and Low."""
    source_shares: Shares = {}  # noqa: RUF012
    """The same for sources. A source is a name from `raw.sources`, a crawl's key, a host, or `synthetic`."""

    seed: NonNegativeInt = 0
    """Decides which documents are drawn, and their order. The split does not depend on it."""
    validation: Fraction = 0.01
    """The share of documents that is held out."""

    tokenizer: Location | None = None
    """A hub id, a `tokenizer.json` or its folder. With one, the release also holds token files."""
    end_token: str | None = None
    """The token that follows each document, if not the tokenizer's own end-of-text token."""

    format: Literal["jsonl", "parquet"] = "jsonl"
    """The format of the data files."""
    shard_bytes: Annotated[Count, Field(le=2**30)] = 64 * 2**20
    """A data file is closed once it holds this much text. A worker needs about ten times as much memory."""

    @model_validator(mode="after")
    def _keys_agree(self) -> Self:
        if self.max_documents and self.max_tokens:
            raise ValueError("set max_documents or max_tokens, and the other to null")
        if (self.max_tokens or self.end_token) and not self.tokenizer:
            raise ValueError(f"{'max_tokens' if self.max_tokens else 'end_token'} needs blended.tokenizer")
        return self

    @property
    def shares(self) -> dict[str, dict[str, float]]:
        """By the signal that they divide."""
        shares = {"domain": self.domain_shares, "quality": self.quality_shares, "source": self.source_shares}
        return {signal: asked for signal, asked in shares.items() if asked}

    @property
    def budget(self) -> int | None:
        return self.max_tokens or self.max_documents

    @property
    def unit(self) -> str:
        return "tokens" if self.max_tokens else "documents"

    @property
    def mixes_in_samples(self) -> bool:
        return self.synthetic or bool(self.source_shares.get(SYNTHETIC))
