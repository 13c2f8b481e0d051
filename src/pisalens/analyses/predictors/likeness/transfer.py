"""How well one country's model predicts the scores in another."""

from collections.abc import Sequence

import numpy as np

from pisalens.analyses.predictors.likeness.answers import CountryAnswers
from pisalens.analyses.predictors.likeness.fitting import BORROWED, Pool
from pisalens.analyses.predictors.likeness.moments import moments, shares_of
from pisalens.design.pooling import Floats
from pisalens.design.weighted import centred


class Predicted:
    """A country's students, as those whose scores the models predict.

    Only their answers count. Why students give none differs from one country to the next, so a
    gap stands for this country's average answer.
    """

    def __init__(self, country: CountryAnswers, pool: Pool) -> None:
        self.country, self.questionnaire = country, pool.questionnaire
        rows = self.questionnaire.rows(country.codes[0])
        own = moments(rows, country.scores[0, :1], shares_of(country.weight[None]))
        self.answer_means = self.questionnaire.answer_means(own.means[0])
        self.curvature = (own.among_answers[0] + BORROWED * pool.among_answers) / (1 + BORROWED)

    def r2(self, models: Sequence[Floats], weights: Floats) -> Floats:
        """Give each model's R², shaped (models, PVs, weights).

        Predictions are centred on the country's mean, so its level of achievement plays no part.
        """
        shares, coefficients, draws = shares_of(weights), self._filling_gaps(np.array(models)), []
        for codes, scores in zip(self.country.codes, self.country.scores, strict=True):
            predicted = (self.questionnaire.rows(codes).matrix() @ coefficients.T).T
            means = predicted @ shares
            variance = np.square(predicted) @ shares - np.square(means)
            for score in centred(scores):
                mean = score @ shares
                spread = np.sqrt((np.square(score) @ shares - mean**2).clip(min=1e-24))
                covariance = (predicted * score) @ shares - means * mean
                draws.append(2 * covariance / spread - variance)
        return np.stack(draws, axis=1)

    def flattery(self, sampling_errors: Floats) -> float:
        """Estimate how much better its own model does on these students than on others like them.

        This is Efron's covariance penalty, with the covariance taken from the replicates.
        """
        in_predictions = self._filling_gaps(sampling_errors)
        return float(2 * np.vdot(in_predictions @ self.curvature, sampling_errors))

    def _filling_gaps(self, models: Floats) -> Floats:
        starts, filled = self.questionnaire.starts, models.copy()
        filled[:, starts[1:] - 1] = np.add.reduceat(models * self.answer_means, starts[:-1], axis=1)
        return filled
