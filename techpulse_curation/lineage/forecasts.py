"""What `whatif` returns."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import asdict, dataclass, field
from typing import Any

from techpulse_curation.lineage.results import Result, table_lines
from techpulse_curation.lineage.verdicts import change_words, sample_lines
from techpulse_curation.store import Row

SAMPLES = 5
_COUNTS = ("kept_before", "kept_after", "newly_dropped", "newly_kept", "unjudged")


@dataclass(frozen=True)
class Forecast:
    """About one asset. A verdict is new for a document that the asset has seen and would see again."""

    changes: dict[str, Any] = field(default_factory=dict)
    """For each key, its value `before` and `after`."""
    needs_recomputing: str | None = None
    """Why stored signals cannot tell. There are then no counts."""
    newly_dropped: int | None = None
    newly_kept: int | None = None
    kept_before: int | None = None
    kept_after: int | None = None
    """Not counting the `unjudged`."""
    unjudged: int | None = None
    """Documents that an earlier asset would newly keep, and for which this one has no signals."""
    reasons: dict[str, int] = field(default_factory=dict)
    """Of the newly dropped."""
    dropped_samples: list[Row] = field(default_factory=list)
    kept_samples: list[Row] = field(default_factory=list)
    crawls: dict[str, "Forecast"] = field(default_factory=dict)
    """Each crawl's own, in one that is about all crawls."""

    @classmethod
    def total(cls, crawls: dict[str, "Forecast"]) -> "Forecast":
        """Where crawls have had different values for a key, `before` is that of the latest."""
        parts = crawls.values()
        changes = {key: change for each in parts for key, change in each.changes.items()}
        if key := next((key for key, each in crawls.items() if each.needs_recomputing), None):
            return cls(changes, f"in crawl {key}, {crawls[key].needs_recomputing}", crawls=crawls)
        found: dict[str, Any] = {name: sum(getattr(each, name) for each in parts) for name in _COUNTS}
        for name in ("dropped_samples", "kept_samples"):
            rows = (row for each in parts for row in getattr(each, name))
            found[name] = sorted(rows, key=lambda row: row["id"])[:SAMPLES]
        reasons = sum((Counter(each.reasons) for each in parts), Counter[str]())
        return cls(changes, **found, reasons=dict(reasons.most_common()), crawls=crawls)


@dataclass(frozen=True)
class Forecasts(Result):
    assets: dict[str, Forecast]

    def __getitem__(self, asset: str) -> Forecast:
        return self.assets[asset]

    def as_json(self) -> Row:
        return {asset: asdict(forecast) for asset, forecast in self.assets.items()}

    def lines(self) -> Iterator[str]:
        for asset, forecast in self.assets.items():
            yield f"{asset}: {', '.join(change_words(forecast.changes)) or 'no change'}"
            if forecast.needs_recomputing:
                yield f"  Stored signals cannot tell. This needs recomputing: {forecast.needs_recomputing}."
                continue
            yield f"  would keep {forecast.kept_after:,}, where it now keeps {forecast.kept_before:,}"
            if forecast.unjudged:
                yield f"  up to {forecast.unjudged:,} more would reach it, and only a run can judge those"
            reasons = ", ".join(f"{reason} {count:,}" for reason, count in forecast.reasons.items())
            yield f"  newly dropped: {forecast.newly_dropped:,}" + (f" ({reasons})" if reasons else "")
            yield from sample_lines(forecast.dropped_samples, "")
            yield f"  newly kept: {forecast.newly_kept:,}"
            yield from sample_lines(forecast.kept_samples, "was ")
            yield from table_lines(
                [
                    {"crawl": key} | {name.replace("_", " "): getattr(each, name) for name in _COUNTS[:4]}
                    for key, each in forecast.crawls.items()
                ]
            )
