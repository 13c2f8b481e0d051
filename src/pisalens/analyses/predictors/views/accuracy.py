"""How well each model predicts, with all variables and with the top ones."""

import polars as pl

from pisalens.analyses.predictors.labels import measure, model_names
from pisalens.analyses.predictors.study import PredictorsStudy
from pisalens.present.atlas import Atlas
from pisalens.present.figures.base import (
    Chart,
    Figure,
    country_axis,
    intervals,
    with_interval,
)


def by_country(
    rows: pl.DataFrame, study: PredictorsStudy, atlas: Atlas, title: str, zero: bool
) -> Chart:
    frame, models = model_names(
        rows.filter(metric=study.metric).with_columns(
            pl.col("estimate", "ci_low", "ci_high") * 100
        ),
        study,
    )
    frame = atlas.named(frame, pl.format("{} {}", "series", with_interval(1)))
    means = (
        study.performance.filter(metric=study.metric, variables="all")
        .group_by("country")
        .agg(pl.col("estimate").mean())
    )
    order = means.sort("estimate", "country", descending=True)["country"].to_list()
    return intervals(frame, country_axis(atlas, order), title, series=models, zero=zero)


def draw(study: PredictorsStudy, atlas: Atlas) -> Chart:
    title = "Accuracy in percent, with both classes counting equally (chance is 50)"
    return by_country(study.performance.filter(variables="all"), study, atlas, title, False)


def draw_top(study: PredictorsStudy, atlas: Atlas) -> Chart | None:
    top = study.settings.top
    if (study.sample["variables"] <= top).all():
        return None
    title = (
        f"{measure(study).capitalize()} with the top {top} variables minus that with all "
        "(percentage points)"
    )
    return by_country(study.top_against_all, study, atlas, title, True)


FIGURE = Figure(
    "Accuracy of the models",
    "How often each model tells, for students whom it has not seen, whether they reach the "
    "threshold. Lines are 95% intervals. The higher the accuracy, the more background says about "
    "achievement.",
    draw,
)
TOP_AGAINST_ALL = Figure(
    "The top variables against all",
    "Left of zero, a model does worse with only its top variables. A line that crosses zero means "
    "that the rest add nothing that can be measured.",
    draw_top,
)
