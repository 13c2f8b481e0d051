"""What each theme, and each variable, adds to the predictions."""

import altair as alt
import polars as pl

from pisalens.analyses.predictors.answers import NO_ANSWER
from pisalens.analyses.predictors.labels import by_member, measure, model_names, short_labels
from pisalens.analyses.predictors.study import PredictorsStudy
from pisalens.present.atlas import Atlas
from pisalens.present.figures.base import Chart, Figure, intervals, rows_axis, with_interval
from pisalens.present.figures.heatmap import heatmap

MOST_VARIABLES, MOST_COLUMNS = 15, 30
LOSS = "{} lost (percentage points)"
SHUFFLED = "{} lost when shuffled (points)"
LEFT_OUT = "{} lost when fitted without it (points)"
ABOVE_ZERO = pl.col("ci_low") > 0
REFIT = "Fitted again without it"


def country_order(study: PredictorsStudy) -> list[str]:
    """Order the countries so that alike ones are next to each other."""
    return (study.sample if study.groups is None else study.groups)["country"].to_list()


def _variables(study: PredictorsStudy) -> pl.DataFrame:
    refits = study.refit_importance
    return _with_refits(
        study.importance, None if refits is None else refits.filter(pl.col("kind") != "theme")
    )


def _themes(study: PredictorsStudy) -> pl.DataFrame | None:
    """Give the themes, and non-response beside them."""
    if study.themes is None:
        return None
    refits = study.refit_importance
    themes = _with_refits(study.themes, None if refits is None else refits.filter(kind="theme"))
    no_answer = _variables(study).filter(variable=NO_ANSWER)
    return pl.concat(
        [themes.with_columns(variable="theme", label="theme"), no_answer], how="diagonal_relaxed"
    )


def _with_refits(permuted: pl.DataFrame, refits: pl.DataFrame | None) -> pl.DataFrame:
    """Add the refits, as if they were one more model."""
    if refits is None:
        return permuted
    return pl.concat([permuted, refits.with_columns(model=pl.lit(REFIT))], how="diagonal_relaxed")


def _percent(frame: pl.DataFrame) -> pl.DataFrame:
    return short_labels(frame).with_columns(pl.col("estimate", "ci_low", "ci_high") * 100)


def leading(frame: pl.DataFrame, most: int) -> list[str]:
    """Order the labels by their mean loss over all countries, and put non-response last."""
    answers, gaps = (
        frame.filter((pl.col("variable") == NO_ANSWER) == side) for side in (False, True)
    )
    totals = answers.group_by("label").agg(pl.col("estimate").sum())
    order = totals.sort("estimate", "label", descending=True)["label"].head(most)
    return [*order, *gaps["label"].head(1)]


def _theme_order(frame: pl.DataFrame) -> list[str]:
    """Order every theme by what refitting loses, if it is known, as the findings do."""
    refits = frame.filter(model=REFIT)
    means = (frame if refits.is_empty() else refits).group_by("variable", "label")
    return leading(means.agg(pl.col("estimate").mean()), frame.height)


def one_country(
    frame: pl.DataFrame, order: list[str], study: PredictorsStudy, atlas: Atlas, title: str = LOSS
) -> Chart:
    frame, models = model_names(frame.filter(pl.col("label").is_in(order)), study)
    frame = frame.with_columns(
        name="label", tip=pl.format("{}, {}: {}", "label", "series", with_interval(2))
    )
    title = title.format(measure(study).capitalize())
    drawn = intervals(frame, rows_axis(order), title, series=models, zero=True, width=480)
    return drawn.properties(title=atlas.name(frame["country"][0]))


def all_countries(
    frame: pl.DataFrame,
    columns: list[str],
    study: PredictorsStudy,
    atlas: Atlas,
    legend: str,
    sure: pl.Expr = ABOVE_ZERO,
) -> Chart:
    cells = (
        frame.filter(pl.col("label").is_in(columns))
        .group_by("country", column="label", maintain_order=True)
        .agg(value=pl.col("estimate").mean(), sure=sure.all())
    )
    cells = atlas.named(cells, pl.format("{} {}", "column", pl.col("value").round(1)))
    legend = legend.format(measure(study).capitalize())
    return heatmap(cells, atlas, country_order(study), columns, legend, marks_gaps=True)


def draw_themes(study: PredictorsStudy, atlas: Atlas) -> Chart | None:
    if (themes := _themes(study)) is None or study.sample.height < 2:
        return None
    themes = _percent(themes)
    order, is_refit = _theme_order(themes), pl.col("model") == REFIT
    shuffled = all_countries(themes.filter(~is_refit), order, study, atlas, SHUFFLED)
    if study.refit_importance is None:
        return shuffled
    refitted = all_countries(themes.filter(is_refit), order, study, atlas, LEFT_OUT)
    return alt.hconcat(refitted, shuffled).resolve_scale(color="independent")


def draw_variables(study: PredictorsStudy, atlas: Atlas) -> Chart | None:
    if study.sample.height < 2:
        return None
    frame = _percent(by_member(study.importance, study))
    return all_countries(frame, leading(frame, MOST_COLUMNS), study, atlas, SHUFFLED)


def draw_country_themes(study: PredictorsStudy, atlas: Atlas) -> Chart | None:
    themes, code = _themes(study), atlas.sole_among(study.sample["country"].to_list())
    if themes is None or not code or themes.filter(country=code).is_empty():
        return None
    themes = _percent(themes.filter(country=code))
    return one_country(themes, _theme_order(themes), study, atlas)


def draw_country_variables(study: PredictorsStudy, atlas: Atlas) -> Chart | None:
    if not (code := atlas.sole_among(study.sample["country"].to_list())):
        return None
    frame = _percent(_variables(study).filter(country=code))
    return one_country(frame, leading(frame, MOST_VARIABLES), study, atlas)


_SHADING = (
    "The darker a cell, the more accuracy the models lose on average when those answers are "
    "shuffled among students. A dot means that the loss is above zero for every model, by its "
    "95% interval. "
)
_DASH = "A dash marks what a country lacks. "
CELLS = _DASH + "Variables that nearly determine one another each show their joint value. "
_POINTS = (
    "How much accuracy each model loses when the answers are shuffled among students, with 95% "
    "intervals. A line that crosses zero is no evidence of a part. "
)
_REFITS = (
    "Where the linear model was also fitted again without those answers, its loss is what no other "
    "answer can make up for. "
)
_NO_CAUSE = "This shows what predicts, not what causes."
THEMES = Figure(
    "Importance by theme",
    _SHADING + _DASH + _REFITS + _NO_CAUSE,
    draw_themes,
    stand_in="country_themes",
)
VARIABLES = Figure(
    "Importance by variable",
    _SHADING + CELLS + _NO_CAUSE,
    draw_variables,
    stand_in="country_importance",
)
COUNTRY_THEMES = Figure(
    "Importance by theme, with intervals", _POINTS + _REFITS + _NO_CAUSE, draw_country_themes
)
COUNTRY_VARIABLES = Figure(
    "The most important variables", _POINTS + _REFITS + _NO_CAUSE, draw_country_variables
)
