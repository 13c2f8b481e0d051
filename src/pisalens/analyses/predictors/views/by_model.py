"""The importances that the page averages, model by model, with the loss from refitting."""

from collections.abc import Iterator

import polars as pl

from pisalens.analyses.predictors.answers import NO_ANSWER
from pisalens.analyses.predictors.labels import by_member, full_names, model_names, short_labels
from pisalens.analyses.predictors.picking import INTERVALS, findings_of, has_several, in_turn
from pisalens.analyses.predictors.reading.plain_labels import in_plain_words
from pisalens.analyses.predictors.reading.strength import average_strengths, variable_strengths
from pisalens.analyses.predictors.reading.words import everyone, in_lower_case, some_countries
from pisalens.analyses.predictors.study import PredictorsStudy
from pisalens.analyses.predictors.views.strengths import WIDTH, axis_title
from pisalens.present.atlas import Atlas
from pisalens.present.figures.base import Chart, Figure, intervals, rows_axis, with_interval
from pisalens.present.figures.picked import ALL_COUNTRIES, about

MOST_VARIABLES = 6
REFIT = "Fitted again without it"


def _has_models(study: PredictorsStudy) -> bool:
    return study.importance["model"].n_unique() > 1


def _is_drawn(study: PredictorsStudy) -> bool:
    return _has_models(study) or study.refit_importance is not None


def draw(study: PredictorsStudy, atlas: Atlas) -> Chart | None:
    if not _is_drawn(study):
        return None
    frame = study.importance
    if study.refit_importance is not None:
        refits = study.refit_importance.filter(pl.col("kind") != "theme")
        frame = pl.concat([frame, refits.with_columns(model=pl.lit(REFIT))], how="diagonal_relaxed")
    percent = frame.with_columns(pl.col("estimate", "ci_low", "ci_high") * 100)
    return by_model(percent, axis_title(study), study, atlas)


def by_model(frame: pl.DataFrame, title: str, study: PredictorsStudy, atlas: Atlas) -> Chart:
    """Draw each model's value for the leading variables, in the page's order, and non-response."""
    frame, models = model_names(in_plain_words(frame.drop("rank"), study), study)
    own = _leading(frame, variable_strengths(study)).with_columns(tip=with_interval(1))
    versions = [own]
    if has_several(study):
        means = (
            in_plain_words(by_member(frame, study), study)
            .group_by("variable", "label", "series", maintain_order=True)
            .agg(pl.col("moved_with").first(), pl.sum("estimate") / study.sample.height)
            .with_columns(country=pl.lit(ALL_COUNTRIES), ci_low="estimate", ci_high="estimate")
        )
        tip = pl.col("estimate").round(1).cast(pl.String)
        versions.append(_leading(means, average_strengths(study)).with_columns(tip=tip))
    series = models if len(models) > 1 else ()
    drawn = [
        intervals(about(rows), rows_axis(), title, series=series, zero=True, width=WIDTH)
        for rows in versions
    ]
    return in_turn(drawn, atlas, f"Average of the {everyone(study)}", INTERVALS)


def _leading(frame: pl.DataFrame, ranked: pl.DataFrame) -> pl.DataFrame:
    keys = ["country", "variable"]
    rows = frame.join(ranked.select(*keys, "rank"), keys, "left", maintain_order="left")
    rows = rows.filter((pl.col("rank") <= MOST_VARIABLES) | (pl.col("variable") == NO_ANSWER))
    rows = short_labels(rows.sort("country", "rank", nulls_last=True, maintain_order=True))
    return rows.with_columns(pl.col(pl.Float64).round_sig_figs(4), name="label")


def reading_help(study: PredictorsStudy) -> str:
    """Explain the last row of `by_model`, to end a caption."""
    if NO_ANSWER not in study.importance["variable"]:
        return ""
    return " “No answer” stands for knowing which questions a student skipped."


def caption(study: PredictorsStudy) -> str:
    parts = ["The importance of the leading questions."]
    if _has_models(study):
        parts = ["Each model's importance for the leading questions; the page uses their average."]
    if study.refit_importance is not None:
        parts.append(
            f"“{REFIT}” is a stricter check: what {in_lower_case(full_names(study)['lr'])} loses "
            "when the other questions may stand in for this one."
        )
    return " ".join(parts) + reading_help(study)


def agreement(study: PredictorsStudy, atlas: Atlas, code: str | None) -> Iterator[str]:
    if not _has_models(study):
        return
    firsts = study.importance.filter(rank=1).group_by("country").agg(pl.n_unique("variable"))
    agreeing = firsts.filter(variable=1)["country"]
    if not code:
        where = some_countries(study, len(agreeing))
        yield f"The models all put the same question first in {where}."
    elif code in agreeing:
        yield f"In {atlas.in_a_sentence(code)}, the models all put the same question first."
    else:
        yield f"In {atlas.in_a_sentence(code)}, the models differ on which question comes first."


FIGURE = Figure(
    "Does the order of the predictors depend on the method?",
    caption,
    draw,
    findings=findings_of(agreement, _is_drawn),
    is_diagnostic=True,
)
