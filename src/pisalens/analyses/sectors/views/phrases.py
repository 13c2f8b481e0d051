"""The pieces that the sectors' findings share."""

from collections.abc import Mapping
from typing import NamedTuple, Self

import polars as pl
from numpy.typing import ArrayLike

from pisalens.design.multiplicity import discoveries


class Finding(NamedTuple):
    """An estimate with its interval."""

    estimate: float
    ci_low: float
    ci_high: float

    @classmethod
    def of(cls, row: Mapping[str, float]) -> Self:
        return cls(*(row[name] for name in cls._fields))

    @property
    def is_clear(self) -> bool:
        return self.ci_low * self.ci_high > 0

    @property
    def score_digits(self) -> int:
        """How many decimals suit it, on the scale of a test or on that of points."""
        return 0 if self.ci_high - self.ci_low > 5 else 2

    def interval(self, digits: int) -> str:
        return f"95% interval {self.ci_low:z.{digits}f} to {self.ci_high:z.{digits}f}"

    def in_brackets(self, digits: int) -> str:
        """Write its interval, with the estimate too if the sentence claims no number."""
        estimate = "" if self.is_clear else f"{self.estimate:+z.{digits}f}; "
        return f"({estimate}{self.interval(digits)})"


def count_clear(rows: pl.DataFrame, p_values: ArrayLike) -> tuple[int, int]:
    """Count the estimates that are clearly above and below zero, allowing for their number."""
    clear = rows["estimate"].to_numpy()[discoveries(p_values)]
    return int((clear > 0).sum()), int((clear < 0).sum())
