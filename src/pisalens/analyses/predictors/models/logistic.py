"""L2 logistic regression, for all settings and outcomes at once."""

from collections.abc import Iterator, Sequence
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from pisalens.analyses.predictors.encoding import CodedStudents
from pisalens.analyses.predictors.models import Setting
from pisalens.analyses.predictors.models.base import FITS, Fitted, Labels, class_weights
from pisalens.analyses.predictors.models.descent import Descent, Precondition
from pisalens.analyses.predictors.models.losses import Loss, preconditioner
from pisalens.design.pooling import Floats, Positions

FEWEST_STEPS, COLUMNS_PER_STEP = 20, 10
"""How long one curvature is used. With more columns, it costs more steps' time."""
SHARED_CURVATURES, MOST_CURVATURES = 3, 15
"""How often the problems share a new curvature, and how often they get one at all."""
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
        steps = max(FEWEST_STEPS, found.shape[1] // COLUMNS_PER_STEP)
        for taken in range(MOST_CURVATURES):
            guess = _shared_guess if taken < SHARED_CURVATURES else _own_guesses
            left = []
            for problems, precondition in guess(loss, found, weights, unsettled):
                descent = Descent(loss.evaluate, precondition, found, loss.rounding)
                left.append(descent.run(problems, steps, SETTLED))
                found = descent.coefficients
            if not len(unsettled := np.concatenate(left)):
                break
        return [*loss.fits(found)]


class Guess(NamedTuple):
    """Some problems, and a guess at their curvature."""

    problems: Positions
    precondition: Precondition


def _shared_guess(
    loss: Loss, found: Floats, weights: Floats, problems: Positions
) -> Iterator[Guess]:
    """One curvature, which is costly, serves all the problems."""
    curvature = mean_curvature(loss, found[problems], weights[problems % loss.outcomes])
    yield Guess(problems, preconditioner(loss, curvature))


def _own_guesses(
    loss: Loss, found: Floats, weights: Floats, problems: Positions
) -> Iterator[Guess]:
    """Give each problem its own curvature. With a rare class, theirs differ too much to share."""

    @lru_cache(maxsize=FITS)
    def inverse(problem: int) -> Floats:
        place, outcome = divmod(problem, loss.outcomes)
        curvature = mean_curvature(loss, found[[problem]], weights[[outcome]])
        return np.asarray(np.linalg.inv(curvature + np.diag(loss.penalties[place])), float)

    def precondition(slopes: Floats, some: Positions) -> Floats:
        return np.array([slope @ inverse(each) for slope, each in zip(slopes, some, strict=True)])

    # Only the problems of one pass hold their matrices at a time.
    for group in np.unique(problems // FITS):
        yield Guess(problems[problems // FITS == group], precondition)


def mean_curvature(loss: Loss, coefficients: Floats, weights: Floats) -> Floats:
    """Average the curvatures of some problems, without the penalty."""
    if not coefficients.any():  # It is 1/4 there, and a little less where the fits will end.
        return loss.curvature(weights.mean(axis=0) / 4.5)
    spreads = 1 - np.tanh(coefficients.astype(np.float32) @ loss.x.T / 2) ** 2
    return loss.curvature((weights * spreads).mean(axis=0) / 4)
