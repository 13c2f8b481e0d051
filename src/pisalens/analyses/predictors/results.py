"""The tables of each country's models: performance, importance and what-if curves."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
import polars as pl

from pisalens.analyses.predictors.countries import Country, Plan
from pisalens.analyses.study import TableRow, table
from pisalens.design.estimate import Estimate, average, mean_of_runs
from pisalens.design.pooling import Floats
from pisalens.engine.estimates import AVERAGE


def model_tables(
    countries: Sequence[Country], plan: Plan, pool_of: Sequence[str]
) -> dict[str, pl.DataFrame]:
    makers = {
        "importance": _importance,
        "themes": _themes,
        "column_importance": _column_importance,
        "what_if": _what_if,
        "chosen_settings": _chosen_settings,
    }
    tables = {
        name: table(
            [
                {"country": country.code, "model": model, **row}
                for country in countries
                for model in plan.models
                for row in make(country, model, plan)
            ]
        )
        for name, make in makers.items()
    }
    is_difference = pl.col("variables") == "top - all"
    performance = table([*_performance(countries, plan, pool_of)])
    top = tables["importance"].filter(pl.col("rank") <= plan.settings.top, pl.col("estimate") > 0)
    accuracy = performance.filter(pl.col("country") != AVERAGE, variables="all", metric="accuracy")
    return tables | {
        "performance": performance.filter(~is_difference),
        "top_against_all": performance.filter(is_difference),
        "best_models": accuracy.filter(
            pl.col("estimate").rank("ordinal", descending=True).over("country") == 1
        ).drop("variables"),
        "top_variables": top.select("country", "model", "rank", "variable", "label"),
        "common_variables": _common(top, len(countries)),
    }


def _estimate(draws: Floats, country: Country, plan: Plan) -> Estimate:
    """Make an estimate of draws that are shaped (plausible values, weights)."""
    if plan.settings.intervals == "runs":
        return mean_of_runs(draws[:, 0], country.code)
    return Estimate({country.replication: draws})


def _interval(estimate: Estimate) -> TableRow:
    return {name: value for name, value in vars(estimate.summary).items() if name != "p_value"}


def _test(estimate: Estimate, plan: Plan) -> TableRow:
    """The paper's intervals leave out the sampling error, so they give no test."""
    return {} if plan.settings.intervals == "runs" else {"p_value": estimate.summary.p_value}


class _Metric(NamedTuple):
    """What a row of the performance is about."""

    model: str
    variables: str
    metric: str


def _performance(
    countries: Sequence[Country], plan: Plan, pool_of: Sequence[str]
) -> Iterator[TableRow]:
    pooled: dict[_Metric, list[Estimate]] = {}
    for country in countries:
        for key, draws in _metrics(country).items():
            estimate = _estimate(draws, country, plan)
            yield {"country": country.code, **key._asdict(), **_interval(estimate)}
            if country.code in pool_of:
                pooled.setdefault(key, []).append(estimate)
    for key, estimates in pooled.items():
        if len(estimates) > 1:
            yield {"country": AVERAGE, **key._asdict(), **_interval(_average(estimates, plan))}


def _average(estimates: list[Estimate], plan: Plan) -> Estimate:
    """Average the countries, with their sampling error or, as in the paper, with their spread."""
    if plan.settings.intervals == "runs":
        return mean_of_runs(np.array([estimate.pooled[0] for estimate in estimates]), AVERAGE)
    return average(estimates)


def _metrics(country: Country) -> dict[_Metric, Floats]:
    found = {}
    for model, sums in country.sums.items():
        specificity, recall = (sums.right / sums.students).swapaxes(0, 1)
        with np.errstate(invalid="ignore"):
            metrics = {
                "accuracy": (recall + specificity) / 2,
                "precision": recall / (recall + 1 - specificity),
                "recall": recall,
                "f1": 2 * recall / (recall + 2 - specificity),
                "auc": sums.ordered_pairs[:, 0] / sums.ordered_pairs[:, 1],
            }
        with_all, with_top = np.stack([*metrics.values()], axis=1)
        sets = {"all": with_all, "top": with_top, "top - all": with_top - with_all}
        for variables, draws in sets.items():
            for metric, own in zip(metrics, draws, strict=True):
                found[_Metric(model, variables, metric)] = own
    return found


def _importance(country: Country, model: str, plan: Plan) -> Iterator[TableRow]:
    names = country.names
    theme_of = {member: theme for theme, members in country.themes.items() for member in members}
    moved_with = {
        member: " ".join(names[other] for other in group if other != member)
        for group in country.problem.duplicates
        for member in group
    }
    estimates = [_estimate(draws, country, plan) for draws in country.importance(model)]
    for rank, position in enumerate(
        sorted(range(len(names)), key=lambda n: -estimates[n].pooled[0]), 1
    ):
        yield {
            "variable": names[position],
            "label": country.features[position].variable.title,
            **_interval(estimates[position]),
            "rank": rank,
            "theme": theme_of.get(position),
            "moved_with": moved_with.get(position),
            **_test(estimates[position], plan),
        }


def _themes(country: Country, model: str, plan: Plan) -> Iterator[TableRow]:
    joint, single = (
        iter(country.balanced(model, country.sums[model].themes)),
        country.importance(model),
    )
    for theme, members in country.themes.items():
        draws = next(joint) if len(members) > 1 else single[members[0]]
        estimate = _estimate(draws, country, plan)
        yield {
            "theme": theme,
            "variables": len(members),
            **_interval(estimate),
            **_test(estimate, plan),
        }


def _column_importance(country: Country, model: str, plan: Plan) -> Iterator[TableRow]:
    columns = [
        (f, value) for f in country.features for value in ([None] if f.is_number else f.labels)
    ]
    losses = country.balanced(model, country.sums[model].columns)
    for (feature, value), draws in zip(columns, losses, strict=False):
        estimate = _estimate(draws, country, plan)
        about = {"variable": feature.variable.name, "value_label": value}
        yield {**about, **_interval(estimate), **_test(estimate, plan)}


def _what_if(country: Country, model: str, plan: Plan) -> Iterator[TableRow]:
    sums = country.sums[model]
    predicted = iter((100 * sums.predicted_above / sums.students[..., 0].sum()).tolist())
    for feature in country.features:
        counts = np.bincount(feature.codes, minlength=len(feature.labels))
        # A predictor with plausible values holds each student once for each of them.
        counts = np.rint(counts * len(country.problem.codes) / len(feature.codes)).astype(int)
        shares = [next(predicted) for _ in feature.block]
        for value, label, count, share in zip(
            feature.values, feature.labels, counts.tolist(), shares, strict=False
        ):
            yield {
                "variable": feature.variable.name,
                "value": value,
                "value_label": label,
                "students": count,
                "percent_above": share,
            }


def _chosen_settings(country: Country, model: str, plan: Plan) -> Iterator[TableRow]:
    grid = plan.models[model].settings
    for position, times in country.chosen[model].most_common():
        setting = ", ".join(f"{name}={value}" for name, value in grid[position].items())
        yield {"setting": setting, "times": times, "of": len(country.splits)}


def _common(top: pl.DataFrame, countries: int) -> pl.DataFrame:
    """Count the countries where each variable is among the top ones, by model and under any."""
    both = top.vstack(top.with_columns(model=pl.lit("any")))
    counts = both.group_by("model", "variable", "label").agg(countries=pl.col("country").n_unique())
    return counts.with_columns(in_all=pl.col("countries") == countries).sort(
        "model", "countries", "variable", descending=[False, True, False]
    )
