"""Some students' full and replicate weights, and sums under all of them at once.

A survey gives one set of weights to a whole class or stratum of a school, so a country has about a
twentieth as many sets as students. Adding up each set's students first spares most of the work.

Sums over students use `np.dot`: with `@`, a product with few cells makes all other threads wait.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cache, cached_property
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from pisalens.design.pooling import Floats, Positions

WORTH_SHARING = 4
"""Below this many students for each set of weights, plain matrix products are as fast."""
FEW_WEIGHTS = 16
"""Up to so many, each weight's own matrix product beats one product for all."""
PARTED = 0.75
"""A replicate that parts some students moves them apart by their whole weight or more."""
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
        # BLAS would round a student's mark by their place and by its number of threads.
        marks = np.einsum("w,wi->i", np.cos(np.arange(len(weights))), weights)
        _, firsts, set_of = np.unique(marks, return_index=True, return_inverse=True)
        if len(firsts) > most or not np.isfinite(marks).all():
            return cls.of(weights)
        return cls(weights.T[firsts], set_of, are_shared=True)

    @classmethod
    def joined(cls, parts: Sequence["Weights"], scales: Sequence[float]) -> "Weights":
        """Several samples' students, one sample after another, each with its weights scaled."""
        are_shared = any(own.are_shared for own in parts)
        starts = np.cumsum([0, *(len(own.sets) if are_shared else own.students for own in parts)])
        sets = np.empty((starts[-1], parts[0].count))
        for own, scale, (start, end) in zip(parts, scales, pairwise(starts), strict=True):
            np.multiply(own.sets if are_shared else own.only().by_student, scale, sets[start:end])
        if not are_shared:
            return cls(sets)
        set_of = [own.sets_at(np.arange(own.students)) for own in parts]
        return cls(sets, np.concatenate([*map(np.add, set_of, starts)]), are_shared)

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
        if self.set_of is None:
            return self.sets
        # `take` is the quicker, but would first copy all of a view.
        sets = self.sets
        return sets.take(self.set_of, axis=0) if sets.flags.c_contiguous else sets[self.set_of]

    def only(self, weights: slice = slice(None)) -> "Weights":
        """Some of the weights, or all, without the arrays that were derived from these."""
        return Weights(self.sets[:, weights], self.set_of, self.are_shared)

    def sets_at(self, students: NDArray[np.integer]) -> NDArray[np.integer]:
        return students if self.set_of is None else self.set_of[students]

    def take(self, students: NDArray[np.integer]) -> "Weights":
        """The weights of some students, each named once. Nothing is copied yet."""
        return Weights(self.sets, self.sets_at(students), self.are_shared)

    def part(self, students: slice) -> "Weights":
        if students.indices(self.students) == (0, self.students, 1):
            return self
        if self.set_of is None:
            return Weights(self.sets[students])
        return Weights(self.sets, self.set_of[students], self.are_shared)

    def split(self, students: Positions, places: Positions, shares: Floats) -> "Weights":
        """As `take`, but those at some places, who may be named again, get shares of their own."""
        own = self.take(students)
        if not self.are_shared:
            own.by_student[places] *= shares
            return Weights(own.by_student)
        set_of = self.sets_at(students)
        sets = np.vstack([self.sets, self.sets[set_of[places]] * shares])
        set_of[places] = np.arange(len(self.sets), len(sets))
        return Weights(sets, set_of, are_shared=True)

    def move_together(self) -> bool:
        """Whether the replicates treat all as one unit, and so show none of their error."""
        weights = self.by_student[self.full > 0]
        return not len(weights) or bool(np.ptp(weights / weights[:, :1], axis=0).max() < PARTED)

    def sums(self, values: NDArray[Any]) -> Floats:
        """The weighted sum of each row of values, shaped (rows, weights)."""
        if self.are_shared:
            order, starts, sets = self._runs
            by_set = np.add.reduceat(values.take(order, axis=1), starts, axis=1, dtype=float)
            return np.asarray(np.dot(by_set, sets))
        found = np.zeros((len(values), self.count))
        for part, own in self._parts(len(values)):
            found += np.dot(values[:, part].astype(float, copy=False), own)
        return found

    @cached_property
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
        bounds = pairwise([0, *np.bincount(groups, minlength=count).cumsum().tolist()])
        set_of, ones = self.sets_at(_stable_order(groups, count)), np.ones(self.students)
        return np.array([ones[a:b] @ self.sets.take(set_of[a:b], axis=0) for a, b in bounds])

    def products(self, left: Floats, right: Floats) -> Floats:
        """The weighted sum of each row times each other row, shaped (weights, left, right)."""
        if self.are_shared:
            order, starts, sets = self._runs
            right = right.take(order, axis=1)
            by_set = [np.add.reduceat(right * row[order], starts, axis=1) for row in left]
            return np.dot(np.vstack(by_set), sets).T.reshape(-1, len(left), len(right))
        found = np.zeros((len(left) * len(right), self.count))
        for part, own in self._parts(len(found)):
            found += np.dot((left[:, None, part] * right[:, part]).reshape(len(found), -1), own)
        return found.T.reshape(-1, len(left), len(right))

    def grams(self, x: Floats) -> Floats:
        """As `products` of some rows with themselves, for half the work."""
        mirrored = _triangle(len(x))
        if self.are_shared:
            order, starts, sets = self._runs
            x = x.take(order, axis=1)
            by_set = [np.add.reduceat(x[n:] * x[n], starts, axis=1) for n in range(len(x))]
            return np.dot(np.vstack(by_set), sets)[mirrored].transpose(2, 0, 1)
        if self.count <= min(len(x), FEW_WEIGHTS):
            return np.array([np.dot(x * weight, x.T) for weight in self.by_student.T])
        found = np.zeros((mirrored.max() + 1, self.count))
        for part, own in self._parts(len(x) ** 2):
            each = np.empty((len(found), len(own)))
            for n, start in enumerate(mirrored.diagonal().tolist()):
                np.multiply(x[n:, part], x[n, part], out=each[start : start + len(x) - n])
            found += np.dot(each, own)
        return found[mirrored].transpose(2, 0, 1)

    def _parts(self, rows: int) -> Iterator[tuple[slice, Floats]]:
        """Some students at a time, with their weights."""
        # A country's are copied once for all sums, but a pool's would take too much room.
        is_copied = self.students * self.count <= PRODUCTS_AT_ONCE
        for part in in_parts(self.students, rows):
            if is_copied or self.set_of is None:
                yield part, self.by_student[part]
            else:
                yield part, self.sets.take(self.set_of[part], axis=0)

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
def _triangle(size: int) -> Positions:
    """The place of each cell of a symmetric matrix in its upper triangle, taken row by row."""
    rows, columns = np.triu_indices(size)
    mirrored = np.empty((size, size), np.intp)
    mirrored[rows, columns] = mirrored[columns, rows] = np.arange(len(rows))
    return mirrored
