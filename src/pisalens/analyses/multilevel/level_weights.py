"""The weight of each school, and of each student within it, under every replicate."""

from dataclasses import dataclass, replace
from functools import cached_property
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from pisalens.design.pooling import Floats
from pisalens.engine.sample import Sample


@dataclass(frozen=True)
class LevelWeights:
    """Shapes speak of `weights`: the full one, and then the replicates.

    A replicate moves a school's weight as it moves the sum of its students' weights. Within the
    school it shifts weight between students, and leaves their sum as it was.
    """

    bounds: NDArray[np.intp]
    """The row at which each school starts, and then the number of rows."""
    relative: Floats
    """Shaped (students, weights): a student's weight within the school, but for a factor."""
    factors: Floats
    """Shaped (weights, schools): that factor. It is 0 where a replicate drops the school."""
    schools: Floats
    """Shaped (weights, schools). Each row sums to 1, unless it drops every school."""
    sizes: Floats
    """For each school, the sum of the weights within it."""

    @classmethod
    def oecd(cls, sample: Sample) -> "LevelWeights":
        """A school weighs as much as its students, whose weights are scaled to their number."""
        bounds, by_student = school_bounds(sample), np.ascontiguousarray(sample.weights.T)
        totals = _school_totals(by_student, bounds)
        sizes = np.add.reduceat(sample.present, bounds[:-1])
        return cls(bounds, by_student, _ratio(sizes, totals), _shares(totals * (sizes > 0)), sizes)

    @classmethod
    def given(cls, sample: Sample, within: Floats, of_school: Floats) -> "LevelWeights":
        """From each student's weight within the school, and the weight of their school."""
        bounds, by_student = school_bounds(sample), sample.weights.T
        # A student with several rows, as one for each teacher, is shared between them.
        within = within * sample.present
        relative = np.ascontiguousarray(by_student * _ratio(within, by_student[:, 0])[:, None])
        sizes, totals = np.add.reduceat(within, bounds[:-1]), _school_totals(by_student, bounds)
        factors = _ratio(sizes, _school_totals(relative, bounds))
        schools = _ratio(totals, totals[0]) * of_school[bounds[:-1]] * (factors > 0)
        return cls(bounds, relative, factors, _shares(schools), sizes)

    def part(self, weights: slice) -> "LevelWeights":
        """The same under some of the weights."""
        if weights.indices(len(self.schools)) == (0, len(self.schools), 1):
            return self
        return replace(
            self,
            relative=np.ascontiguousarray(self.relative[:, weights]),
            factors=self.factors[weights],
            schools=self.schools[weights],
        )

    @cached_property
    def overall(self) -> Floats:
        """Shaped (students, weights): the product of the weights at both levels."""
        products = self.for_students((self.factors * self.schools).T)
        products *= self.relative
        return products

    def for_students(self, by_school: Floats) -> Floats:
        """Each school's row, repeated for its students."""
        return np.repeat(by_school, np.diff(self.bounds), axis=0)

    def sums(self, values: Floats) -> Floats:
        """Each school's weighted sum of each row of values, shaped (weights, rows, schools)."""
        by_student = np.ascontiguousarray(values.T)
        sums = np.empty((len(self.sizes), len(self.schools), len(values)))
        for school, (start, end) in enumerate(pairwise(self.bounds.tolist())):
            np.dot(self.relative[start:end].T, by_student[start:end], out=sums[school])
        return np.multiply(sums.transpose(1, 2, 0), self.factors[:, None], order="C")

    def means(self, values: Floats) -> Floats:
        """The mean of each row of values over the schools, under the full weight."""
        return self._school_means(values) @ self.schools[0]

    def within_schools(self, values: Floats) -> Floats:
        """Each row of values less its school's mean, under the full weight."""
        return values - self.for_students(self._school_means(values).T).T

    def _school_means(self, values: Floats) -> Floats:
        sums = np.add.reduceat(values * self.relative[:, 0], self.bounds[:-1], axis=1)
        return np.asarray(sums * _ratio(self.factors[0], self.sizes))


def school_bounds(sample: Sample) -> NDArray[np.intp]:
    """The row at which each of a sample's schools starts, and then the number of rows."""
    assert sample.schools is not None
    return np.flatnonzero(np.diff(sample.schools, prepend=-1, append=-1))


def _school_totals(by_student: Floats, bounds: NDArray[np.intp]) -> Floats:
    """Shaped (weights, schools)."""
    ones = np.ones(len(by_student))
    totals = [ones[start:end] @ by_student[start:end] for start, end in pairwise(bounds.tolist())]
    return np.ascontiguousarray(np.transpose(totals))


def _ratio(above: Floats, below: Floats) -> Floats:
    """It is 0 where there is nothing to divide by."""
    return above / np.where(below > 0, below, np.inf)


def _shares(weights: Floats) -> Floats:
    return _ratio(weights, weights.sum(axis=1, keepdims=True))
