"""The tables of each country's models, and among them those of importance."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import partial
from itertools import permutations

import polars as pl

from pisalens.analyses.predictors.answers import NO_ANSWER, NO_ANSWER_LABEL
from pisalens.analyses.predictors.countries import Country, Plan
from pisalens.analyses.predictors.performance import confusion_rows, interval, performance_rows, r2
from pisalens.analyses.predictors.score.tables import Attributions, without_negatives
from pisalens.analyses.predictors.what_if import balanced_curves, population_curves
from pisalens.analyses.study import RowsByTable, TableRow, table
from pisalens.design.estimate import Estimate
from pisalens.design.pooling import Floats
from pisalens.engine.estimates import AVERAGE


def country_rows(country: Country, plan: Plan) -> RowsByTable:
    """Give the rows that need no other country."""
    settings = plan.settings
    by_model: dict[str, Callable[[Country, str], Iterable[TableRow]]] = {
        "importance": _importance,
        "themes": _themes,
        "column_importance": _column_importance,
        "chosen_settings": partial(_chosen_settings, plan=plan),
    }
    by_country: dict[str, Callable[[Country], Iterable[TableRow]]] = {
        "refit_importance": _refit_importance,
        "theme_differences": _theme_differences,
        "missingness": lambda country: country.missingness,
    }
    if plan.threshold is None:
        by_model["attributions"] = _attributions
        by_model["dependence"] = lambda country, model: Attributions(country, model).dependence()
        by_model["interactions"] = lambda country, model: Attributions(
            country, model
        ).interactions()
        by_country["model_differences"] = _boosting_gain
    else:
        by_model["what_if"] = population_curves if settings.population else balanced_curves
        by_model["confusion"] = partial(confusion_rows, settings=settings)
    rows: RowsByTable = {
        name: [
            {"country": country.code, "model": model, **row}
            for model in plan.models
            for row in make(country, model)
        ]
        for name, make in by_model.items()
    }
    for name, make_all in by_country.items():
        rows[name] = [{"country": country.code, **row} for row in make_all(country)]
    return rows


def model_tables(
    countries: Sequence[Country], rows: Sequence[RowsByTable], plan: Plan, pool_of: Sequence[str]
) -> dict[str, pl.DataFrame]:
    """Join the countries' own rows, and add the tables that compare them."""
    settings = plan.settings
    tables = {name: table([row for own in rows for row in own[name]]) for name in rows[0]}
    is_difference = pl.col("variables") == "top - all"
    performance = table([*performance_rows(countries, settings, pool_of)])
    top = tables["importance"].filter(pl.col("rank") <= settings.top, pl.col("estimate") > 0)
    metric = "r2" if plan.threshold is None else "accuracy"
    main = performance.filter(pl.col("country") != AVERAGE, variables="all", metric=metric)
    return tables | {
        "performance": performance.filter(~is_difference),
        "top_against_all": performance.filter(is_difference),
        "best_models": main.filter(
            pl.col("estimate").rank("ordinal", descending=True).over("country") == 1
        ).drop("variables"),
        "top_variables": top.select("country", "model", "rank", "variable", "label"),
        "common_variables": _common(top, countries),
    }


def _test(estimate: Estimate, country: Country) -> TableRow:
    """The paper's intervals leave out the sampling error, so they give no test."""
    return {} if country.uncertainty.from_runs else {"p_value": estimate.summary.p_value}


def _ranks(estimates: Sequence[Estimate]) -> list[int]:
    order = sorted(range(len(estimates)), key=lambda place: -estimates[place].pooled[0])
    return [order.index(place) + 1 for place in range(len(order))]


def _variable_rows(
    country: Country, estimates: Sequence[Estimate], no_answer: Iterable[Estimate]
) -> Iterator[TableRow]:
    """Rank the variables, with near-duplicates as one. Non-response follows, without a rank."""
    theme_of = {member: theme for theme, members in country.themes.items() for member in members}
    ranked = zip(_ranks(estimates), country.problem.units, estimates, strict=True)
    for rank, unit, estimate in sorted(ranked, key=lambda entry: entry[0]):
        first, *others = [country.features[member].variable for member in unit]
        yield {
            "variable": first.name,
            "label": country.label_of(unit),
            **interval(estimate),
            "rank": rank,
            "theme": theme_of.get(unit[0]),
            "moved_with": " ".join(other.name for other in others) or None,
            **_test(estimate, country),
        }
    for estimate in no_answer:
        about = {"variable": NO_ANSWER, "label": NO_ANSWER_LABEL}
        yield {**about, **interval(estimate), **_test(estimate, country)}


def _theme_rows(country: Country, estimates: Sequence[Estimate]) -> Iterator[TableRow]:
    themes = zip(country.themes.items(), estimates, _ranks(estimates), strict=True)
    for (theme, members), estimate, rank in themes:
        yield {
            "theme": theme,
            "variables": len(members),
            **interval(estimate),
            "rank": rank,
            **_test(estimate, country),
        }


def _importance(country: Country, model: str) -> Iterator[TableRow]:
    draws, estimate = country.importance(model), country.uncertainty.of_permutation
    no_answer = map(estimate, country.balanced(model, country.sums[model].no_answer))
    return _variable_rows(
        country, [estimate(draws[unit[0]]) for unit in country.problem.units], no_answer
    )


def _attributions(country: Country, model: str) -> Iterator[TableRow]:
    """A useless variable has SHAP values too, so only its importance can tell that it predicts."""
    sizes, units = Attributions(country, model).sizes(), len(country.problem.units)
    predicts = {
        row["variable"]: isinstance(low := row["ci_low"], float) and low > 0
        for row in _importance(country, model)
    }
    for row in _variable_rows(country, sizes[:units], sizes[units:]):
        untested = {name: value for name, value in row.items() if name != "p_value"}
        yield {**without_negatives(untested), "predicts": predicts[row["variable"]]}


def _boosting_gain(country: Country) -> Iterator[TableRow]:
    if {"gb", "lr"} <= country.sums.keys():
        gain = country.uncertainty.of_gain((r2(country, "gb") - r2(country, "lr"))[0].astype(float))
        yield {
            "model": "gb",
            "minus": "lr",
            "metric": "r2",
            **interval(gain),
            **_test(gain, country),
        }


def _permuted_themes(country: Country, model: str) -> list[Floats]:
    joint = iter(country.balanced(model, country.sums[model].themes))
    single = country.importance(model)
    return [next(joint) if len(own) > 1 else single[own[0]] for own in country.problem.moved_themes]


def _themes(country: Country, model: str) -> Iterator[TableRow]:
    draws = _permuted_themes(country, model)
    return _theme_rows(country, [*map(country.uncertainty.of_permutation, draws)])


def _refit_losses(country: Country) -> Mapping[tuple[int, ...], Floats]:
    """Give the draws for each of the problem's `omissions`, unless nothing was refitted."""
    for model, sums in country.sums.items():
        if len(sums.refits):
            losses = country.balanced(model, sums.refits)
            return dict(zip(country.problem.omissions, losses, strict=True))
    return {}


def _refit_importance(country: Country) -> Iterator[TableRow]:
    if not (losses := _refit_losses(country)):
        return
    problem = country.problem
    estimates = {blocks: country.uncertainty.of_gain(draws) for blocks, draws in losses.items()}
    blank = dict.fromkeys(("kind", "theme", "variable", "label"))
    for row in _theme_rows(country, [estimates[tuple(theme)] for theme in problem.moved_themes]):
        numbers = {name: value for name, value in row.items() if name != "variables"}
        yield {**blank, **numbers, "kind": "theme", "label": row["theme"]}
    of_units = [estimates[tuple(unit)] for unit in problem.units]
    for row in _variable_rows(country, of_units, [estimates[()]] if () in estimates else []):
        yield {**blank, **row, "kind": "variable" if "rank" in row else NO_ANSWER}


def _theme_differences(country: Country) -> Iterator[TableRow]:
    """Subtract each theme's importance from each other's, on the same students and weights."""
    uncertainty = country.uncertainty
    measures = [
        ("permutation", model, _permuted_themes(country, model), uncertainty.of_permutation)
        for model in country.sums
    ]
    if losses := _refit_losses(country):
        refitted = [losses[tuple(theme)] for theme in country.problem.moved_themes]
        measures.append(("refit", "lr", refitted, uncertainty.of_gain))
    for measure, model, draws, estimate_of in measures:
        themes = zip(country.themes, draws, strict=True)
        for (theme, own), (other, others) in permutations(themes, 2):
            estimate = estimate_of(own - others)
            about = {"measure": measure, "model": model, "theme": theme, "minus": other}
            yield {**about, **interval(estimate), **_test(estimate, country)}


def _column_importance(country: Country, model: str) -> Iterator[TableRow]:
    columns = [
        (f, value) for f in country.features for value in ([None] if f.is_number else f.labels)
    ]
    losses = country.balanced(model, country.sums[model].columns)
    for (feature, value), draws in zip(columns, losses, strict=False):
        estimate = country.uncertainty.of_permutation(draws)
        about = {"variable": feature.variable.name, "value_label": value}
        yield {**about, **interval(estimate), **_test(estimate, country)}


def _chosen_settings(country: Country, model: str, plan: Plan) -> Iterator[TableRow]:
    grid = plan.models[model].settings
    for position, times in country.chosen[model].most_common():
        setting = ", ".join(f"{name}={value}" for name, value in grid[position].items())
        yield {"setting": setting, "times": times, "of": len(country.splits)}


def _common(top: pl.DataFrame, countries: Sequence[Country]) -> pl.DataFrame:
    """Count the countries where each variable is among the top ones, by model and under any.

    Near-duplicates differ from country to country, so each counts wherever its group does.
    """
    members = pl.DataFrame(
        [
            (country.code, country.names[unit[0]], variable.name, variable.title)
            for country in countries
            for unit in country.problem.units
            for variable in (country.features[member].variable for member in unit)
        ],
        ["country", "first", "variable", "label"],
        orient="row",
    )
    top = top.select("country", "model", first="variable").join(members, on=["country", "first"])
    both = top.vstack(top.with_columns(model=pl.lit("any")))
    counts = both.group_by("model", "variable", "label").agg(countries=pl.col("country").n_unique())
    return counts.with_columns(in_all=pl.col("countries") == len(countries)).sort(
        "model", "countries", "variable", descending=[False, True, False]
    )
