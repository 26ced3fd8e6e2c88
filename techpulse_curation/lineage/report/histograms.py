"""Each numeric signal's distribution, with the thresholds on it."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Sequence
from dataclasses import asdict, dataclass
from math import expm1, inf, isfinite, log1p, sqrt

import pyarrow as pa

from techpulse_curation.lineage.ledgers import Ledgers, quoted, signal_column
from techpulse_curation.lineage.rejudging import returning
from techpulse_curation.store import Manifest, Rule

BINS = 40

_DROPPED = quoted("is dropped")  # No function has such a name, and so no signal of a user's.
_LOWEST_BAR = 0.03
_SAMPLE_FOR_QUANTILES = 5000
# A signal that reaches further than this is a count, with a long tail.
_LINEAR_UP_TO = 100
# A threshold gets some room beyond it, unless it lies so far out that the documents would shrink to one bar.
_ROOM = 1.3
_FURTHEST_THRESHOLD = 8


@dataclass(frozen=True)
class Axis:
    low: float
    high: float
    logarithmic: bool

    def place(self, value: float) -> float:
        """From 0 to 1, for a value on the axis."""
        if self.logarithmic:
            return log1p(max(value, 0)) / log1p(self.high)
        return (value - self.low) / (self.high - self.low)

    def value(self, place: float) -> float:
        return expm1(place * log1p(self.high)) if self.logarithmic else self.low + place * (self.high - self.low)


@dataclass(frozen=True)
class Bar:
    number: int
    kept: int
    out_of_bounds: int
    dropped_otherwise: int
    least: float
    most: float

    @property
    def total(self) -> int:
        return self.kept + self.out_of_bounds + self.dropped_otherwise


@dataclass(frozen=True)
class Histogram:
    asset: str
    signal: str
    rules: list[Rule]
    axis: Axis
    bars: list[Bar]
    overflows: bool
    """Whether the last bar also holds values beyond the axis."""
    returning: int
    """Of those that are out of bounds, the documents that nothing else in this asset keeps out."""

    @property
    def out_of_bounds(self) -> int:
        return sum(bar.out_of_bounds for bar in self.bars)

    @property
    def thresholds(self) -> list[float]:
        """The places of those that lie on the axis."""
        return [place for bound in _bounds(self.rules) if 0 <= (place := self.axis.place(bound)) <= 1]

    def outlines(self) -> dict[str, str]:
        """An SVG path for each kind of document. Heights are square roots, so that the tails show."""
        tallest = max(bar.total for bar in self.bars)
        paths = dict.fromkeys(("dropped", "kept", "other"), "")
        for bar in self.bars:
            unit = 100 * max(sqrt(bar.total / tallest), _LOWEST_BAR) / bar.total
            base = 100.0
            for kind, count in zip(paths, (bar.out_of_bounds, bar.kept, bar.dropped_otherwise), strict=True):
                paths[kind] += f"M{bar.number} {base:.1f}h.86v-{count * unit:.1f}h-.86z" if count else ""
                base -= count * unit
        return paths


def histograms(ledgers: Ledgers, manifests: Sequence[Manifest], only: Collection[str] = ()) -> list[Histogram]:
    """Of one asset, with the thresholds of its last manifest.

    A few queries cover all signals: on a small crawl, planning one costs more than running it.
    """
    asset, rules = manifests[-1].origin.asset, manifests[-1].rules
    signals = [signal for signal, numeric in ledgers.signals(asset).items() if numeric and signal in (only or [signal])]
    if not signals:
        return []
    rules_on = {signal: [rule for rule in rules if rule.signal == signal and _bounds([rule])] for signal in signals}
    extents = _extents(ledgers, asset, signals)
    axes = {signal: _axis(extent, _bounds(rules_on[signal])) for signal, extent in extents.items()}
    bars = _bars(ledgers, asset, axes, rules_on) if axes else {}
    back = sum((returning(ledgers.batches, each) for each in manifests), Counter[str]())
    return [
        Histogram(asset, signal, rules_on[signal], axis, bars[signal], extents[signal][-1] > axis.high, back[signal])
        for signal, axis in axes.items()
    ]


def _bounds(rules: list[Rule]) -> list[float]:
    bounds = (each for rule in rules for each in (rule.at_least, rule.at_most))
    return [each for each in bounds if isinstance(each, int | float) and isfinite(each)]


def _values(table: str, signals: Iterable[str]) -> str:
    """SQL for a row for each document and signal."""
    columns = ", ".join(f"{signal_column(signal)} AS {quoted(signal)}" for signal in signals)
    wide = f"SELECT reasons != [] AS {_DROPPED}, {columns} FROM {table}"
    return f"(FROM ({wide}) UNPIVOT (x FOR signal IN (COLUMNS(* EXCLUDE {_DROPPED}))) WHERE isfinite(x))"


def _extents(ledgers: Ledgers, asset: str, signals: list[str]) -> dict[str, list[float]]:
    """Each signal's least value, the one that all but a few documents lie under, and its greatest."""
    # Ids are hashes, so the lowest are a fair sample. A quantile holds all its values in memory.
    sample = f"(FROM {quoted(asset)} ORDER BY id LIMIT {_SAMPLE_FOR_QUANTILES})"
    bulk = ledgers.counts(f"SELECT signal, quantile_disc(x, 0.998) FROM {_values(sample, signals)} GROUP BY signal")
    ends = ledgers.counts(f"SELECT signal, [min(x), max(x)] FROM {_values(quoted(asset), signals)} GROUP BY signal")
    return {each: [ends[each][0], bulk.get(each, ends[each][1]), ends[each][1]] for each in signals if each in ends}


def _bars(ledgers: Ledgers, asset: str, axes: dict[str, Axis], rules_on: dict[str, list[Rule]]) -> dict[str, list[Bar]]:
    scales = [
        {
            "signal": signal,
            **asdict(axis),
            "lowest": max((rule.at_least for rule in rules_on[signal] if rule.at_least is not None), default=-inf),
            "highest": min((rule.at_most for rule in rules_on[signal] if rule.at_most is not None), default=inf),
        }
        for signal, axis in axes.items()
    ]
    ledgers.append(f"{asset}_scales", pa.Table.from_pylist(scales))
    place = "if(logarithmic, ln(1 + x) / ln(1 + high), (x - low) / (high - low))"
    bars = defaultdict(list)
    for row in ledgers.rows(f"""
        SELECT signal, least(floor({place} * {BINS}), {BINS - 1})::INTEGER AS number,
            count(*) FILTER (NOT {_DROPPED}) AS kept,
            count(*) FILTER ({_DROPPED} AND x NOT BETWEEN lowest AND highest) AS out_of_bounds,
            count(*) - kept - out_of_bounds AS dropped_otherwise, min(x) AS least, max(x) AS most
        FROM {_values(quoted(asset), axes)} JOIN {quoted(asset + "_scales")} USING (signal)
        GROUP BY signal, number ORDER BY number"""):
        bars[row.pop("signal")].append(Bar(**row))
    return bars


def _axis(extent: list[float], bounds: list[float]) -> Axis:
    least, bulk, most = extent
    low = min(least, 0)
    high = bulk if bulk > low else most
    logarithmic = low == 0 and high > _LINEAR_UP_TO
    near = [bound for bound in bounds if logarithmic or high <= 1 or bound <= high * _FURTHEST_THRESHOLD]
    high = max([high, *(bound * _ROOM for bound in near)])
    if most <= 1 and all(bound <= 1 for bound in bounds):
        high = min(high, 1)
    return Axis(low, high if high > low else low + 1, logarithmic)
