"""The SVM with a linear kernel, for all settings and outcomes at once."""

from collections.abc import Sequence

import numpy as np

from pisalens.analyses.predictors.encoding import CodedStudents
from pisalens.analyses.predictors.models.base import Labels, Linear
from pisalens.analyses.predictors.models.descent import Descent
from pisalens.analyses.predictors.models.losses import HingeLoss, preconditioner
from pisalens.design.pooling import Floats

USUAL_CURVATURE = 0.32
"""The share of students within half a unit of the margin, roughly. It is only a first guess."""
STEPS_PER_ROUND, MOST_ROUNDS = 7, 200
SETTLED = 0.015
"""By how much the scores may have moved in the last round, as a root mean square."""


def fit_linear(
    students: CodedStudents, labels: Labels, weights: Floats, path: Sequence[float]
) -> list[Linear]:
    """Give a fit for each C."""
    loss, by_student = HingeLoss(students, labels, weights, path), weights.mean(axis=0)
    products, total = loss.curvature(by_student), by_student.sum()
    start, problems = np.zeros((len(loss.problems), len(products))), loss.problems
    precondition = preconditioner(loss, USUAL_CURVATURE * products)
    descent = Descent(loss.evaluate, precondition, start, loss.rounding)
    for _ in range(MOST_ROUNDS):
        before = descent.coefficients.copy()
        descent.run(problems, STEPS_PER_ROUND, 1e-3 * SETTLED**2 * total)
        moves = descent.coefficients - before
        if ((moves @ products) * moves).sum(axis=1).max() < SETTLED**2 * total:
            break
        loss.recentre(descent.coefficients, problems)
    return loss.fits(descent.coefficients)
