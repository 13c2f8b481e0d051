"""Honest intervals for a gap that rests on few schools.

A regression bends towards the few schools that carry a gap, so its replicates vary too little,
and a variance from few schools is itself unsure. As in Bell and McCaffrey's method, both are
worked out for scores that are pure noise, here for the survey's own replicates.

A gap is a sum over students of a part times the score, and the functions here take those parts.
"""

from typing import NamedTuple

import numpy as np

from pisalens.analyses.sectors.compared import Compared
from pisalens.design.pooling import Floats

BETWEEN_SCHOOLS = 0.3
"""The share of the noise that a school's students have in common. Results hardly depend on it."""


class Allowance(NamedTuple):
    variance_ratio: float
    """How many times too small the replicates' variance is."""
    degrees_of_freedom: float

    def widened(self, draws: Floats) -> Floats:
        full = draws[:, :1]
        return np.asarray(full + np.sqrt(self.variance_ratio) * (draws - full))


def allowance(students: Compared, refitted: Floats, reweighted: Floats) -> Allowance:
    """Compare the parts under each weight with those that would hold if the fit did not bend.

    Both arrays are overwritten.
    """
    actual, ideal = (np.subtract(own, own[0].copy(), out=own) for own in (refitted, reweighted))
    by_school, ideal_by_school = students.school_sums(actual), students.school_sums(ideal)
    shared, own = BETWEEN_SCHOOLS, 1 - BETWEEN_SCHOOLS
    covariance = shared * (by_school @ by_school.T) + own * (actual @ actual.T)
    if not (expected := float(np.trace(covariance))) > 0:
        return Allowance(1, np.inf)
    wanted = shared * np.linalg.norm(ideal_by_school) ** 2 + own * np.linalg.norm(ideal) ** 2
    return Allowance(max(float(wanted) / expected, 1), expected**2 / float(np.sum(covariance**2)))


def effective_schools(students: Compared, parts: Floats) -> float:
    """Count the equal schools that would carry a gap as well, in the sector that has fewer."""
    sums = [
        np.bincount(students.school_numbers[rows], parts[rows])
        for rows in students.sector_rows.values()
    ]
    return min(float(own.sum() ** 2 / (own @ own)) for own in sums)
