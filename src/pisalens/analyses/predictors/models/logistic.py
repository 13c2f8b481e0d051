"""L2 logistic regression, for all settings and outcomes at once."""

from collections.abc import Sequence

import numpy as np

from pisalens.analyses.predictors.encoding import CodedStudents
from pisalens.analyses.predictors.models import Setting
from pisalens.analyses.predictors.models.base import Fitted, Labels, class_weights
from pisalens.analyses.predictors.models.descent import Descent
from pisalens.analyses.predictors.models.losses import Loss, preconditioner
from pisalens.design.pooling import Floats

FEWEST_STEPS, COLUMNS_PER_STEP = 20, 10
"""How long one curvature is used. With more columns, it costs more steps' time."""
MOST_CURVATURES = 15
SETTLED = 1e-6
"""The loss, summed over all students, that a further step would still gain."""


class LogisticRegression:
    def fit(
        self,
        settings: Sequence[Setting],
        students: CodedStudents,
        labels: Labels,
        included: Labels,
        rng: np.random.Generator,
    ) -> list[Fitted]:
        weights = class_weights(labels, included)
        loss = Loss(students, labels, weights, [setting["C"] for setting in settings])
        found, unsettled = np.zeros((len(loss.problems), loss.penalties.shape[1])), loss.problems
        # One curvature, which is costly, serves all. It is taken again for any that are slow.
        steps = max(FEWEST_STEPS, found.shape[1] // COLUMNS_PER_STEP)
        for _ in range(MOST_CURVATURES):
            curvature = mean_curvature(loss, found[unsettled], weights[unsettled % len(labels)])
            descent = Descent(loss.evaluate, preconditioner(loss, curvature), found, loss.rounding)
            unsettled = descent.run(unsettled, steps, SETTLED)
            found = descent.coefficients
            if not len(unsettled):
                break
        return [*loss.fits(found)]


def mean_curvature(loss: Loss, coefficients: Floats, weights: Floats) -> Floats:
    """Average the curvatures of some problems, without the penalty."""
    if not coefficients.any():  # It is 1/4 there, and a little less where the fits will end.
        return loss.curvature(weights.mean(axis=0) / 4.5)
    spreads = 1 - np.tanh(coefficients.astype(np.float32) @ loss.x.T / 2) ** 2
    return loss.curvature((weights * spreads).mean(axis=0) / 4)
