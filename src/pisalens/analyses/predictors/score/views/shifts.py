"""The SHAP values. Every mark stands for a group of students, never for one.

A useless variable has them too, so they are diagnostics, in the order of the page's importance.
"""

import altair as alt
import polars as pl

from pisalens.analyses.predictors.labels import by_member, model_names, short_labels
from pisalens.analyses.predictors.picking import findings_of, has_several
from pisalens.analyses.predictors.reading.curves import curves
from pisalens.analyses.predictors.reading.plain_labels import in_plain_words
from pisalens.analyses.predictors.reading.strength import comparable_strengths, variable_strengths
from pisalens.analyses.predictors.study import PredictorsStudy
from pisalens.analyses.predictors.views import by_model, importance, strengths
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
from pisalens.present.figures.picked import about, picked_name

SIZE = "Typical shift in the predicted score (points)"
MOST_ROWS = 10
LABEL_GAP, LABEL_WIDTH = 8, 130
"""In pixels, for the answers that are named beside their circles."""
ENDS = {"Its lowest answer": COLOURS[0], "Others": GREY, "Its highest answer": COLOURS[1]}


def draw_attributions(study: PredictorsStudy, atlas: Atlas) -> Chart | None:
    if study.attributions is None or not has_several(study):
        return None
    keys = ["country", "variable"]
    sizes = by_member(study.attributions, study).group_by(keys).agg(pl.mean("estimate"))
    cells = comparable_strengths(study).drop("estimate").join(sizes, keys, maintain_order="left")
    return strengths.grid(cells, importance.grid_columns(study), SIZE, atlas)


def draw_country_attributions(study: PredictorsStudy, atlas: Atlas) -> Chart | None:
    if study.attributions is None:
        return None
    return by_model.by_model(study.attributions, SIZE, study, atlas)


def draw_summary(study: PredictorsStudy, atlas: Atlas) -> Chart | None:
    if (points := curves(study)) is None or points.is_empty():
        return None
    keys = ["country", "variable"]
    ranked = short_labels(importance.strongest(variable_strengths(study), MOST_ROWS))
    steps = pl.col("place").filter("is_on_scale")
    lowest, other, highest = map(pl.lit, ENDS)
    place = pl.col("place")
    end = (
        pl.when(place == steps.min())
        .then(lowest)
        .when(place == steps.max())
        .then(highest)
        .otherwise(other)
    )
    points = about(
        ranked.select(*keys, name="label")
        .join(points, keys, maintain_order="left_right")
        .with_columns(end=end.over(keys), tip=pl.format("{}: {}", "answer", with_interval(1)))
    )
    # A phone has no room for names at the ends, which the tooltips also give.
    room = 10 if atlas.is_narrow else LABEL_GAP + LABEL_WIDTH + 4
    x = alt.X(
        "estimate:Q",
        title="Score points above the average",
        scale=alt.Scale(padding=room, nice=False),
        axis=alt.Axis(tickCount=4 if atlas.is_narrow else 8),
    )
    y = rows_axis()
    if atlas.is_narrow:
        y["axis"]["labelLimit"] = LABEL_WIDTH
    scale = alt.Scale(domain=[*ENDS], range=[*ENDS.values()])
    legend = alt.Legend(title=None, columns=1 if atlas.is_narrow else len(ENDS))
    dots = (
        chart(points, "name", "estimate", "end", "tip")
        .mark_circle(size=70, opacity=0.85, stroke="white", strokeWidth=0.6)
        .encode(x=x, y=y, color=alt.Color("end:N", scale=scale, legend=legend))
    )
    sides = () if atlas.is_narrow else (-1, 1)
    ends = [_end_labels(points, side).encode(x=x, y=y) for side in sides]
    return alt.layer(reference_line(0), dots, *ends).properties(
        width=170 if atlas.is_narrow else 560, height=alt.Step(24), title=picked_name(atlas)
    )


def _end_labels(points: pl.DataFrame, side: int) -> alt.Chart:
    """Name each variable's answer that lies furthest to the left (-1) or to the right (1)."""
    reach = side * pl.col("estimate")
    ends = points.filter((reach.rank("ordinal") == pl.len()).over("country", "name"))
    return (
        chart(ends, "name", "estimate", "answer")
        .mark_text(
            align="left" if side > 0 else "right",
            dx=LABEL_GAP * side,
            fontSize=10,
            color=GREY,
            limit=LABEL_WIDTH,
            aria=False,
        )
        .encode(text="answer:N")
    )


def draw_interactions(study: PredictorsStudy, atlas: Atlas) -> Chart | None:
    if study.interactions is None:
        return None
    pairs, models = model_names(named_pairs(study.interactions, study), study)
    pairs = about(pairs.with_columns(tip=with_interval(2)))
    title, series = "Joint shift in the predicted score (points)", models if len(models) > 1 else ()
    drawn = intervals(pairs, rows_axis(), title, series=series, zero=True, width=400)
    return drawn.properties(title=picked_name(atlas))


def named_pairs(pairs: pl.DataFrame, study: PredictorsStudy) -> pl.DataFrame:
    """Add each pair's `name`."""
    pairs = in_plain_words(pairs, study)
    others = pairs.select(variable="other_variable", label="other_label")
    labels = short_labels(pairs.select("variable", "label").vstack(others))["label"]
    return pairs.with_columns(name=labels[: pairs.height] + " with " + labels[pairs.height :])


_SIZES = (
    "How far each question moves a student's predicted score, up or down, on average (its SHAP "
    "value). A model also uses useless questions a little, so this alone is no evidence that one "
    "matters."
)


_ONLY_ABSENCE = findings_of(lambda *_: ())
ATTRIBUTIONS = Figure(
    "How far does each question move the prediction, country by country?",
    f"{_SIZES} The darker a box, the further. Columns are in the order of their importance.",
    draw_attributions,
    stand_in="country_attributions",
    findings=findings_of(lambda *_: (), has_several),
    is_diagnostic=True,
    has_narrow_layout=True,
)
COUNTRY_ATTRIBUTIONS = Figure(
    "How far does each question move the prediction?",
    lambda study: _SIZES + by_model.reading_help(study),
    draw_country_attributions,
    findings=_ONLY_ABSENCE,
    is_diagnostic=True,
)
SUMMARY = Figure(
    "Which answers raise the prediction, and which lower it?",
    "Each circle is all the students who gave one answer, placed by how far it moves their "
    "predicted score. Colours mark the two ends of a question whose answers have an order. Rare "
    "answers are left out.",
    draw_summary,
    stand_in="dependence",
    findings=_ONLY_ABSENCE,
    is_diagnostic=True,
    has_narrow_layout=True,
)
INTERACTIONS = Figure(
    "Do any two questions work together?",
    "How far two answers together move a prediction, beyond what each does alone. Lines are 95% "
    "intervals. Chance gives some too, as do answers that go together, so a small value is no "
    "evidence that they work together, even if its line stops short of zero.",
    draw_interactions,
    findings=findings_of(lambda *_: (), lambda study: study.interactions is not None),
    is_diagnostic=True,
)
