"""Each country's additive model of its standardised score, steadied by all countries' students."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray

from pisalens.analyses.predictors.encoding import Singles
from pisalens.analyses.predictors.likeness.answers import Asked, CountryAnswers, Questionnaire
from pisalens.analyses.predictors.likeness.moments import Moments, moments, shares_of
from pisalens.design.pooling import Floats

BORROWED = 0.1
"""The weight of the pooled students in a country's fit, as a share of that of its own. It is the
same for all, because a fixed number of students would pull small samples together."""
RIDGE = 1e-7
"""It makes a fit unique where columns repeat one another, and is too small to do more."""
BATCH_BYTES = 2**27
"""The most memory for the covariances under the weights that are fitted at one time."""


@dataclass(frozen=True)
class Pool:
    """The students of all countries, each country counting equally and centred on its own means."""

    questionnaire: Questionnaire
    among_answers: Floats
    with_score: Floats
    answer_means: Floats
    """Each column's mean among those who answered."""
    metric: Floats
    """The covariance of the answers alone: a gap counts as an average answer."""
    _models: dict[Asked, Floats] = field(default_factory=dict)

    def model(self, asked: Asked) -> Floats:
        """Give the coefficients of the pooled fit on some questions, and zero for the others."""
        if asked not in self._models:
            kept = self.questionnaire.columns_of(asked)
            self._models[asked] = model = np.zeros(len(kept))
            model[kept] = np.linalg.solve(self.among_answers[kept][:, kept], self.with_score[kept])
        return self._models[asked]


def pool_countries(questionnaire: Questionnaire, countries: Sequence[CountryAnswers]) -> Pool:
    width = questionnaire.starts[-1]
    among, metric, together = np.zeros((3, width, width))
    with_score, means = np.zeros((2, width))
    for country in countries:
        asked = questionnaire.columns_of(country.asked)
        together += np.outer(asked, asked)
        for codes, scores in zip(country.codes, country.scores, strict=True):
            own = moments(questionnaire.rows(codes), scores, shares_of(country.weight[None]))
            own_means, own_metric = _of_answers_alone(own, questionnaire)
            share = 1 / len(country.codes)
            among += share * own.among_answers[0]
            with_score += share * own.with_score[0].mean(axis=-1)
            means += share * own_means
            metric += share * own_metric
    together = together.clip(min=1)
    askers = together.diagonal()
    # Covariances from different sets of countries can contradict one another a little.
    values, vectors = np.linalg.eigh(metric / together)
    return Pool(
        questionnaire,
        among / np.sqrt(np.outer(askers, askers)) + RIDGE / BORROWED * np.eye(width),
        with_score / askers,
        means / askers,
        (vectors * values.clip(min=0)) @ vectors.T,
    )


def _of_answers_alone(own: Moments, questionnaire: Questionnaire) -> tuple[Floats, Floats]:
    """Give the means among those who answered, and the covariances with gaps so filled."""
    gap, is_answer = questionnaire.gap_of_column, questionnaire.is_answer
    means, filled = questionnaire.answer_means(own.means[0]), own.among_answers[0]
    for _ in ("rows", "columns"):
        filled = (is_answer * filled + means * filled[:, gap]).T
    return means, filled


def fit(
    country: CountryAnswers, pool: Pool, weights: Floats, subsets: Collection[Asked]
) -> dict[Asked, Singles]:
    """Fit on each subset of the country's questions, under every weight and plausible value.

    The coefficients are shaped (PVs, weights, columns), with zero for the other questions.
    """
    questionnaire = pool.questionnaire
    own = questionnaire.columns_of(country.asked)
    dropped = [~questionnaire.columns_of(asked)[own] for asked in subsets]
    versions, pvs, _ = country.scores.shape
    fits = {a: np.zeros((versions, pvs, len(weights), len(own)), np.float32) for a in subsets}
    size = max(BATCH_BYTES // pool.among_answers.nbytes, 1)
    for version, scores in enumerate(country.scores):
        rows = questionnaire.rows(country.codes[version])
        for batch in (slice(start, start + size) for start in range(0, len(weights), size)):
            _, among, with_score = moments(rows, scores, shares_of(weights[batch]))
            among += BORROWED * pool.among_answers
            with_score += BORROWED * pool.with_score[:, None]
            if not own.all():
                among, with_score = among[:, own][:, :, own], with_score[:, own]
            for asked, shrunk in zip(subsets, _solve(among, with_score, dropped), strict=True):
                # Borrowing would understate every distance, so its usual pull is taken out again.
                stretched = (1 + BORROWED) * shrunk - BORROWED * pool.model(asked)[own, None]
                fits[asked][version, :, batch][..., own] = stretched.transpose(2, 0, 1)
    return {asked: each.reshape(-1, len(weights), len(own)) for asked, each in fits.items()}


def _solve(
    among: Floats, with_score: Floats, dropped: Sequence[NDArray[np.bool_]]
) -> Iterator[Floats]:
    """Solve a stack of normal equations without each set of columns in turn.

    One factorisation serves them all: a fit without some columns is the whole fit, corrected by
    those columns of the inverse.
    """
    ever = np.any(dropped, axis=0)
    units = np.broadcast_to(np.eye(len(ever))[:, ever], (len(among), len(ever), ever.sum()))
    solved = np.linalg.solve(among, np.concatenate([with_score, units], axis=-1))
    whole, inverse = np.split(solved, [with_score.shape[-1]], axis=-1)
    for columns in dropped:
        part = inverse[..., columns[ever]]
        reduced = whole - part @ np.linalg.solve(part[:, columns], whole[:, columns])
        reduced[:, columns] = 0
        yield reduced
