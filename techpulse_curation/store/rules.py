"""A rule is a threshold on a stored signal, so it can be tried and explained without reading any text."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

Mask = NDArray[np.bool_]


@dataclass(frozen=True)
class Rule:
    """Drops a document for `reason` when its signal is out of bounds. A null signal or bound drops nothing."""

    reason: str
    signal: str
    at_least: float | None = None
    at_most: float | None = None
    one_of: tuple[str, ...] | None = None

    def broken_by(self, values: pa.Array) -> Mask:
        passes = []
        if self.at_least is not None:
            passes.append(pc.greater_equal(values, self.at_least))
        if self.at_most is not None:
            passes.append(pc.less_equal(values, self.at_most))
        if self.one_of is not None:
            passes.append(pc.or_(pc.is_null(values), pc.is_in(values, pa.array(self.one_of, pa.string()))))
        broken = np.zeros(len(values), dtype=bool)
        for passed in passes:
            broken |= ~np.asarray(passed.fill_null(True))
        return broken

    def allows(self, value: Any) -> bool:
        """The opposite of `broken_by`, for one value."""
        return value is None or (
            (self.at_least is None or value >= self.at_least)
            and (self.at_most is None or value <= self.at_most)
            and (self.one_of is None or value in self.one_of)
        )

    @property
    def requirement(self) -> str:
        bounds = {
            "at least": None if self.at_least is None else f"{self.at_least:.15g}",
            "at most": None if self.at_most is None else f"{self.at_most:.15g}",
            "one of": None if self.one_of is None else ", ".join(self.one_of),
        }
        return " and ".join(f"{words} {bound}" for words, bound in bounds.items() if bound is not None)


def apply_rules(rules: Iterable[Rule], signals: Mapping[str, pa.Array]) -> dict[str, Mask]:
    """For each reason, the documents that break a rule of that name."""
    reasons: dict[str, Mask] = {}
    for rule in rules:
        reasons[rule.reason] = reasons.get(rule.reason, False) | rule.broken_by(signals[rule.signal])
    return reasons
