"""Tuning and fitting a model, and turning a classifier's scores into chances."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from pisalens.analyses.predictors.encoding import CodedStudents
from pisalens.analyses.predictors.models import Setting
from pisalens.analyses.predictors.models.base import (
    Fitted,
    Labels,
    Learner,
    Scores,
    merit_weights,
    merits,
)
from pisalens.analyses.predictors.problem import Outcomes
from pisalens.analyses.predictors.settings import PredictorSettings
from pisalens.analyses.predictors.splits import undersample
from pisalens.design.pooling import Floats

MOST_STEPS = 100


@dataclass(frozen=True)
class Trainer:
    """Its methods take the students' survey weights, which only a regression is trained with."""

    model: Learner
    settings: PredictorSettings
    rng: np.random.Generator

    @property
    def undersamples(self) -> bool:
        """Whether a classifier's fit leaves students out. The paper's splits have done so."""
        return self.settings.balance != "weights" and self.settings.splits != "students"

    def tune(
        self,
        grid: Sequence[Setting],
        train: CodedStudents,
        labels: Outcomes,
        fold: NDArray[np.int64],
        weights: Scores,
    ) -> tuple[int, Fitted]:
        """Search the grid by cross-validation. The first of equally good settings wins."""
        numbers = np.arange(fold.max() + 1)[:, None]
        repeated = np.repeat(labels[None], len(numbers), axis=0)
        fits = self.model.fit(
            grid, train, repeated, self._included(repeated, fold != numbers, weights), self.rng
        )
        weights = training_weights(labels, weights)
        results = [weights @ merits(fit.held_out_scores(train, fold), labels) for fit in fits]
        best = int(np.argmax(np.round(results, 6)))
        return best, fits[best]

    def fit(
        self, setting: Setting, train: CodedStudents, labels: Outcomes, weights: Scores
    ) -> Fitted:
        included = self._included(labels, np.ones(labels.shape, bool), weights)
        return self.model.fit([setting], train, labels, included, self.rng)[0]

    def _included(self, labels: Outcomes, included: Labels, weights: Scores) -> Outcomes:
        if labels.dtype != bool:
            return included * training_weights(labels, weights)
        if not self.undersamples:
            return included
        kept = np.zeros_like(included)
        for row, above, rows in zip(kept, labels, map(np.flatnonzero, included), strict=True):
            row[rows[undersample(above[rows], self.rng)]] = True
        return kept


def training_weights(labels: Outcomes, weights: Scores) -> Floats:
    """Give a classifier equal classes, and a regression the survey weights."""
    return merit_weights(labels, 1 if labels.dtype == bool else weights)


@dataclass(frozen=True)
class Calibration:
    """A logistic curve from a model's score to the chance of reaching the threshold.

    A model is trained with both classes counting equally, so its scores alone say nothing of how
    rare a class is.
    """

    slopes: Floats
    intercepts: Floats
    """Each has one value per outcome."""

    @classmethod
    def of(cls, scores: Scores, labels: Labels, weights: Scores) -> "Calibration":
        """Fit the curves to students whom the model has not seen, under their survey weights."""
        curves = [_fit_curve(*pair, weights) for pair in zip(scores, labels, strict=True)]
        return cls(*np.transpose(curves))

    def mean_chance(self, scores: Scores) -> Scores:
        """Give the chances of scores shaped (outcomes, ...), averaged over the outcomes."""
        # This is `logistic`, without a new array at each step.
        total, half = np.zeros_like(scores[0], np.float32), np.empty_like(scores[0], np.float32)
        for own, slope, intercept in zip(scores, self.slopes, self.intercepts, strict=True):
            half[:] = own
            half *= float(slope / 2)
            half += float(intercept / 2)
            total += np.tanh(half, out=half)
        return 0.5 + total / (2 * len(scores))


def logistic(logits: Scores) -> Scores:
    return np.asarray(0.5 + 0.5 * np.tanh(logits / 2))


def _fit_curve(scores: Scores, labels: Labels, weights: Scores) -> tuple[float, float]:
    """Find the slope and the intercept by Newton steps."""
    # Targets just short of 0 and 1 keep the curve finite where the scores part the classes.
    targets = np.where(labels, 1 - 1 / (labels.sum() + 2), 1 / ((~labels).sum() + 2))
    share = np.average(targets, weights=weights)
    flat = np.array([0, np.log(share / (1 - share))])
    centre, spread = scores.mean(), scores.std()
    if spread < 1e-9:
        return 0.0, flat[1]
    x, curve = np.column_stack([(scores - centre) / spread, np.ones(len(scores))]), flat
    for _ in range(MOST_STEPS):
        chances = logistic(x @ curve)
        curvature = x.T * (weights * chances * (1 - chances)) @ x + 1e-9 * np.eye(2)
        step = np.linalg.solve(curvature, weights * (targets - chances) @ x)
        curve = curve + step / max(np.abs(step).max(), 1)
        if np.abs(step).max() < 1e-6:
            break
    # Scores that run against the outcome are noise, and not a model to be read backwards.
    slope, intercept = curve if curve[0] > 0 else flat
    return slope / spread, intercept - slope * centre / spread
