"""The pieces that the sectors' findings share."""

from collections.abc import Mapping
from typing import NamedTuple, Self

import numpy as np
import polars as pl

from pisalens.analyses.sectors.segregation import QUARTERS
from pisalens.analyses.sectors.study import SectorsStudy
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

    def as_percent(self) -> "Finding":
        """A share cannot leave the range from 0 to 100, though its estimate can."""
        return Finding(*(min(max(value, 0), 100) for value in self))

    def interval(self, digits: int) -> str:
        return f"95% interval {self.ci_low:z.{digits}f} to {self.ci_high:z.{digits}f}"

    def size(self, digits: int, unit: str = "", then: str = "") -> str:
        """Write how large it is, for a sentence that gives its direction in words."""
        value, *ends = (each * (1 if self.estimate > 0 else -1) for each in self)
        interval = Finding(value, *sorted(ends)).interval(digits)
        return " ".join(filter(None, [f"{value:.{digits}f}{unit}", then, f"({interval})"]))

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


def quarter_names(study: SectorsStudy) -> dict[str, str]:
    """Name the two quarters. On a variable of the user's own, low need not mean disadvantaged."""
    if variable := study.settings.background:
        return {quarter: f"{quarter} quarter of {variable}" for quarter in QUARTERS}
    return {"bottom": "least advantaged quarter", "top": "most advantaged quarter"}


def when(study: SectorsStudy) -> str:
    """Name the latest year within a sentence, if there are several."""
    return f" in {study.years[-1]}" if len(study.cycles) > 1 else ""


def what_lines_are(study: SectorsStudy) -> str:
    """Write a caption's sentence on the intervals, which under the paper's protocol are its own."""
    if study.settings.by_design:
        return "Each line through a point is its 95% interval."
    return "The lines through the points are the paper's intervals, which understate chance."
