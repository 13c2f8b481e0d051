"""The losses of linear classifiers, for sixteen fits in one pass over the students.

A student has one level of each block. So their score is a sum of a few rows of a small table, which
has a lane for each fit, and their slope goes to the same rows of another.
"""

from collections.abc import Iterator, Sequence
from functools import cache, cached_property
from itertools import pairwise
from math import lcm

import numpy as np
from numpy import float32, float64, uint32
from numpy.typing import NDArray

from pisalens.analyses.predictors.encoding import CodedStudents, Singles
from pisalens.analyses.predictors.models.base import FITS, Labels, Linear, compiled, decay
from pisalens.analyses.predictors.models.descent import Precondition, Rounding
from pisalens.design.pooling import Floats, Positions
from pisalens.lanes import Lanes, aligned, load, padded, spread, store, where, widened

CORNER = 0.25
"""The width over which the hinge's corner is rounded."""


class Loss:
    """The penalised logistic loss, with a problem for each C and then each row of the labels.

    The columns are centred, which parts them from the intercept. That comes last, and is free.
    """

    def __init__(
        self, students: CodedStudents, labels: Labels, weights: Floats, path: Sequence[float]
    ) -> None:
        self._students, encoding = students, students.encoding
        # Where each student's rows start in the tables.
        self._own_levels = (FITS * students.own_levels).astype(uint32)
        self._centre = students.x.mean(axis=0)
        # Every student has one of the first block's levels, so these carry the intercept.
        levels = np.pad(encoding.levels, ((0, 0), (0, 1)))
        levels[: encoding.level_starts[1], -1] = 1
        self._levels, self._columns = (np.ascontiguousarray(each) for each in np.nonzero(levels))
        self._values = levels[self._levels, self._columns]
        self.outcomes, self.problems = len(labels), np.arange(len(path) * len(labels))
        self.penalties = np.outer(1 / np.array(path), np.append(np.ones(len(self._centre)), 0))
        # A finer gain is noise in the sums, which a large country would chase to its last step.
        self.rounding = Rounding(loss=1e-5 * len(students) ** 0.5, gain=1e-13 * len(students) ** 2)
        self._groups = padded(len(self.problems), FITS) // FITS
        # The outcomes in the lanes repeat after a few groups of problems.
        patterns = min(lcm(len(labels), FITS) // FITS, self._groups)
        outcome = np.arange(patterns * FITS).reshape(patterns, FITS) % len(labels)
        self._signed_weights = aligned((patterns, len(students), FITS), float32)
        signed = np.where(labels, weights, -weights).astype(float32)
        self._signed_weights[:] = signed[outcome].transpose(0, 2, 1)
        self._table, self._sums = aligned((2, len(levels), FITS), float32)

    def evaluate(self, coefficients: Floats, problems: Positions) -> tuple[Floats, Floats]:
        """Give the losses and the slopes of some problems, which are in rising order."""
        (groups, lanes), misfits = np.divmod(problems, FITS), np.zeros((self._groups, FITS))
        by_column = np.zeros((self._groups, coefficients.shape[1], FITS), float32)
        by_column[groups, :, lanes] = self._uncentred(coefficients)
        for group in dict.fromkeys(groups.tolist()):
            _carry(self._values, self._columns, self._levels, by_column[group], self._table)
            self._sums[:] = 0
            self._add(group, misfits[group])
            _carry(self._values, self._levels, self._columns, self._sums, by_column[group])
        falls = by_column[groups, :, lanes]
        falls[:, :-1] -= falls[:, -1:] * self._centre
        pulls = coefficients * self.penalties[problems // self.outcomes]
        return misfits[groups, lanes] + np.einsum(
            "pc,pc->p", pulls, coefficients
        ) / 2, pulls - falls

    def _add(self, group: int, misfits: Floats) -> None:
        weights = self._signed_weights[group % len(self._signed_weights)]
        _add_logistic(self._own_levels, self._table, weights, self._sums, misfits)

    def runs(self, problems: Positions) -> Iterator[tuple[int, slice]]:
        """Part some problems by the place of their C in the path."""
        ends = np.searchsorted(problems, self.outcomes * np.arange(len(self.penalties) + 1))
        for place, (start, end) in enumerate(pairwise(ends.tolist())):
            if start < end:
                yield place, slice(start, end)

    @cached_property
    def x(self) -> Singles:
        x = np.ones((len(self._students), len(self._centre) + 1), float32)
        np.subtract(self._students.x, self._centre, out=x[:, :-1])
        return x

    def curvature(self, by_student: Floats) -> Floats:
        """Give that of a loss which has these second derivatives by the students' scores."""
        scaled = self.x * np.sqrt(by_student, dtype=float32)[:, None]
        # The small ridge covers single precision's error along one-hot columns that sum to one.
        return np.asarray(scaled.T @ scaled + 1e-6 * len(scaled) * np.eye(scaled.shape[1]))

    def centred(self, fitted: Linear) -> Floats:
        coefficients = fitted.coefficients.copy()
        coefficients[:, -1] += coefficients[:, :-1] @ self._centre
        return coefficients

    def fits(self, coefficients: Floats) -> list[Linear]:
        """Turn all problems' coefficients into a fit for each C."""
        return [*map(Linear, np.split(self._uncentred(coefficients), len(self.penalties)))]

    def _uncentred(self, coefficients: Floats) -> Floats:
        found = coefficients.copy()
        found[:, -1] -= found[:, :-1] @ self._centre
        return found


def preconditioner(loss: Loss, curvature: Floats) -> Precondition:
    """Make the guess that each problem has this curvature, and its own penalty."""

    @cache
    def inverse(place: int) -> Floats:
        return np.asarray(np.linalg.inv(curvature + np.diag(loss.penalties[place])), float)

    def precondition(slopes: Floats, problems: Positions) -> Floats:
        return np.vstack([slopes[rows] @ inverse(place) for place, rows in loss.runs(problems)])

    return precondition


class HingeLoss(Loss):
    """The SVM's loss with its corner rounded, which `recentre` makes up for.

    This is the method of multipliers. A student's pull is 1 inside the margin, 0 outside, and in
    between on it. Each round rounds the corner about the pull of the round before.
    """

    def __init__(
        self, students: CodedStudents, labels: Labels, weights: Floats, path: Sequence[float]
    ) -> None:
        super().__init__(students, labels, weights, path)
        self._anchors, self._pulls = aligned((2, self._groups, len(students), FITS), float32)
        self._anchors[:] = 0.5

    def _add(self, group: int, misfits: Floats) -> None:
        weights = self._signed_weights[group % len(self._signed_weights)]
        own = self._anchors[group], self._pulls[group]
        _add_hinge(self._own_levels, self._table, weights, *own, self._sums, misfits)

    def recentre(self, coefficients: Floats, problems: Positions) -> None:
        self.evaluate(coefficients, problems)
        self._anchors[:] = self._pulls


@compiled(allocates=False)
def _carry(
    values: Singles, sources: Positions, targets: Positions, given: Singles, found: Singles
) -> None:
    """Multiply by a sparse matrix, which has each of the `values` at its source and target."""
    found[:] = 0
    for entry, value in enumerate(values):
        row = (targets[entry], 0)
        store(found, row, load(found, row, FITS) + value * load(given, (sources[entry], 0), FITS))


@compiled(allocates=False)
def _add_logistic(
    levels: NDArray[uint32], table: Singles, weights: Singles, sums: Singles, misfits: Floats
) -> None:
    total = spread(0.0, FITS)
    for student in range(len(levels)):
        signed = load(weights, (student, 0), FITS)
        score = _score(levels, student, table)
        margin, weight = where(signed > 0, score, 0 - score), where(signed > 0, signed, 0 - signed)
        odds = decay(where(margin > 0, margin, 0 - margin))
        misfit = _log_of_one_plus(odds) - where(margin > 0, 0, margin)
        total += widened(weight * misfit, float64)
        _add_to_levels(levels, student, signed * where(margin > 0, odds, 1) / (1 + odds), sums)
    store(misfits, 0, total)


@compiled(allocates=False)
def _add_hinge(
    levels: NDArray[uint32],
    table: Singles,
    weights: Singles,
    anchors: Singles,
    pulls: Singles,
    sums: Singles,
    misfits: Floats,
) -> None:
    total = spread(0.0, FITS)
    for student in range(len(levels)):
        signed = load(weights, (student, 0), FITS)
        score = _score(levels, student, table)
        margin, weight = where(signed > 0, score, 0 - score), where(signed > 0, signed, 0 - signed)
        depth = load(anchors, (student, 0), FITS) + (1 - margin) * (1 / CORNER)
        pull = where(depth > 1, 1, where(depth > 0, depth, 0))
        total += widened(CORNER * weight * pull * (depth - 0.5 * pull), float64)
        store(pulls, (student, 0), pull)
        _add_to_levels(levels, student, signed * pull, sums)
    store(misfits, 0, total)


@compiled(inline="always")
def _score(levels: NDArray[uint32], student: int, table: Singles) -> Lanes:
    score = spread(float32(0), FITS)
    for block in range(levels.shape[1]):
        score += load(table, levels[student, block], FITS)
    return score


@compiled(inline="always")
def _add_to_levels(levels: NDArray[uint32], student: int, value: Lanes, sums: Singles) -> None:
    for block in range(levels.shape[1]):
        row = levels[student, block]
        store(sums, row, load(sums, row, FITS) + value)


@compiled(inline="always")
def _log_of_one_plus(x: Lanes) -> Lanes:
    """For x between 0 and 1, by the series of the inverse hyperbolic tangent."""
    z = x / (2 + x)
    s = z * z
    return z * (2 + s * (2 / 3 + s * (2 / 5 + s * (2 / 7 + s * (2 / 9 + s * (2 / 11))))))
