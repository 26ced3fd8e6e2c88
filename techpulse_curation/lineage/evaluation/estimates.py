"""What the repeats of one training say, and how surely."""

from dataclasses import dataclass
from math import sqrt

import numpy as np
from numpy.typing import NDArray

CHANCE = 0.05
DECIMALS = 4
NO_DIFFERENCE, TOO_SMALL = "no measurable difference", "too small to tell"


@dataclass(frozen=True)
class Effect:
    """A difference in bits per byte."""

    value: float
    error: float
    verdict: str

    def __str__(self) -> str:
        return f"{self.value:+.{DECIMALS}f} ± {self.error:.{DECIMALS}f}"


@dataclass(frozen=True)
class Scores:
    """Bits per byte, or a difference in them, for each seed."""

    values: NDArray[np.float64]
    drawn: float
    """The share of its pool that each sample has."""
    too_small: bool = False

    def __sub__(self, other: "Scores") -> "Scores":
        return Scores(self.values - other.values, max(self.drawn, other.drawn), self.too_small or other.too_small)

    @property
    def mean(self) -> float:
        return float(self.values.mean())

    def error(self, questions: int = 1) -> float:
        """Half the width of a 95% interval, which holds for all of so many questions at once.

        Samples of one pool overlap, and so vary less than samples of new crawls would. The second term makes up for
        that, as in Nadeau and Bengio's corrected resampled t-test.
        """
        from scipy.special import stdtrit  # Every run imports this file, for the observations in Dagster.

        repeats = len(self.values)
        spread = self.values.std(ddof=1) * sqrt(1 / repeats + self.drawn / (1 - self.drawn))
        return float(stdtrit(repeats - 1, 1 - CHANCE / questions / 2) * spread)

    def effect(self, lower: str = "better", higher: str = "worse", questions: int = 1) -> Effect:
        """Of a difference. It is judged as it is shown, so that the words never contradict the figures."""
        value, error = round(self.mean, DECIMALS) + 0.0, round(self.error(questions), DECIMALS)
        verdict = NO_DIFFERENCE if abs(value) <= error else lower if value < 0 else higher
        return Effect(value, error, TOO_SMALL if self.too_small else verdict)
