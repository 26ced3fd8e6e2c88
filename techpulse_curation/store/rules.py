"""A rule is a threshold on a stored signal, so it can be tried and explained without reading any text."""

import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Annotated, Any, Self

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray
from pydantic import Field

from techpulse_curation.errors import UserError
from techpulse_curation.licences import short_names
from techpulse_curation.times import utc_time

Mask = NDArray[np.bool_]
Bound = Annotated[float | int | str | None, Field(union_mode="left_to_right")]  # A manifest has infinity as a string.
"""A number, or a `utc_time`. That may end after its month or its day, and then stands for all of it."""


@dataclass(frozen=True)
class Rule:
    """Drops a document for `reason` when its signal is out of bounds. A null bound drops nothing."""

    reason: str
    signal: str
    at_least: Bound = None
    at_most: Bound = None
    one_of: tuple[str, ...] | None = None
    """In any letter case."""
    required: bool | None = None
    """Whether a null signal breaks the rule too."""
    top: float | None = None
    """The share of the crawl that stays. The runner turns it into `at_least`."""
    short_names: bool | None = None
    """Whether the signal is a licence, which `one_of` may also give by its short name."""

    @property
    def is_on_times(self) -> bool:
        return isinstance(self.at_least, str) or isinstance(self.at_most, str)

    @property
    def has_thresholds(self) -> bool:
        """Whether it bounds a number."""
        return not self.is_on_times and (self.at_least, self.at_most) != (None, None)

    def broken_by(self, values: pa.Array) -> Mask:
        if self.is_on_times or self.short_names:
            return np.array([not self.allows(value) for value in values.to_pylist()], dtype=bool)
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
            (self.at_least is None or self._beside(value, self.at_least) >= self.at_least)
            and (self.at_most is None or self._beside(value, self.at_most) <= self.at_most)
            and (self.one_of is None or not self._spellings(value).isdisjoint(map(str.lower, self.one_of)))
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
            "at least": None if self.at_least is None else _written(self.at_least) + top,
            "at most": None if self.at_most is None else _written(self.at_most),
            "one of": None if self.one_of is None else ", ".join(self.one_of),
        }
        return " and ".join(f"{words} {bound}" for words, bound in bounds.items() if bound is not None)

    def _spellings(self, value: Any) -> set[str]:
        return {label_of(value).lower(), *(short_names(label_of(value)) if self.short_names else ())}

    def _beside(self, value: Any, bound: float | str) -> Any:
        """The value as it is compared with this bound."""
        if not isinstance(bound, str):
            return value
        if (time := utc_time(value)) is None:
            raise UserError(f"the rule on {self.signal} has a date, and that signal holds something other than dates")
        return time[: len(bound)]

    def _numbers(self, values: pa.Array) -> pa.Array:
        if pa.types.is_string(values.type) and values.null_count < len(values):
            if utc_time(values.drop_null()[0].as_py()):
                raise UserError(f"the signal {self.signal} is a time, so give at_least or at_most a date: 2024-01-31")
            raise UserError(f"the signal {self.signal} is text, so the only rule for it is one_of")
        return values.cast(pa.float64(), safe=False)


def _written(bound: float | str) -> str:
    return bound if isinstance(bound, str) else f"{bound:.15g}"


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
