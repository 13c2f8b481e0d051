"""Compares every pair of countries by their models, on the variables that both asked."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
from threadpoolctl import threadpool_limits

from pisalens.analyses.predictors.likeness.answers import Asked, CountryAnswers, gather_answers
from pisalens.analyses.predictors.likeness.contrasts import Contrasts, Difference, Effects
from pisalens.analyses.predictors.likeness.distance import Distance, Side, distance_between
from pisalens.analyses.predictors.likeness.errors import ModelErrors
from pisalens.analyses.predictors.likeness.fitting import Pool, fit, pool_countries
from pisalens.analyses.predictors.likeness.transfer import Predicted
from pisalens.analyses.trees.support import PAIRS
from pisalens.design.estimate import Estimate, Summary
from pisalens.design.pooling import Floats
from pisalens.engine.sample import Sample
from pisalens.engine.tasks import task_seed
from pisalens.language.variable import Variable
from pisalens.progress import progress

Samples = Callable[[], Iterable[Sample]]
"""It gives each country's students anew, so that only one's replicates are in memory at a time."""


class Transfer(NamedTuple):
    """The R² of a model in a country."""

    r2: Summary
    own_r2: float
    """That of the country's own model on the same variables."""


class Pair(NamedTuple):
    first: str
    second: str
    variables: int
    distance: Distance
    differences: list[Difference]


@dataclass(frozen=True)
class Comparison:
    countries: list[str]
    pairs: list[Pair]
    transfers: dict[tuple[str, str], Transfer]
    """By the country that is predicted, and then the one whose model it is."""
    variables: list[Variable]
    contrasts: Contrasts
    notes: list[str]


class _Half(NamedTuple):
    """One country's half of a pair."""

    side: Side
    effects: Effects
    transfer: Transfer


def compare_models(
    samples: Samples,
    score: Variable,
    variables: Sequence[Variable],
    *,
    seed: int,
    weighted: bool = True,
) -> Comparison:
    """Compare the countries. All that it needs is their students, so it serves any outcome."""
    questionnaire, answered, notes = gather_answers(samples(), score, variables)
    countries = {
        own.code: own if weighted else replace(own, weight=np.ones_like(own.weight))
        for own in answered
    }
    pairs, transfers = [], {}
    waiting: dict[tuple[str, str], _Half] = {}
    with threadpool_limits(1), progress("Comparing the countries", len(countries)) as advance:
        pool = pool_countries(questionnaire, [*countries.values()])
        contrasts = Contrasts.of(pool)
        models = {code: _models(own, countries, pool) for code, own in countries.items()}
        for sample in samples():
            if (code := sample.country) not in countries:
                continue
            weights = sample.weights if weighted else sample.weights / sample.weights[0]
            refitted = _Refitted(countries[code], sample, weights, pool, contrasts)
            for other, half in refitted.halves(countries, models, seed).items():
                transfers[code, other] = half.transfer
                if earlier := waiting.pop((other, code), None):
                    shared = len(countries[code].asked & countries[other].asked)
                    distance = distance_between(earlier.side, half.side, pool.metric)
                    differences = contrasts.largest_differences(earlier.effects, half.effects)
                    pairs.append(Pair(other, code, shared, distance, differences))
                elif other != code:
                    waiting[code, other] = half
            advance(1)
    compared = [question.variable for question in questionnaire.questions]
    return Comparison([*countries], pairs, transfers, compared, contrasts, notes)


def _models(
    own: CountryAnswers, countries: Mapping[str, CountryAnswers], pool: Pool
) -> dict[Asked, Floats]:
    """Fit a country's model for each set of questions that it shares with some country."""
    subsets = dict.fromkeys(own.asked & other.asked for other in countries.values())
    fits = fit(own, pool, own.weight[None], subsets)
    return {asked: draws[:, 0].mean(axis=0, dtype=float) for asked, draws in fits.items()}


@dataclass(frozen=True)
class _Refitted:
    """One country under all its weights, while the others stay as their full samples have them."""

    own: CountryAnswers
    sample: Sample
    weights: Floats
    pool: Pool
    contrasts: Contrasts

    def halves(
        self,
        countries: Mapping[str, CountryAnswers],
        models: Mapping[str, Mapping[Asked, Floats]],
        seed: int,
    ) -> dict[str, _Half]:
        """Give its half of the pair with each country, itself included."""
        own, pool, replication = self.own, self.pool, self.sample.replication
        shared = {code: own.asked & other.asked for code, other in countries.items()}
        theirs = {code: models[code][asked] for code, asked in shared.items()}
        mine = models[own.code]
        students = Predicted(own, pool)
        scored = students.r2([*theirs.values(), *mine.values()], self.weights)
        their_r2 = dict(zip(theirs, scored, strict=False))
        rng = np.random.default_rng(task_seed(seed, "likeness", own.code))
        signs = rng.choice([-1.0, 1.0], (PAIRS, scored[0].size))

        halves = {}
        fits = fit(own, pool, self.weights, mine.keys())
        for (asked, draws), in_sample in zip(fits.items(), scored[len(theirs) :], strict=True):
            errors = ModelErrors.of(draws, replication, signs)
            in_metric = errors.rows @ pool.metric
            noise = float(np.vdot(in_metric, errors.rows))
            effects = self.contrasts.effects(mine[asked], errors.rows)
            own_r2 = in_sample - students.flattery(errors.sampling)
            for code in (code for code in countries if shared[code] == asked):
                along = float(np.square(in_metric @ (mine[asked] - theirs[code])).sum())
                r2 = Estimate({replication: own_r2 if code == own.code else their_r2[code]})
                halves[code] = _Half(
                    Side(mine[asked], noise, along, errors.resampled),
                    effects,
                    Transfer(r2.summary, float(own_r2[:, 0].mean())),
                )
        return halves
