"""The tables of how well the models predict: their metrics and their confusion matrices."""

from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

import numpy as np

from pisalens.analyses.predictors.countries import Country
from pisalens.analyses.predictors.problem import Sums, Totals
from pisalens.analyses.predictors.settings import PredictorSettings
from pisalens.analyses.predictors.uncertainty import SCORE_TUNING_ALLOWANCE, TUNING_ALLOWANCE
from pisalens.analyses.study import TableRow
from pisalens.design.estimate import Estimate, average, mean_of_runs
from pisalens.engine.estimates import AVERAGE

SIDES = ("below", "above")


class _Metric(NamedTuple):
    """What a row of the performance is about."""

    model: str
    variables: str
    metric: str


def interval(estimate: Estimate) -> TableRow:
    return {name: value for name, value in vars(estimate.summary).items() if name != "p_value"}


def performance_rows(
    countries: Sequence[Country], settings: PredictorSettings, pool_of: Sequence[str]
) -> Iterator[TableRow]:
    pooled: dict[_Metric, list[Estimate]] = {}
    for country in countries:
        metrics = (
            _score_metrics(country) if country.problem.is_score else _metrics(country, settings)
        )
        for key, estimate in metrics:
            yield {"country": country.code, **key._asdict(), **interval(estimate)}
            if country.code in pool_of:
                pooled.setdefault(key, []).append(estimate)
    for key, estimates in pooled.items():
        if len(estimates) > 1:
            yield {"country": AVERAGE, **key._asdict(), **interval(_average(estimates, settings))}


def confusion_rows(country: Country, model: str, settings: PredictorSettings) -> Iterator[TableRow]:
    """Give the percentage of students with each true and each predicted side of the threshold."""
    sums = country.sums[model]
    right, allowance = (sums.right / sums.students)[0], _allowance(country, sums)
    for actual, size, hits in zip(SIDES, _class_shares(country, settings), right, strict=True):
        for predicted in SIDES:
            draws = 100 * size * (hits if predicted == actual else 1 - hits)
            estimate = country.uncertainty.estimate(draws.astype(float), allowance)
            yield {"actual": actual, "predicted": predicted, **interval(estimate)}


def _average(estimates: list[Estimate], settings: PredictorSettings) -> Estimate:
    """Average the countries, with their sampling error or, as in the paper, with their spread."""
    if settings.intervals == "runs":
        return mean_of_runs(np.array([estimate.pooled[0] for estimate in estimates]), AVERAGE)
    return average(estimates)


def _class_shares(country: Country, settings: PredictorSettings) -> tuple[Totals, Totals]:
    pv_of = {s: pv for own in country.splits for s, pv in zip(own.slots, own.pvs, strict=True)}
    above = country.share_above[[pv_of[slot] for slot in sorted(pv_of)]]
    if not settings.population:
        above = np.full_like(above, 0.5)
    return 1 - above, above


def _allowance(country: Country, sums: Sums) -> float:
    accuracy = (sums.right / sums.students)[0].mean(axis=0)
    return TUNING_ALLOWANCE * country.uncertainty.allowance_for_gain(accuracy - 0.5)


def _metrics(country: Country, settings: PredictorSettings) -> Iterator[tuple[_Metric, Estimate]]:
    below, above = _class_shares(country, settings)
    for model, sums in country.sums.items():
        specificity, recall = (sums.right / sums.students).swapaxes(0, 1)
        found, false_alarms = above * recall, below * (1 - specificity)
        with np.errstate(invalid="ignore"):
            metrics = {
                "accuracy": (recall + specificity) / 2,
                "precision": found / (found + false_alarms),
                "recall": recall,
                "f1": 2 * found / (found + false_alarms + above),
                "auc": sums.ordered_pairs[:, 0] / sums.ordered_pairs[:, 1],
            }
        yield from _estimates(country, model, metrics, _allowance(country, sums))


def r2(country: Country, model: str) -> Totals:
    """Give the draws with all variables and with the top ones."""
    return 1 + country.balanced(model, country.sums[model].right)


def _score_metrics(country: Country) -> Iterator[tuple[_Metric, Estimate]]:
    for model in country.sums:
        explained = r2(country, model)
        metrics = {"r2": explained, "rmse": np.sqrt((1 - explained) * country.scale)}
        allowance = country.uncertainty.allowance_for_gain(explained[0].astype(float))
        yield from _estimates(country, model, metrics, SCORE_TUNING_ALLOWANCE * allowance)


def _estimates(
    country: Country, model: str, metrics: Mapping[str, Totals], allowance: float
) -> Iterator[tuple[_Metric, Estimate]]:
    for position, variables in enumerate(("all", "top")):
        for metric, draws in metrics.items():
            estimate = country.uncertainty.estimate(draws[position], allowance)
            yield _Metric(model, variables, metric), estimate
    for metric, (with_all, with_top) in metrics.items():
        loss = country.uncertainty.of_gain(with_all - with_top)
        yield _Metric(model, "top - all", metric), loss * -1
