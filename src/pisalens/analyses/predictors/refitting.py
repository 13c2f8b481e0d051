"""The linear model fitted again without some of what it knew.

Permutation shows what one fitted model leans on. Refitting shows what nothing else can replace.
Each omission is a set of linear constraints on the coefficients, so the full model's solution and
curvature serve as the start for all of them.
"""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import islice

import numpy as np

from pisalens.analyses.predictors.encoding import CodedStudents, Encoding
from pisalens.analyses.predictors.models.base import Labels, Linear, class_weights
from pisalens.analyses.predictors.models.descent import Descent
from pisalens.analyses.predictors.models.logistic import mean_curvature
from pisalens.analyses.predictors.models.losses import Loss
from pisalens.analyses.predictors.models.ridge import SquaredLoss
from pisalens.design.pooling import Floats, Positions

OMISSIONS_AT_ONCE, MOST_STEPS = 48, 300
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
    weights, waiting = class_weights(labels), iter(omissions)
    inverse = None
    while some := [*islice(waiting, OMISSIONS_AT_ONCE)]:
        loss = Loss(students, labels, weights, [c] * len(some))
        start = loss.centred(full)
        if inverse is None:
            curvature = mean_curvature(loss, start, weights) + np.diag(loss.penalties[0])
            inverse = np.asarray(np.linalg.inv(curvature), float)
        subspaces = [_Subspace.of(np.pad(own, ((0, 0), (0, 1))), inverse) for own in some]
        yield from loss.fits(_minimise(loss, start, subspaces))


def _minimise(loss: Loss, start: Floats, subspaces: Sequence["_Subspace"]) -> Floats:
    def precondition(slopes: Floats, problems: Positions) -> Floats:
        steps = slopes @ subspaces[0].inverse
        return np.vstack(
            [subspaces[place].nearest(steps[rows]) for place, rows in loss.runs(problems)]
        )

    starts = np.vstack([subspace.nearest(start) for subspace in subspaces])
    descent = Descent(loss.evaluate, precondition, starts, loss.rounding)
    descent.run(loss.problems, MOST_STEPS, SETTLED)
    return descent.coefficients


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
