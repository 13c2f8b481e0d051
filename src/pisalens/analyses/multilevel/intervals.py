"""The interval of an intraclass correlation, which reaches further up than down."""

from dataclasses import dataclass, replace
from functools import cached_property
from math import exp, log

from pisalens.design.estimate import Estimate, Summary
from pisalens.engine.estimates import Row


@dataclass(frozen=True, kw_only=True)
class _Correlation(Estimate):
    """An ICC in percent. Sums and differences of these are plain estimates again.

    A sample that understates the ICC also understates its standard error, so a symmetric interval
    too often falls short. On Fisher's scale, the standard error does not depend on the value.
    """

    schools: int
    school_size: float
    is_reversed: bool
    """Whether it is the percentage within schools."""

    @cached_property
    def summary(self) -> Summary:
        from scipy.special import stdtrit

        plain, size = Estimate(self.parts, self.analytic).summary, self.school_size
        icc = 1 - plain.estimate / 100 if self.is_reversed else plain.estimate / 100
        centre = log((1 + (size - 1) * icc) / (1 - icc))
        se = plain.se / 100 * size / ((1 + (size - 1) * icc) * (1 - icc))
        reach = float(stdtrit(self.schools - 1, 0.975)) * se
        low, high = (
            100 * max(1 - size / (exp(min(end, 100)) + size - 1), 0.0)
            for end in (centre - reach, centre + reach)
        )
        if self.is_reversed:
            low, high = 100 - high, 100 - low
        return replace(plain, ci_low=low, ci_high=high)


def with_icc_interval(row: Row, *, is_reversed: bool = False) -> Row:
    """A row that holds an ICC, or 100 minus one, with Fisher's interval."""
    if not (row.estimate and row.estimate.pooled[1] > 0 and 1 < (row.schools or 0) < row.students):
        return row
    assert row.schools
    estimate = _Correlation(
        row.estimate.parts,
        row.estimate.analytic,
        schools=row.schools,
        school_size=row.students / row.schools,
        is_reversed=is_reversed,
    )
    return replace(row, estimate=estimate)
