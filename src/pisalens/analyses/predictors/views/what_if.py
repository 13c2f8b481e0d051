"""The share above the threshold at each value of the leading variables."""

import altair as alt
import polars as pl

from pisalens.analyses.predictors.labels import model_names, short_labels
from pisalens.analyses.predictors.study import PredictorsStudy
from pisalens.present.atlas import Atlas
from pisalens.present.figures.base import COLOURS, Chart, Figure, chart, panel

PANELS, COLUMNS = 6, 3
RAREST = 0.01
"""Among equal classes, values that fewer students have are left out. Other curves lack them."""


def draw(study: PredictorsStudy, atlas: Atlas) -> Chart | None:
    if (curves := study.what_if) is None:
        return None
    y_title = "Percent above"
    if not study.settings.population:
        y_title = "Percent predicted above"
        all_students = pl.col("students").sum().over("country", "model", "variable")
        curves = curves.filter(pl.col("students") >= RAREST * all_students)
    return draw_curves(curves.rename({"percent_above": "estimate"}), study, atlas, y_title, "%")


def draw_curves(
    curves: pl.DataFrame, study: PredictorsStudy, atlas: Atlas, y_title: str, unit: str
) -> Chart | None:
    """Draw the `estimate` at each answer to the most important variables."""
    importance = study.importance
    if code := atlas.sole_among(study.sample["country"].to_list()):
        importance, curves = importance.filter(country=code), curves.filter(country=code)
    else:
        curves = curves.join(study.best_models, on=["country", "model"], how="semi")
    curves = curves.filter(pl.len().over("country", "model", "variable") > 1)
    curves, models = model_names(curves.with_columns(detail=_detail(curves, unit)), study)

    panels: list[Chart] = []
    for variable, label in _leading(
        importance.filter(pl.col("variable").is_in(curves["variable"].implode()))
    ):
        points = curves.filter(variable=variable).sort("value", maintain_order=True)
        y = alt.Y(
            "estimate:Q",
            title=None if len(panels) % COLUMNS else y_title,
            scale=alt.Scale(zero=False),
        )
        drawn = _by_model(points, models, y) if code else _by_country(points, atlas, y)
        panels.append(panel(drawn.properties(width=210, height=140), label))
    if not panels:
        return None
    title = atlas.name(code) if code else "Each line is a country, by its best model"
    return alt.concat(*panels, columns=COLUMNS).resolve_scale(y="shared").properties(title=title)


def _leading(importance: pl.DataFrame) -> list[tuple[str, str]]:
    """Give the names and labels of the variables to draw. Near-duplicates show their first."""
    totals = (
        short_labels(importance)
        .group_by("variable")
        .agg(
            pl.col("label").sort_by(pl.col("label").str.len_chars(), "label").first(),
            pl.col("estimate").sum(),
        )
    )
    leading = totals.sort("estimate", "variable", descending=True).head(PANELS)
    return [*zip(leading["variable"], leading["label"], strict=True)]


def _x(points: pl.DataFrame) -> alt.X:
    labels = points["value_label"].unique(maintain_order=True)
    if points["value"].has_nulls() or labels.cast(pl.Float64, strict=False).has_nulls():
        axis = alt.Axis(labelAngle=-40, labelLimit=150)
        return alt.X(
            "value_label:N", scale=alt.Scale(domain=labels.to_list()), title=None, axis=axis
        )
    return alt.X("value:Q", title=None, scale=alt.Scale(zero=False))


def _detail(points: pl.DataFrame, unit: str) -> pl.Expr:
    text = pl.format("{}: {}" + unit, "value_label", pl.col("estimate").round(1))
    if "ci_low" not in points.columns:
        return text
    return pl.format("{} ({} to {})", text, pl.col("ci_low").round(1), pl.col("ci_high").round(1))


def _by_model(points: pl.DataFrame, models: list[str], y: alt.Y) -> Chart:
    points = points.with_columns(tip=pl.format("{}, {}", "series", "detail"))
    colour = alt.Color(
        "series:N",
        scale=alt.Scale(domain=models, range=COLOURS),
        legend=alt.Legend(title=None, symbolOpacity=1),
    )
    place = ("series", "value", "value_label")
    lines = (
        chart(points, *place, "estimate", "tip")
        .mark_line(point=alt.OverlayMarkDef(size=18), strokeWidth=1.5)
        .encode(x=_x(points), y=y, color=colour)
    )
    if "ci_low" not in points.columns:
        return lines
    bands = (
        chart(points.with_columns(estimate="ci_low"), *place, "estimate", "ci_high")
        .mark_area(opacity=0.25 / len(models), aria=False)
        .encode(x=_x(points), y=y, y2="ci_high:Q", color=colour)
    )
    return bands + lines


def _by_country(points: pl.DataFrame, atlas: Atlas, y: alt.Y) -> Chart:
    """Curves stop at other values in each country, so an average would show who is in it."""
    points = atlas.named(points, pl.col("detail"))
    opacity = 0.8 if points["country"].n_unique() < 10 else 0.4
    return (
        chart(points, "country", "value", "value_label", "estimate", "tip")
        .mark_line(
            point=alt.OverlayMarkDef(size=10, color=COLOURS[0], opacity=opacity),
            strokeWidth=1,
            color=COLOURS[0],
            opacity=opacity,
        )
        .encode(x=_x(points), y=y, detail="country:N")
    )


FIGURE = Figure(
    "What if every student gave this answer?",
    "The share of students who would be expected above the threshold if all gave that answer and "
    "kept their other answers. Any shaded band is a 95% interval, and answers that few students "
    "gave are left out. It shows the direction of a prediction, not the effect of a change.",
    draw,
)
