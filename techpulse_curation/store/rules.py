"""A rule is a threshold on a stored signal, so it can be tried and explained without reading any text."""

import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from techpulse_curation.errors import UserError

Mask = NDArray[np.bool_]


@dataclass(frozen=True)
class Rule:
    """Drops a document for `reason` when its signal is out of bounds. A null bound drops nothing."""

    reason: str
    signal: str
    at_least: float | None = None
    at_most: float | None = None
    one_of: tuple[str, ...] | None = None
    """In any letter case."""
    required: bool | None = None
    """Whether a null signal breaks the rule too."""
    top: float | None = None
    """The share of the crawl that stays. The runner turns it into `at_least`."""

    def broken_by(self, values: pa.Array) -> Mask:
        passes = [values.is_valid()] if self.required else []
        if self.at_least is not None:
            passes.append(pc.greater_equal(self._numbers(values), self.at_least))
        if self.at_most is not None:
            passes.append(pc.less_equal(self._numbers(values), self.at_most))
        if self.one_of is not None:
            found, wanted = (pc.utf8_lower(each.cast(pa.string())) for each in (values, pa.array(self.one_of)))
            passes.append(pc.or_(values.is_null(), pc.is_in(found, wanted)))
        broken = np.zeros(len(values), dtype=bool)
        for passed in passes:
            broken |= ~np.asarray(passed.fill_null(True))
        return broken

    def allows(self, value: Any) -> bool:
        """The opposite of `broken_by`, for one value. Handing that to Arrow would import pandas, which is slow."""
        if value is None:
            return not self.required
        return (
            (self.at_least is None or value >= self.at_least)
            and (self.at_most is None or value <= self.at_most)
            and (self.one_of is None or label_of(value).lower() in map(str.lower, self.one_of))
        )

    def cut_among(self, values: Sequence[pa.Array]) -> Self:
        """With the threshold that `top` comes to among a crawl's values. All that tie with it stay."""
        numbers = np.sort(np.concatenate([[], *(self._numbers(each).drop_null() for each in values)]))
        staying = max(math.ceil(round((self.top or 1) * len(numbers), 6)), 1)
        return replace(self, at_least=float(numbers[-staying]) if len(numbers) else None)

    @property
    def requirement(self) -> str:
        top = f" (the top {self.top * 100:g}%)" if self.top else ""
        bounds = {
            "at least": None if self.at_least is None else f"{self.at_least:.15g}{top}",
            "at most": None if self.at_most is None else f"{self.at_most:.15g}",
            "one of": None if self.one_of is None else ", ".join(self.one_of),
        }
        return " and ".join(f"{words} {bound}" for words, bound in bounds.items() if bound is not None)

    def _numbers(self, values: pa.Array) -> pa.Array:
        if pa.types.is_string(values.type) and values.null_count < len(values):
            raise UserError(f"the signal {self.signal} is text, so the only rule for it is one_of")
        return values.cast(pa.float64(), safe=False)


def label_of(value: Any) -> str:
    """A value as `one_of` compares it, in which 2 and 2.0 are the same."""
    if isinstance(value, bool):
        return str(value).lower()
    return str(int(value) if isinstance(value, float) and value.is_integer() else value)


def apply_rules(rules: Iterable[Rule], signals: Mapping[str, pa.Array]) -> dict[str, Mask]:
    """For each reason, the documents that break a rule of that name."""
    reasons: dict[str, Mask] = {}
    for rule in rules:
        reasons[rule.reason] = reasons.get(rule.reason, False) | rule.broken_by(signals[rule.signal])
    return reasons
