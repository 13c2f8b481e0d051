"""The students whose sectors are compared, and the form of what is measured on them."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from math import inf, isfinite
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from pisalens.analyses.network.students import SCHOOLS
from pisalens.analyses.study import Positions, TableRow
from pisalens.design.estimate import Analytic, Estimate
from pisalens.design.pooling import Floats, Replication, full_weight_alone
from pisalens.engine.estimates import SMALL_CELL, Row
from pisalens.engine.sample import is_small

if TYPE_CHECKING:
    from scipy.sparse import csr_array

SECTORS = ("public", "private")
RAW = "private - public"
LIKE_STUDENTS = "adjusted for student background"
LIKE_SCHOOLS = "adjusted for student and school background"
PRIVATE_SHARE = "percent in private schools"


class Span(NamedTuple):
    low: float
    high: float


class Counts(NamedTuple):
    students: int
    schools: int | None

    @classmethod
    def mean(cls, counts: Sequence["Counts"]) -> "Counts":
        """Average the counts under each plausible value."""
        students = round(sum(own.students for own in counts) / len(counts))
        schools = [own.schools for own in counts if own.schools is not None]
        return cls(students, round(sum(schools) / len(schools)) if schools else None)

    @classmethod
    def smaller(cls, counts: Sequence["Counts"]) -> "Counts":
        """Pick the side that limits a comparison."""
        return min(counts, key=lambda own: (not is_small(*own), own.students))


class Pair(NamedTuple):
    """One of the background's plausible values, with those of the score that go with it."""

    background: Floats
    scores: Floats


@dataclass(frozen=True)
class Compared:
    """The students of one country, or of the pool."""

    scores: dict[str, Floats]
    """The scores by name, the main one first."""
    background: Floats
    """Like each score, it is shaped (plausible values or 1, students)."""
    sector: Floats
    schools: Floats
    """The schools' numbers in rising order, or NaN if the data name no schools."""

    @property
    def score_name(self) -> str:
        return next(iter(self.scores))

    @property
    def score(self) -> Floats:
        return self.scores[self.score_name]

    @property
    def pairs(self) -> list[Pair]:
        """The plausible values paired by number. An ordinary background goes with them all."""
        if len(self.background) == 1:
            return [Pair(self.background[0], self.score)]
        scores = np.broadcast_to(self.score, self.background.shape)
        return [*map(Pair, self.background, scores[:, None])]

    @cached_property
    def sector_rows(self) -> dict[str, Positions]:
        return {name: np.flatnonzero(self.sector == SCHOOLS[name]) for name in SECTORS}

    @property
    def has_both_sectors(self) -> bool:
        return all(map(len, self.sector_rows.values()))

    @cached_property
    def size(self) -> Counts:
        return self.counts(np.arange(len(self.sector)))

    @cached_property
    def smaller_sector(self) -> Counts:
        return Counts.smaller([*map(self.counts, self.sector_rows.values())])

    @property
    def has_schools(self) -> bool:
        return not np.isnan(self.schools[0])

    @cached_property
    def school_numbers(self) -> Positions:
        """Each student's school, from 0. Without schools, each student stands for one."""
        if not self.has_schools:
            return np.arange(len(self.schools))
        return np.cumsum(np.diff(self.schools, prepend=-1) > 0) - 1

    def school_means(self, values: Floats, weight: Floats) -> Floats:
        school = self.school_numbers
        return np.bincount(school, weight * values) / np.bincount(school, weight)

    def school_sums(self, values: Floats) -> Floats:
        """Sum values shaped (weights, students) into the shape (weights, schools)."""
        return np.asarray((self._school_members @ values.T).T)

    @cached_property
    def _school_members(self) -> "csr_array":
        """A product with this is several times faster than numpy's reduceat."""
        from scipy.sparse import csr_array

        students = len(self.schools)
        bounds = np.flatnonzero(np.diff(self.school_numbers, prepend=-1, append=-1))
        return csr_array((np.ones(students), np.arange(students), bounds))

    def counts(self, rows: Positions) -> Counts:
        if not self.has_schools:
            return Counts(len(rows), None)
        return Counts(len(rows), int(np.count_nonzero(np.diff(self.schools[rows], prepend=-1))))

    def take(self, rows: Positions) -> "Compared":
        scores = {name: values.take(rows, axis=1) for name, values in self.scores.items()}
        return Compared(scores, self.background[:, rows], self.sector[rows], self.schools[rows])


class Square(NamedTuple):
    """What an estimate needs if it is the square of a normal one, and so skewed near zero."""

    interval: Span
    variance: float
    """The part of its variance that replicates miss."""


@dataclass(frozen=True, kw_only=True)
class SkewedRow(Row):
    """A row whose interval does not follow from its standard error."""

    interval: Span

    @property
    def measures(self) -> dict[str, float | str | None]:
        # An unbiased estimate of a square can be negative, and its interval must still hold it.
        low, high = min(self.interval.low, self.pooled[0]), max(self.interval.high, self.pooled[0])
        return super().measures | {"ci_low": low, "ci_high": high}


@dataclass(frozen=True)
class Measure:
    """The draws behind one row of a table."""

    table: str
    about: TableRow
    """The columns that say what the row is about."""
    draws: Floats | None
    """None if it is withheld, for the reason in `flag`."""
    counts: Counts
    flag: str | None = None
    degrees_of_freedom: float = inf
    """They are finite where few schools carry the estimate, whose interval is then Student's."""
    square: Square | None = None

    def withheld_if_small(self) -> "Measure":
        return replace(self, draws=None) if is_small(*self.counts) else self

    def without_error(self) -> "Measure":
        return self if self.draws is None else replace(self, draws=full_weight_alone(self.draws))

    def row(self, country: str, term: str, replication: Replication) -> Row:
        """Pool the draws."""
        flag = self.flag or (SMALL_CELL if is_small(*self.counts) else None)
        estimate = None if self.draws is None else Estimate({replication: self.draws})
        if estimate and isfinite(self.degrees_of_freedom):
            value, se = estimate.pooled
            part = Analytic(replication.sample, value, se**2, self.degrees_of_freedom)
            estimate = Estimate(analytic=(part,))
        row = Row(country, (), term, estimate, *self.counts, (flag,) if flag else ())
        if estimate and self.square:
            missed = Analytic((replication.sample, "square"), 0, self.square.variance)
            row = replace(row, estimate=estimate + Estimate(analytic=(missed,)))
            return SkewedRow(**vars(row), interval=self.square.interval)
        return row
