"""The gap between the sectors among like students, and among like students in like schools."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy.special import expit

from pisalens.analyses.network.students import SCHOOLS, Schoolmates
from pisalens.analyses.regression.fitting import Basis, fit_linear, term_direction
from pisalens.analyses.regression.logistic import fit_logistic
from pisalens.analyses.sectors.compared import (
    LIKE_SCHOOLS,
    LIKE_STUDENTS,
    Compared,
    Counts,
    Measure,
    Pair,
)
from pisalens.analyses.sectors.few_schools import Allowance, allowance, effective_schools
from pisalens.analyses.sectors.overlap import (
    Overlap,
    overlap_row,
    school_overlap,
    student_overlap,
)
from pisalens.analyses.study import Positions, TableRow
from pisalens.design.pooling import Floats
from pisalens.design.weights import Weights

GAPS = {"students": LIKE_STUDENTS, "schools": LIKE_SCHOOLS}
"""The gap at each level of overlap."""
STUDENT_KNOTS, SCHOOL_KNOTS = (0.02, 0.25, 0.5, 0.75, 0.98), (0.02, 0.35, 0.65, 0.98)
"""The quantiles of background at which the curves can bend."""
FEWEST_EFFECTIVE_SCHOOLS = 4
"""Five schools, the least for any result, count as about four when their weights differ."""
TOO_FEW = "too few schools where the sectors overlap"
PRIVATE_TERM = 1


class Adjusted(NamedTuple):
    gaps: list[Measure]
    overlap: list[TableRow]


class Fit(NamedTuple):
    """A gap under one plausible value of the background."""

    draws: Floats
    allowance: Allowance
    counts: Counts


class SchoolMeans(NamedTuple):
    """The mean background of each student's school, under one plausible value."""

    sampled: Floats
    likely: Floats
    """Corrected for its sampling error."""


def adjust(
    students: Compared,
    weights: Floats | Weights,
    method: str,
    schoolmates: Schoolmates | None = None,
) -> Adjusted:
    """Measure how far the sectors overlap, and the adjusted gaps by one of the two methods."""
    found, weights = Adjusted([], []), Weights.of(weights)
    if not students.has_both_sectors:
        return found
    if len(known := np.flatnonzero(~np.isnan(students.sector))) < len(students.sector):
        students, weights = students.take(known), weights.take(known)
    means = _school_means(students, weights.full, schoolmates)
    ranges = [
        _Ranges.of(students, pair, weights, own)
        for pair, own in zip(students.pairs, means, strict=True)
    ]
    for level in ranges[0].overlaps:
        overlaps = [own.overlaps[level] for own in ranges]
        if method == "linear":
            flag = _first_flag(overlaps)
            found.gaps.extend(_linear_gap(students, weights, level))
        else:
            found.gaps.append(_gap_in_overlap(students, ranges, level))
            flag = found.gaps[-1].flag
        found.overlap.append(overlap_row(level, overlaps, flag))
    return found


def _school_means(
    students: Compared, weight: Floats, schoolmates: Schoolmates | None
) -> Iterator[SchoolMeans | None]:
    """Describe a school by all its students, also where a condition compares only some."""
    if not students.has_schools:
        yield from [None] * len(students.background)
        return
    everyone = students
    if schoolmates:
        background, sector, schools, weight = schoolmates
        everyone = Compared({}, background, sector, schools.astype(float))
    mate = np.searchsorted(everyone.schools, students.schools)
    for background in everyone.background:
        sampled = everyone.school_means(background, weight)[everyone.school_numbers]
        yield SchoolMeans(sampled[mate], likely_school_means(everyone, background, weight)[mate])


def _linear_gap(students: Compared, weights: Weights, level: str) -> Iterator[Measure]:
    draws = []
    for background, scores in students.pairs:
        terms = [np.ones(len(background)), students.sector == SCHOOLS["private"], background]
        if level == "schools":
            terms.append(students.school_means(background, weights.full)[students.school_numbers])
        if not (basis := Basis.of(np.array(terms), weights.full)).identified[PRIVATE_TERM]:
            return
        draws.append(fit_linear(basis, scores, weights)[0][..., PRIVATE_TERM])
    about = {"variable": students.score_name, "gap": GAPS[level]}
    yield Measure("sector_gaps", about, np.vstack(draws), students.smaller_sector)


def _gap_in_overlap(students: Compared, ranges: Sequence["_Ranges"], level: str) -> Measure:
    about = {"variable": students.score_name, "gap": GAPS[level]}
    flag = _first_flag([overlap for own in ranges for overlap in own.needed_for(level)])
    fits = [] if flag else [fit for own in ranges if (fit := own.fit(level))]
    if len(fits) < len(ranges):
        return Measure("sector_gaps", about, None, students.smaller_sector, flag or TOO_FEW)
    return Measure(
        "sector_gaps",
        about,
        np.vstack([fit.allowance.widened(fit.draws) for fit in fits]),
        Counts.mean([fit.counts for fit in fits]),
        degrees_of_freedom=min(fit.allowance.degrees_of_freedom for fit in fits),
    )


def _first_flag(overlaps: Sequence[Overlap]) -> str | None:
    return next((own.flag for own in overlaps if own.flag), None)


@dataclass(frozen=True)
class _Ranges:
    """Where the sectors overlap under one plausible value of the background."""

    students: Compared
    pair: Pair
    weights: Weights
    school_means: SchoolMeans | None
    overlaps: dict[str, Overlap]

    @classmethod
    def of(
        cls, students: Compared, pair: Pair, weights: Weights, means: SchoolMeans | None
    ) -> "_Ranges":
        overlaps = {"students": student_overlap(students, pair.background, weights.full)}
        if means:
            overlaps["schools"] = school_overlap(students, means.sampled, weights.full)
        return cls(students, pair, weights, means, overlaps)

    def needed_for(self, level: str) -> list[Overlap]:
        """Like schools are compared on like students, so they need both overlaps."""
        return [*self.overlaps.values()] if level == "schools" else [self.overlaps[level]]

    def fit(self, level: str) -> Fit | None:
        """Fit the gap within the overlap, unless it would rest on a handful of schools."""
        rows = np.flatnonzero(np.all([own.inside for own in self.needed_for(level)], axis=0))
        inside, weights = self.students.take(rows), self.weights.take(rows)
        if not len(rows) or not inside.has_both_sectors:
            return None
        basis = Basis.of(self._terms(rows, level), weights.full)
        if not basis.identified[PRIVATE_TERM]:
            return None
        parts, by_student = term_direction(basis, PRIVATE_TERM, weights), weights.by_student
        reweighted = (by_student * parts[0, :, None]).T
        parts *= by_student.T
        draws = self.pair.scores.take(rows, axis=1) @ parts.T
        if np.isnan(draws).any() or effective_schools(inside, parts[0]) < FEWEST_EFFECTIVE_SCHOOLS:
            return None
        return Fit(draws, allowance(inside, parts, reweighted), inside.smaller_sector)

    def _terms(self, rows: Positions, level: str) -> Floats:
        """Build the regression's terms, of which the second is private schooling."""
        own = self.pair.background[rows]
        is_private = self.students.sector[rows] == SCHOOLS["private"]
        terms = [np.ones(len(rows)), is_private, *curve(own, STUDENT_KNOTS)]
        if level == "schools" and self.school_means:
            school = self.school_means.likely[rows]
            terms += [*curve(school, SCHOOL_KNOTS), (own - own.mean()) * (school - school.mean())]
        return np.array(terms)


def curve(values: Floats, shares: Sequence[float]) -> list[Floats]:
    """Give the terms of a natural cubic spline, whose knots lie at some quantiles."""
    values = (values - values.mean()).round(9)
    *knots, last = np.unique(np.quantile(values, shares))
    beyond = (values - last).clip(min=0) ** 3
    cubes = [((values - knot).clip(min=0) ** 3 - beyond) / (last - knot) for knot in knots]
    return [values, *(cube - cubes[-1] for cube in cubes[:-1])]


def likely_school_means(students: Compared, background: Floats, weight: Floats) -> Floats:
    """Give each student's school's mean background, less the chance of who was sampled in it.

    Of two schools with the same mean in the sample, the one from the richer sector is likely the
    richer. Uncorrected, that would pass for an effect of the sector. By Tweedie's formula, a mean
    moves by its sampling variance times the slope of the log density of its sector's means. That
    is all schools' slope, taken as normal, plus a part from the log odds of being private.
    """
    school = students.school_numbers
    totals = np.bincount(school, weight).astype(float)
    means = students.school_means(background, weight)
    chance = np.bincount(school, weight**2) / totals**2  # One over the number sampled.
    spread, freedom = weight @ (background - means[school]) ** 2, totals @ (1 - chance)
    if not (spread > 0 and freedom > 0):
        return np.asarray(means[school])
    noise, level = chance * spread / freedom, means - np.average(means, weights=totals)
    # Without the floor, schools that hardly differ would be told apart by their sector alone.
    variance = np.maximum(np.average(level**2, weights=totals), 2 * noise)
    is_private = students.school_means(students.sector == SCHOOLS["private"], weight)
    basis = Basis.of(np.array([np.ones(len(level)), level]), totals)
    constant, slope = np.nan_to_num(fit_logistic(basis, is_private[None], totals[None])[0, 0])
    surprise = is_private - expit(constant + slope * level)
    return np.asarray((means + noise * (slope * surprise - level / variance))[school])
