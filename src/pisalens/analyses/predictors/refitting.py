"""The linear model fitted again without some of what it knew.

Permutation shows what one fitted model leans on. Refitting shows what nothing else can replace.
Each omission is a set of linear constraints on the coefficients, so the full model's solution and
curvature serve as the start for all of them.
"""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from pisalens.analyses.predictors.encoding import CodedStudents, Encoding, Singles
from pisalens.analyses.predictors.models.base import Labels, Linear, class_weights
from pisalens.analyses.predictors.models.ridge import SquaredLoss
from pisalens.design.pooling import Floats

MOST_STEPS = 300
SETTLED = 1e-3
"""The loss, summed over all students, that a further step would still gain."""


def without_answers(encoding: Encoding, blocks: Sequence[int]) -> Floats:
    """Give constraints, shaped (constraints, columns), that silence some blocks' answers.

    The model still knows who gave no answer.
    """
    columns = np.flatnonzero(np.isin(encoding.block_of_column, blocks) & encoding.is_answer_column)
    return (columns[:, None] == np.arange(encoding.column_starts[-1])).astype(float)


def without_gaps(students: CodedStudents) -> Floats:
    """Give constraints under which no answer counts just as the average answer does."""
    encoding = students.encoding
    constraints = np.zeros((len(encoding.with_no_answer), encoding.column_starts[-1]))
    for row, position in zip(constraints, encoding.with_no_answer, strict=True):
        block = encoding.blocks[position]
        counts = np.bincount(students.codes[:, position], minlength=len(block))[:-1]
        row[encoding.block_of_column == position] = block[-1] - counts @ block[
            :-1
        ] / counts.sum().clip(min=1)
    return constraints


def refits(
    full: Linear, c: float, students: CodedStudents, labels: Labels, omissions: Iterable[Floats]
) -> Iterator[Linear]:
    """Fit the model again under each set of constraints, with the same penalty."""
    centre = students.x.mean(axis=0)
    x = np.column_stack([students.x - centre, np.ones(len(students), np.float32)])
    loss = _Loss(
        x,
        np.where(labels, 1, -1).astype(np.float32),
        class_weights(labels).astype(np.float32),
        np.append(np.full(len(centre), 1 / c), 0),
    )
    start = full.coefficients.copy()
    start[:, -1] += start[:, :-1] @ centre
    inverse = np.asarray(np.linalg.inv(loss.mean_curvature(start)), float)
    for constraints in omissions:
        found = _minimise(loss, start, _Subspace.of(np.pad(constraints, ((0, 0), (0, 1))), inverse))
        found[:, -1] -= found[:, :-1] @ centre
        yield Linear(found)


def ridge_refits(
    full: Linear, c: float, students: CodedStudents, weights: Floats, omissions: Iterable[Floats]
) -> Iterator[Linear]:
    """Do the same for ridge regression, whose curvature is constant, so that one step is exact."""
    loss = SquaredLoss.of(students, weights)
    inverse = np.asarray(np.linalg.inv(loss.curvature(c)), float)
    slopes, intercepts = full.coefficients[:, :-1], full.coefficients[:, -1]
    for constraints in omissions:
        found = _Subspace.of(constraints, inverse).nearest(slopes)
        yield Linear(np.column_stack([found, intercepts + (slopes - found) @ loss.centre]))


@dataclass(frozen=True)
class _Loss:
    """The penalised loss of every outcome. A margin is a score, signed by the student's class."""

    x: Singles
    signs: Singles
    weights: Singles
    penalty: Floats

    def margins(self, coefficients: Floats) -> Singles:
        return np.asarray(self.signs * (self.x @ coefficients.astype(np.float32).T).T)

    def at(self, coefficients: Floats, margins: Singles) -> tuple[Floats, Singles]:
        """Give the loss, and the chance of the wrong class for each student."""
        odds = np.exp(-margins.clip(-60, 60))
        misfit = (self.weights * np.log(1 + odds)).sum(axis=1, dtype=float)
        return misfit + coefficients**2 @ self.penalty / 2, odds / (1 + odds)

    def slope(self, coefficients: Floats, wrong: Singles) -> Floats:
        return coefficients * self.penalty - (self.weights * wrong * self.signs) @ self.x

    def mean_curvature(self, coefficients: Floats) -> Floats:
        _, wrong = self.at(coefficients, self.margins(coefficients))
        scaled = self.x * np.sqrt((self.weights * wrong * (1 - wrong)).mean(axis=0))[:, None]
        # The small ridge covers single precision's error along one-hot columns that sum to one.
        return np.asarray(scaled.T @ scaled + np.diag(self.penalty + 1e-6 * len(self.x)))


@dataclass(frozen=True)
class _Subspace:
    """The coefficients that meet some constraints, measured by the full model's curvature."""

    constraints: Floats
    inverse: Floats
    corrections: Floats

    @classmethod
    def of(cls, constraints: Floats, inverse: Floats) -> "_Subspace":
        moved = constraints @ inverse
        return cls(
            constraints, inverse, np.linalg.solve(moved @ constraints.T, moved).astype(float)
        )

    def nearest(self, coefficients: Floats) -> Floats:
        return coefficients - coefficients @ self.constraints.T @ self.corrections

    def descent(self, slope: Floats) -> Floats:
        return self.nearest(-slope @ self.inverse)


def _minimise(loss: _Loss, start: Floats, subspace: _Subspace) -> Floats:
    """Take conjugate gradient steps, for all outcomes together."""
    found = subspace.nearest(start)
    margins = loss.margins(found)
    value, wrong = loss.at(found, margins)
    direction, last_slope = np.zeros_like(found), np.zeros_like(found)
    last_gain, caution = np.ones(len(found)), np.ones(len(found))
    for _ in range(MOST_STEPS):
        slope = loss.slope(found, wrong)
        descent = subspace.descent(slope)
        gain = -(descent * slope).sum(axis=1)
        if (gain * caution).max() < SETTLED:
            break
        carried = -(descent * (slope - last_slope)).sum(axis=1) / last_gain.clip(min=1e-12)
        direction = descent + carried.clip(min=0)[:, None] * direction
        change = loss.margins(direction)
        curvature = (loss.weights * wrong * (1 - wrong) * change * change).sum(axis=1)
        curvature = (curvature + direction**2 @ loss.penalty).clip(min=1e-12)
        length = (-caution * (direction * slope).sum(axis=1) / curvature)[:, None]
        tried, moved = found + length * direction, margins + length.astype(np.float32) * change
        new_value, new_wrong = loss.at(tried, moved)
        # An outcome whose step overshot stays where it was, and tries a shorter one.
        worse = new_value > value + SETTLED / 10
        tried[worse], moved[worse], new_wrong[worse] = found[worse], margins[worse], wrong[worse]
        found, margins, wrong, value = tried, moved, new_wrong, np.where(worse, value, new_value)
        last_slope, last_gain, caution = slope, gain, np.where(worse, caution / 4, 1)
    return found
