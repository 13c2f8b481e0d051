"""R² and the SHAP values. Every mark stands for a group of students, never for one."""

import altair as alt
import polars as pl

from pisalens.analyses.predictors.answers import NO_ANSWER
from pisalens.analyses.predictors.labels import by_member, model_names, short_labels
from pisalens.analyses.predictors.study import PredictorsStudy
from pisalens.analyses.predictors.views import accuracy, importance, what_if
from pisalens.present.atlas import Atlas
from pisalens.present.figures.base import (
    COLOURS,
    GREY,
    Chart,
    Figure,
    chart,
    intervals,
    reference_line,
    rows_axis,
    with_interval,
)

SIZE = "Mean absolute SHAP value (score points)"
SHIFT = "Mean SHAP value (score points)"
LABEL_GAP, LABEL_WIDTH = 13, 130
"""In pixels, for the answers that are named beside their circles."""


def draw_r2(study: PredictorsStudy, atlas: Atlas) -> Chart:
    title = "Percent of the variance in scores that is explained (R²)"
    return accuracy.by_country(study.performance.filter(variables="all"), study, atlas, title, True)


def draw_attributions(study: PredictorsStudy, atlas: Atlas) -> Chart | None:
    if study.attributions is None or study.sample.height < 2:
        return None
    frame = short_labels(by_member(study.attributions, study))
    columns = importance.leading(frame, importance.MOST_COLUMNS)
    return importance.all_countries(frame, columns, study, atlas, SIZE, pl.col("predicts"))


def draw_country_attributions(study: PredictorsStudy, atlas: Atlas) -> Chart | None:
    if (frame := _of_sole_country(study.attributions, study, atlas)) is None:
        return None
    frame = short_labels(frame)
    frame = frame.with_columns(
        label=pl.when(pl.col("predicts").all().over("label"))
        .then(pl.format("{} ●", "label"))
        .otherwise("label")
    )
    order = importance.leading(frame, importance.MOST_VARIABLES)
    return importance.one_country(frame, order, study, atlas, SIZE)


def draw_summary(study: PredictorsStudy, atlas: Atlas) -> Chart | None:
    points = _of_sole_country(study.dependence, study, atlas)
    if points is None or study.attributions is None:
        return None
    best = study.best_models.filter(country=points["country"][0])
    sizes = short_labels(study.attributions.join(best, ["country", "model"], "semi"))
    order = importance.leading(sizes.filter(pl.col("variable") != NO_ANSWER), 12)
    points, (model,) = model_names(points.join(best, ["country", "model"], "semi"), study)
    place = pl.int_range(pl.len()) / (pl.len() - 1).clip(1)
    points = (
        points.join(sizes.select("variable", name="label"), "variable", maintain_order="left")
        .filter(pl.col("name").is_in(order))
        .with_columns(
            place=place.over("variable"),
            tip=pl.format("{}, {}: {}", "name", "value_label", with_interval(1)),
        )
    )
    room = alt.Scale(padding=LABEL_GAP + LABEL_WIDTH + 4, nice=False)
    x, y = (
        alt.X("estimate:Q", title=SHIFT, scale=room, axis=alt.Axis(tickCount=8)),
        rows_axis(order),
    )
    colour = alt.Color(
        "place:Q",
        scale=alt.Scale(domain=[0, 1], range=[COLOURS[0], COLOURS[1]], interpolate="rgb"),
        legend=alt.Legend(
            title="Answer", values=[0, 1], labelExpr="datum.value ? 'Last' : 'First'"
        ),
    )
    size = alt.Size(
        "percent_of_students:Q",
        scale=alt.Scale(domain=[0, 100], range=[12, 520]),
        legend=alt.Legend(title="Percent of students", values=[5, 25, 75], symbolFillColor=GREY),
    )
    dots = (
        chart(points, "name", "estimate", "place", "percent_of_students", "tip")
        .mark_circle(opacity=0.8, stroke="white", strokeWidth=0.6)
        .encode(x=x, y=y, color=colour, size=size)
    )
    ends = [_end_labels(points, side).encode(x=x, y=y) for side in (-1, 1)]
    return alt.layer(reference_line(0), dots, *ends).properties(
        width=640,
        height=26 * len(order),
        title=f"{atlas.name(points['country'][0])}, {model.lower()}",
    )


def draw_dependence(study: PredictorsStudy, atlas: Atlas) -> Chart | None:
    if study.dependence is None:
        return None
    return what_if.draw_curves(study.dependence, study, atlas, SHIFT, "")


def draw_interactions(study: PredictorsStudy, atlas: Atlas) -> Chart | None:
    if (pairs := _of_sole_country(study.interactions, study, atlas)) is None:
        return None
    pairs, models = model_names(named_pairs(pairs), study)
    pairs = pairs.with_columns(tip=pl.format("{}: {}", "name", with_interval(2)))
    y = rows_axis(pairs["name"].unique(maintain_order=True).to_list())
    title, series = "Mean absolute interaction (score points)", models if len(models) > 1 else ()
    drawn = intervals(pairs, y, title, series=series, zero=True, width=400)
    return drawn.properties(title=atlas.name(pairs["country"][0]))


def named_pairs(pairs: pl.DataFrame) -> pl.DataFrame:
    """Add each pair's `name`."""
    others = pairs.select(variable="other_variable", label="other_label")
    labels = short_labels(pairs.select("variable", "label").vstack(others))["label"]
    return pairs.with_columns(name=labels[: pairs.height] + " with " + labels[pairs.height :])


def _end_labels(points: pl.DataFrame, side: int) -> alt.Chart:
    """Name each variable's answer that lies furthest to the left (-1) or to the right (1)."""
    reach = side * pl.col("estimate")
    ends = points.filter((reach.rank("ordinal") == pl.len()).over("name"))
    return (
        chart(ends, "name", "estimate", "value_label")
        .mark_text(
            align="left" if side > 0 else "right",
            dx=LABEL_GAP * side,
            fontSize=9,
            color=GREY,
            limit=LABEL_WIDTH,
            aria=False,
        )
        .encode(text="value_label:N")
    )


def _of_sole_country(
    frame: pl.DataFrame | None, study: PredictorsStudy, atlas: Atlas
) -> pl.DataFrame | None:
    if frame is None or not (code := atlas.sole_among(study.sample["country"].to_list())):
        return None
    return None if (own := frame.filter(country=code)).is_empty() else own


_SIZES = (
    "How far each variable moves a student's predicted score, up or down, on average. A model "
    "also uses useless variables a little, so this alone is no evidence that one matters. A dot "
    "marks those that do predict: every model loses R² when their answers are shuffled. "
)
_NO_CAUSE = "It describes the model, and not the effect of a change."
R2 = Figure(
    "How much of the score is explained",
    "The share of the differences in scores that each model foresees, for students of schools "
    "that it has not seen. Lines are 95% intervals. At zero, it does no better than to guess the "
    "average for everyone.",
    draw_r2,
)
ATTRIBUTIONS = Figure(
    "How far each variable moves the prediction",
    _SIZES + importance.CELLS + _NO_CAUSE,
    draw_attributions,
    stand_in="country_attributions",
)
COUNTRY_ATTRIBUTIONS = Figure(
    "How far each variable moves the prediction, with intervals",
    _SIZES + "Lines are 95% intervals. " + _NO_CAUSE,
    draw_country_attributions,
)
SUMMARY = Figure(
    "Which answers raise the prediction, and which lower it",
    "Each circle is all the students who gave one answer, placed by how far it moves their "
    "predicted score in the best model. The answers at both ends are named, and those that few "
    "students gave are left out. " + _NO_CAUSE,
    draw_summary,
    stand_in="dependence",
)
DEPENDENCE = Figure(
    "How the prediction depends on each answer",
    "How far an answer moves the predicted score of the students who gave it, from that of the "
    "average student. Any shaded bands are 95% intervals, and answers that few students gave are "
    "left out. " + _NO_CAUSE,
    draw_dependence,
)
INTERACTIONS = Figure(
    "The strongest interactions",
    "How far two answers together move a prediction of the boosted trees, beyond what each does "
    "alone. Lines are 95% intervals. Chance gives some too, as do answers that go together, so a "
    "small value is no evidence of an interaction, even if its line stops short of zero.",
    draw_interactions,
)
