"""What a user asks of an evaluation. Dagster's Launchpad offers the same fields."""

from typing import Any, Literal, Self

from pydantic import Field, ValidationError

from techpulse_curation.errors import UserError
from techpulse_curation.store import DeviceRequest, Frozen

ModelName = Literal["ngram", "transformer"]

USUAL_TOKENS = 1_000_000
_USUAL_REPEATS = {"ngram": 8, "transformer": 4}


class EvaluationRequest(Frozen):
    against: str = Field(description="The target text, in any format that a crawl may have.")
    compare: str | None = Field(None, description="Another version, as KEY@VERSION, or another crawl.")
    model: ModelName = Field("ngram", description="transformer needs the models extra, and far more time.")
    tokens: int | None = Field(
        None, ge=1000, le=10_000_000, description="In each sample. Default: a million, or half of the smallest asset."
    )
    repeats: int | None = Field(None, ge=3, le=100, description="Samples of each asset. Default: 8, or 4 transformers.")
    rules: bool | None = Field(None, description="Whether to find each rule's worth. Default: with the n-gram model.")
    seed: int = Field(0, ge=0, lt=2**32, description="Another seed draws other samples.")
    settings: dict[str, Any] = Field({}, description="How to read the target, as in {raw.text_column: body}.")
    device: DeviceRequest = Field("auto", description="auto trains the transformer on a GPU if it can.")

    @classmethod
    def of(cls, **stated: Any) -> Self:
        try:
            return cls(**stated)
        except ValidationError as invalid:
            error = invalid.errors()[0]
            raise UserError(f"{error['loc'][0]} cannot be {error['input']!r}: {error['msg'].lower()}") from None

    @property
    def seeds(self) -> range:
        return range(self.seed * 100, self.seed * 100 + (self.repeats or _USUAL_REPEATS[self.model]))

    @property
    def weighs_rules(self) -> bool:
        return self.model == "ngram" if self.rules is None else self.rules
