"""How far the least and the most advantaged students have schools to themselves."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from pisalens.analyses.sectors.compared import (
    PRIVATE_SHARE,
    Compared,
    Counts,
    Measure,
    Span,
    Square,
)
from pisalens.design.pooling import Floats, Replication, pool
from pisalens.design.weights import Weights
from pisalens.engine.sample import is_small
from pisalens.language.equal_groups import EqualGroups, Members

TABLE = "segregation"
QUARTERS = {"bottom": 0, "top": 3}
SHARE = 1 / 4
VARIANCE = SHARE * (1 - SHARE)
"""The variance of belonging to a quarter or not."""
BETWEEN, WITHIN, PERCENT = "between sectors", "within sectors", "percent between sectors"
TOO_EVEN = "too little isolation to take a percentage of"
CLEARLY_POSITIVE = 4
"""How many standard errors above zero an index must lie, for a percentage of it to be stable."""


def isolation_term(quarter: str, part: str = "") -> str:
    return f"isolation of the {quarter} quarter" + (f", {part}" if part else "")


def segregation(
    students: Compared, weights: Floats | Weights, replication: Replication
) -> Iterator[Measure]:
    """Measure the private share, and each quarter's isolation with its two parts."""
    in_sector, weights = np.zeros((2, len(students.sector))), Weights.of(weights)
    for marks, rows in zip(in_sector, students.sector_rows.values(), strict=True):
        marks[rows] = 1
    sizes = weights.sums(in_sector)
    if in_sector.any():
        counts = students.counts(np.flatnonzero(in_sector.any(axis=0)))
        yield _measure(PRIVATE_SHARE, 100 * sizes[1:] / sizes.sum(axis=0), counts)
    if not students.has_schools:
        return
    schools = _Schools(students, weights.by_student.T)
    quarters = [EqualGroups(own, weights).members(own) for own in students.background]
    for quarter, number in QUARTERS.items():
        wholes, roots = [], []
        for members in quarters:
            excess = _excess(members, number, weights.by_student).T
            roots.append(_tie_with_sector(in_sector @ excess.T, sizes))
            wholes.append(schools.isolation(excess))
        yield from _measures(quarter, np.array(wholes), np.array(roots), students, replication)


def _excess(members: Members, quarter: int, by_student: Floats) -> Floats:
    """Weigh by how much more than `SHARE` each student is in a quarter."""
    is_in, inside = np.zeros(len(by_student)), members.groups == quarter
    is_in[members.students[inside]] = 1
    excess, is_own = by_student * (is_in - SHARE)[:, None], inside[members.partial]
    partly = members.students[members.partial[is_own]]
    excess[partly] = by_student[partly] * (members.shares[is_own] - SHARE)
    return excess


def _measures(
    quarter: str, whole: Floats, root: Floats, students: Compared, replication: Replication
) -> Iterator[Measure]:
    everyone = students.size
    total = _measure(isolation_term(quarter), whole, everyone)
    if np.isnan(whole).any():
        yield replace(total, draws=None, flag="too few schools with two or more students")
        return
    yield total
    counts = students.smaller_sector
    # A square is too high by the sampling variance of its root, which is therefore taken out.
    between = root**2 - pool(root[:, None], replication)[1][:, None]
    part = _measure(isolation_term(quarter, BETWEEN), between, counts)
    percent = _measure(isolation_term(quarter, PERCENT), 100 * between / whole, counts)
    if not is_small(*counts):
        part = replace(part, square=_square(root, counts, replication))
        value, variance = pool(whole, replication)
        if value > CLEARLY_POSITIVE * np.sqrt(variance) and (whole > 0).all():
            percent = replace(percent, square=_square(10 * root / whole**0.5, counts, replication))
        else:
            percent = replace(percent, draws=None, flag=TOO_EVEN)
    yield from (part, _measure(isolation_term(quarter, WITHIN), whole - between, counts), percent)


def _square(root: Floats, counts: Counts, replication: Replication) -> Square:
    """Square the root's interval, which is Student's for the schools of the smaller sector."""
    from scipy.special import stdtrit

    value, variance = map(float, pool(root, replication))
    reach = float(stdtrit((counts.schools or counts.students) - 1, 0.975)) * variance**0.5
    return Square(Span(max(abs(value) - reach, 0) ** 2, (abs(value) + reach) ** 2), 2 * variance**2)


def _measure(term: str, draws: Floats, counts: Counts) -> Measure:
    return Measure(TABLE, {"term": term}, draws, counts).withheld_if_small()


class _Schools:
    """The weight of each school's students, and of its pairs of students."""

    def __init__(self, students: Compared, weights: Floats) -> None:
        self._sums = students.school_sums
        totals = self._sums(weights)
        pairs = totals**2 - self._sums(weights**2)
        has_pairs = pairs > 1e-9 * totals**2
        self._per_pair = np.where(has_pairs, totals / pairs, 0)
        self._total = (totals * has_pairs).sum(axis=1)

    def isolation(self, excess: Floats) -> Floats:
        """Correlate two schoolmates' membership, from each one's weighted excess over `SHARE`.

        Counting students among their own schoolmates would add about 1/n, for n sampled in a
        school. So only pairs of two different students count. `excess` is overwritten.
        """
        products = self._sums(excess) ** 2 - self._sums(np.square(excess, out=excess))
        return np.asarray((products * self._per_pair).sum(axis=1) / self._total / VARIANCE)


def _tie_with_sector(excess: Floats, sizes: Floats) -> Floats:
    """Correlate belonging to a quarter with the sector, from sums shaped (sectors, weights).

    Its square is the share of the variance that lies between the sectors.
    """
    public, private = excess / sizes
    balance = sizes.prod(axis=0) / sizes.sum(axis=0) ** 2
    return np.asarray((private - public) * np.sqrt(balance / VARIANCE))
