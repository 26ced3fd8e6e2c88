"""What an evaluation found, as Python, JSON, a terminal, the browser and Dagster show it."""

from collections.abc import Iterator
from dataclasses import asdict, dataclass, field
from typing import Any

from techpulse_curation.lineage.evaluation.estimates import TOO_SMALL, Effect
from techpulse_curation.lineage.results import Result, table_lines
from techpulse_curation.store import Row

CAVEAT = "A small model on a sample is a proxy. It is no promise about a large model."
SEVERAL = "(several rules)"
"""It is weighed as a rule is, because junk fails many at once and would count towards the worth of none."""

_MODELS = {"ngram": "an n-gram model", "transformer": "a small transformer"}


@dataclass(frozen=True)
class RuleWorth:
    documents: int
    """Those that no other rule of its asset drops too."""
    tokens: int
    worth: Effect | None
    """What letting them back in adds to the asset's bits per byte."""

    @property
    def verdict(self) -> str:
        return self.worth.verdict if self.worth else "not measured" if self.documents else "drops nothing alone"


@dataclass(frozen=True)
class AssetScore:
    bits_per_byte: float | None
    """None if the asset has nothing to train on."""
    error: float | None
    tokens: int
    change: Effect | None = None
    """From the asset before it."""
    rules: dict[str, RuleWorth] = field(default_factory=dict)
    compared: "AssetScore | None" = None
    """The same asset in the other version. Its `change` leads from there to here."""

    @property
    def figure(self) -> str:
        return "-" if self.bits_per_byte is None else f"{self.bits_per_byte:.4f} ± {self.error:.4f}"


@dataclass(frozen=True)
class Evaluation(Result):
    crawl: str
    versions: dict[str, str]
    """Of its assets."""
    compared_with: str | None
    target: str
    target_bytes: int
    """As many as were scored."""
    overlapping: int
    """The documents that were read, and then left out for sharing words with the target."""
    model: str
    device: str
    budget: int
    """The tokens in each sample."""
    repeats: int
    seed: int
    assets: dict[str, AssetScore]
    overall: Effect | None
    """From the first asset to the last."""

    def as_json(self) -> dict[str, Any]:
        return {asset: asdict(score) for asset, score in self.assets.items()}

    @property
    def method(self) -> str:
        overlap = f" Documents left out for overlapping the target: {self.overlapping:,}." * bool(self.overlapping)
        wider = " Those of the rules are wider, so that they hold for all rules at once." * (len(self.ranked_rules) > 1)
        return (
            f"Each figure is the mean of {self.repeats} samples of {self.budget:,} tokens, with a 95% interval.{wider} "
            f"On each, {_MODELS[self.model]} was trained, and scored on {self.target_bytes:,} bytes.{overlap}"
        )

    @property
    def headline(self) -> str:
        first, *_, last = [*self.assets] * 2
        if self.overall is None:
            return f"From {first} to {last}: no figure, since {last} has nothing to train on."
        if self.overall.verdict == TOO_SMALL:
            return f"From {first} to {last}: {TOO_SMALL}."
        return f"From {first} to {last}: {self.overall.verdict} ({self.overall} bits per byte)."

    @property
    def ranked_rules(self) -> list[tuple[str, str, RuleWorth]]:
        """With their assets. The dearest of each comes first."""
        return [
            (asset, reason, rule)
            for asset, score in self.assets.items()
            for reason, rule in sorted(score.rules.items(), key=lambda each: -each[1].tokens)
        ]

    def lines(self) -> Iterator[str]:
        yield f"Crawl {self.crawl} against {self.target}, in bits per byte. Lower is better."
        yield from table_lines(
            [
                {"asset": asset, "tokens": each.tokens, "bits per byte": each.figure, **_cells(each.change)}
                for asset, each in self.assets.items()
            ]
        )
        yield self.headline
        if self.compared_with:
            yield from ("", f"From {self.compared_with} to {self.crawl}:")
            yield from table_lines(
                [
                    {"asset": asset, "before": other.figure, "after": each.figure, **_cells(other.change)}
                    for asset, each in self.assets.items()
                    if (other := each.compared)
                ]
            )
        if rules := self.ranked_rules:
            yield from ("", "What each rule costs, and the change in its asset when its documents are let back in:")
            yield from table_lines(
                [
                    {"asset": asset, "rule": reason, "documents": rule.documents, "tokens": rule.tokens}
                    | {"let back in": str(rule.worth or ""), "verdict": rule.verdict}
                    for asset, reason, rule in rules
                ]
            )
        yield from ("", self.method, CAVEAT)


def _cells(effect: Effect | None) -> Row:
    return {"change": str(effect or ""), "verdict": effect.verdict if effect else ""}
