"""The pieces that the sectors' findings share."""

from collections.abc import Mapping
from typing import NamedTuple, Self

import numpy as np
import polars as pl

from pisalens.design.multiplicity import discoveries
from pisalens.design.pooling import Floats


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
        """Write the estimate with its interval, for a sentence that claims no number."""
        return f"({self.estimate:+z.{digits}f}; {self.interval(digits)})"


def cautious_p_values(rows: pl.DataFrame) -> Floats:
    """Trust no test more than its few schools allow.

    A normal one is too bold with a handful of them, and in the far tail, where an allowance for
    many countries decides.
    """
    from scipy.special import stdtr

    degrees = rows["school_count"].fill_null(rows["students"]).cast(pl.Float64).to_numpy() - 1
    ratios = (rows["estimate"] / rows["se"]).abs().to_numpy()
    return np.asarray(np.maximum(rows["p_value"].to_numpy(), 2 * stdtr(degrees, -ratios)))


def count_clear(rows: pl.DataFrame) -> tuple[int, int]:
    """Count the estimates that are clearly above and below zero, allowing for their number."""
    clear = rows["estimate"].to_numpy()[discoveries(cautious_p_values(rows))]
    return int((clear > 0).sum()), int((clear < 0).sum())
