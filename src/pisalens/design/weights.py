"""Some students' full and replicate weights, and sums under all of them at once.

A survey gives one set of weights to a whole class or stratum of a school, so a country has about a
twentieth as many sets as students. Adding up each set's students first spares most of the work.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache, cached_property
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from pisalens.design.pooling import Floats, Positions

WORTH_SHARING = 4
"""Below this many students for each set of weights, plain matrix products are as fast."""
PRODUCTS_AT_ONCE, STUDENTS_AT_ONCE = 2**21, 1024


class _Runs(NamedTuple):
    """The students, lined up so that those who share their weights stand together."""

    order: Positions
    starts: Positions
    sets: Floats
    """Each run's weights."""


@dataclass(frozen=True, eq=False)
class Weights:
    sets: Floats
    """Shaped (sets, full weight then replicates)."""
    set_of: NDArray[np.integer] | None = None
    """Each student's set; None if each has the one at their own place."""
    are_shared: bool = False
    """Whether students may have the same set."""

    @classmethod
    def of(cls, weights: "Floats | Weights") -> "Weights":
        """From an array shaped (weights, students)."""
        return weights if isinstance(weights, Weights) else cls(weights.T)

    @classmethod
    def sharing(cls, weights: Floats) -> "Weights":
        """As `of`, but with each distinct set once if there are few."""
        most = weights.shape[1] / WORTH_SHARING
        if np.count_nonzero(np.diff(np.sort(weights[0]))) >= most:
            return cls.of(weights)
        # No cosine is a rational mix of the others, so sets that differ get different marks.
        marks = np.cos(np.arange(len(weights))) @ weights
        _, firsts, set_of = np.unique(marks, return_index=True, return_inverse=True)
        if len(firsts) > most or not np.isfinite(marks).all():
            return cls.of(weights)
        return cls(weights.T[firsts], set_of, are_shared=True)

    @property
    def count(self) -> int:
        """How many weights each student has."""
        return self.sets.shape[1]

    @property
    def students(self) -> int:
        return len(self.sets if self.set_of is None else self.set_of)

    @property
    def full(self) -> Floats:
        return self.sets[:, 0] if self.set_of is None else self.sets[:, 0][self.set_of]

    @cached_property
    def by_student(self) -> Floats:
        """Shaped (students, weights)."""
        return self.sets if self.set_of is None else self.sets.take(self.set_of, axis=0)

    def copy(self) -> "Weights":
        return Weights(self.sets, self.set_of, self.are_shared)

    def sets_at(self, students: NDArray[np.integer]) -> NDArray[np.integer]:
        return students if self.set_of is None else self.set_of[students]

    def take(self, students: NDArray[np.integer]) -> "Weights":
        """The weights of some students, each named once. Nothing is copied yet."""
        return Weights(self.sets, self.sets_at(students), self.are_shared)

    def split(self, students: Positions, places: Positions, shares: Floats) -> "Weights":
        """As `take`, but those at some places, who may be named again, get shares of their own."""
        set_of = self.sets_at(students).copy()
        sets = np.vstack([self.sets, self.sets[set_of[places]] * shares])
        set_of[places] = np.arange(len(self.sets), len(sets))
        return Weights(sets, set_of, self.are_shared)

    def sums(self, values: NDArray[Any]) -> Floats:
        """The weighted sum of each row of values, shaped (rows, weights)."""
        if self.are_shared:
            order, starts, sets = self._runs
            return np.add.reduceat(values.take(order, axis=1), starts, axis=1, dtype=float) @ sets
        if self.set_of is None or len(self.set_of) < len(self.sets) / 3 or len(values) > self.count:
            return np.asarray(values.astype(float, copy=False) @ self.by_student)
        # For a large part, zeros in the others' places cost less than a copy of the weights.
        padded = np.zeros((len(values), len(self.sets)), values.dtype)
        padded[:, self.set_of] = values
        return np.asarray(padded.astype(float, copy=False) @ self.sets)

    def totals(self) -> Floats:
        return np.asarray(self.sums(np.ones((1, self.students)))[0])

    def totals_by(self, groups: NDArray[np.integer], count: int) -> Floats:
        """The weight in each of some groups, which are numbered from 0: (groups, weights)."""
        if self.count == 1:
            return np.bincount(groups, self.full, count).astype(float)[:, None]
        if self.are_shared and count * len(self.sets) < self.students * self.count / 8:
            cells = groups * len(self.sets) + self.set_of
            sizes = np.bincount(cells, minlength=count * len(self.sets)).reshape(count, -1)
            return np.asarray(sizes.astype(float) @ self.sets)
        ends = np.bincount(groups, minlength=count).cumsum()
        members = np.split(self.sets_at(_stable_order(groups, count)), ends[:-1])
        return np.array([np.ones(len(own)) @ self.sets.take(own, axis=0) for own in members])

    def products(self, left: Floats, right: Floats) -> Floats:
        """The weighted sum of each row times each other row, shaped (weights, left, right)."""
        if self.are_shared:
            order, starts, sets = self._runs
            right = right.take(order, axis=1)
            sums = [np.add.reduceat(right * row[order], starts, axis=1) @ sets for row in left]
            return np.array(sums).transpose(2, 0, 1)
        found = np.zeros((len(left) * len(right), self.count))
        for part in in_parts(self.students, len(found)):
            each = (left[:, None, part] * right[:, part]).reshape(len(found), -1)
            found += each @ self.by_student[part]
        return found.T.reshape(-1, len(left), len(right))

    def grams(self, x: Floats) -> Floats:
        """As `products` of some rows with themselves, for half the work."""
        rows, columns, mirrored = _triangle(len(x))
        if self.are_shared:
            order, starts, sets = self._runs
            x = x.take(order, axis=1)
            sums = [np.add.reduceat(x[n:] * x[n], starts, axis=1) @ sets for n in range(len(x))]
            return np.vstack(sums)[mirrored].transpose(2, 0, 1)
        found = np.zeros((len(rows), self.count))
        for part in in_parts(self.students, len(x) ** 2):
            found += (x[rows, part] * x[columns, part]) @ self.by_student[part]
        return found[mirrored].transpose(2, 0, 1)

    @cached_property
    def _runs(self) -> _Runs:
        assert self.set_of is not None
        order = _stable_order(self.set_of, len(self.sets))
        sizes = np.bincount(self.set_of)
        (held,) = sizes.nonzero()
        sets = self.sets if len(held) == len(self.sets) else self.sets.take(held, axis=0)
        return _Runs(order, (sizes.cumsum() - sizes)[held], sets)


def in_parts(students: int, rows: int) -> Iterator[slice]:
    """So few students at a time that the work on their rows stays in the processor's cache."""
    stride = min(max(PRODUCTS_AT_ONCE // rows, 64), STUDENTS_AT_ONCE)
    return (slice(start, start + stride) for start in range(0, students, stride))


def _stable_order(numbers: NDArray[np.integer], count: int) -> Positions:
    """Numbers of 16 bits are sorted by counting, which is several times faster."""
    return numbers.astype(np.min_scalar_type(count)).argsort(kind="stable")


@cache
def _triangle(size: int) -> tuple[Positions, ...]:
    """The upper triangle's rows and columns, and each cell's position in it."""
    rows, columns = np.triu_indices(size)
    mirrored = np.empty((size, size), np.intp)
    mirrored[rows, columns] = mirrored[columns, rows] = np.arange(len(rows))
    return rows, columns, mirrored
