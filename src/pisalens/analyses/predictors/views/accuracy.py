"""How well each model predicts, with all variables and with the top ones."""

from collections.abc import Iterator

import polars as pl

from pisalens.analyses.predictors.evidence import of_country
from pisalens.analyses.predictors.labels import best_model, measure, model_names
from pisalens.analyses.predictors.picking import findings_of
from pisalens.analyses.predictors.reading.strength import is_tested, predictable
from pisalens.analyses.predictors.reading.words import explained_goal, goal, some_countries
from pisalens.analyses.predictors.study import PredictorsStudy
from pisalens.present.atlas import Atlas
from pisalens.present.figures.base import Chart, Figure, country_axis, intervals, with_interval
from pisalens.present.sentences import span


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
    means = frame.group_by("country").agg(pl.col("estimate").mean())
    order = means.sort("estimate", "country", descending=True)["country"].to_list()
    return intervals(frame, country_axis(atlas, order), title, series=models, zero=zero)


def predicting(study: PredictorsStudy, code: str | None) -> pl.DataFrame:
    """Keep the best models that clearly beat chance, or all if that cannot be tested."""
    best = of_country(study.best_models, code)
    return best.filter(pl.col("country").is_in([*predictable(study)])) if is_tested(study) else best


def draw(study: PredictorsStudy, atlas: Atlas) -> Chart:
    title = "Accuracy in percent (guessing gives 50)"
    return by_country(study.performance.filter(variables="all"), study, atlas, title, False)


def caption(study: PredictorsStudy) -> str:
    return (
        f"How often a model tells rightly whether a student reaches {explained_goal(study)}, for "
        "students whom it has not seen. Those above and below count equally. Lines are 95% "
        "intervals. The higher the accuracy, the more the answers say about achievement."
    )


def how_accurate(study: PredictorsStudy, atlas: Atlas, code: str | None) -> Iterator[str]:
    if (sure := predicting(study, code)).is_empty():
        where = atlas.in_a_sentence(code) if code else "any country"
        yield f"No model clearly does better than guessing in {where}."
        return
    percent = 100 * sure["estimate"].to_numpy()
    where = atlas.in_a_sentence(code) if code else some_countries(study, sure.height)
    yield (
        f"In {where}, {best_model(study)} tells whether a student reaches {goal(study)} with an "
        f"accuracy of {span(percent.min(), percent.max())}%; guessing gives 50%."
    )


def _has_fewer(study: PredictorsStudy) -> bool:
    return bool((study.sample["variables"] > study.settings.top).any())


def draw_top(study: PredictorsStudy, atlas: Atlas) -> Chart | None:
    if not _has_fewer(study):
        return None
    title = f"Points of {measure(study)} gained or lost"
    return by_country(study.top_against_all, study, atlas, title, True)


def caption_of_top(study: PredictorsStudy) -> str:
    return (
        f"Each model was fitted again with only its {study.settings.top} leading questions. Left "
        "of zero, it then does worse. Lines are 95% intervals: if one crosses zero, the other "
        "questions add nothing that can be measured."
    )


FIGURE = Figure(
    "How well do the models predict?",
    caption,
    draw,
    findings=findings_of(how_accurate),
    is_diagnostic=True,
)
TOP_AGAINST_ALL = Figure(
    "Would the leading questions alone be enough?",
    caption_of_top,
    draw_top,
    findings=findings_of(lambda *_: (), _has_fewer),
    is_diagnostic=True,
)
