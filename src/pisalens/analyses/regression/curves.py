"""Estimates as lines with bands: along the percentiles, or along a predictor's values."""

import altair as alt
import polars as pl

from pisalens.analyses.statistic_axes import MODEL_AXES
from pisalens.present.atlas import Atlas
from pisalens.present.cells import sound_rows
from pisalens.present.figures.base import (
    COLOURS,
    GREY,
    WIDTH,
    chart,
    legend_columns,
    panel,
    with_interval,
)
from pisalens.present.figures.estimates import MOST_PANELS, heading
from pisalens.present.figures.picked import ALL_COUNTRIES, about
from pisalens.present.results import Result
from pisalens.present.terms import Topic

MOST_BANDS = 6
_QUANTILE = r"^p(?<x>[\d.]+): (?<panel>.*)$"
_PREDICTION = r"^(?:(?<panel>.*?): )?(?<axis>.+?) = (?<x>-?[\d.]+(?:e[+-]\d+)?)(?:, (?<rest>.*))?$"


def quantiles(result: Result, atlas: Atlas) -> alt.ConcatChart | None:
    """A panel for each coefficient but the intercept, unless there is no other."""
    frame = _parsed(result, _QUANTILE).with_columns(rest=pl.lit(None, pl.String))
    words = MODEL_AXES.words(frame["panel"].unique().to_list(), Topic.of(result))
    frame = frame.with_columns(pl.col("panel").replace({t: own.label for t, own in words.items()}))
    slopes = frame.filter(pl.col("panel") != "Intercept")
    frame = frame if slopes.is_empty() else slopes
    return _panels(frame, atlas, "Percentile of the outcome", has_zero=not slopes.is_empty())


def predictions(result: Result, atlas: Atlas) -> alt.ConcatChart | None:
    """A panel for each percentile or category of the outcome; None unless a number varies."""
    frame = _parsed(result, _PREDICTION).with_columns(pl.col("panel").fill_null(""))
    if frame.is_empty() or frame.height < sum(row.is_sound for row in result.rows):
        return None
    axis = Topic.of(result).name(frame["axis"][0])
    drawn = _panels(frame, atlas, axis, has_zero=False, measure="Predicted outcome")
    return drawn.resolve_scale(y="shared") if drawn else None


def _parsed(result: Result, pattern: str) -> pl.DataFrame:
    frame = sound_rows(result).with_columns(parts=pl.col("term").str.extract_groups(pattern))
    return frame.unnest("parts").with_columns(pl.col("x").cast(float, strict=False)).drop_nulls("x")


def _panels(
    frame: pl.DataFrame, atlas: Atlas, axis: str, has_zero: bool, measure: str = "Coefficient"
) -> alt.ConcatChart | None:
    if frame["x"].n_unique() < 2:
        return None
    detail = pl.concat_str("series", "term", with_interval(3), separator=" ").str.strip_chars()
    frame = atlas.named(frame, detail)
    is_one_country = frame["country"].n_unique() == 1
    within = pl.concat_str(
        pl.col("series").replace("", None), "rest", separator=", ", ignore_nulls=True
    )
    frame = frame.with_columns(within=within).with_columns(
        line=pl.concat_str("name", "within", separator=", ").str.strip_suffix(", ")
    )
    if is_one_country:
        frame = frame.with_columns(line="within")
    marked, others = frame, frame.clear()
    count = frame["line"].n_unique()
    if not is_one_country and count > MOST_BANDS:
        # Of many countries, only an average and the one that is picked stand out from the grey.
        is_country = pl.col("country").is_in([*atlas.names])
        others, average = frame.filter(is_country), frame.filter(~is_country)
        choices = [*others["country"].unique(maintain_order=True), ALL_COUNTRIES]
        marked = pl.concat([about(others), *(about(average, code) for code in choices)])
        count = frame["within"].n_unique() * (2 if average.height else 1)
    if count > len(COLOURS):
        return None
    names = frame["panel"].unique(maintain_order=True)[:MOST_PANELS]
    width, drawn = WIDTH if len(names) == 1 else 220, []
    for name in names:
        own, rest = marked.filter(panel=name), others.filter(panel=name)
        lines = _lines(own, rest, axis, measure, has_zero, count <= MOST_BANDS, width)
        drawn.append(panel(lines, heading(name, width)))
    return alt.concat(*drawn, columns=3).properties(
        title=frame["name"][0] if is_one_country else ""
    )


def _lines(
    frame: pl.DataFrame,
    behind: pl.DataFrame,
    axis: str,
    measure: str,
    has_zero: bool,
    has_bands: bool,
    width: int,
) -> alt.LayerChart:
    lines = frame["line"].unique().to_list()
    ticks = sorted(frame["x"].unique())
    x = alt.X(
        "x:Q",
        title=axis,
        scale=alt.Scale(zero=False, nice=False, padding=8),
        axis=alt.Axis(values=ticks, format=".6~g", labelOverlap="greedy"),
    )
    y = alt.Y("estimate:Q", title=measure, scale=alt.Scale(zero=has_zero))
    colour = alt.Color(
        "line:N",
        sort=None,
        scale=alt.Scale(range=COLOURS),
        legend=alt.Legend(title=None, symbolOpacity=1, columns=legend_columns(lines))
        if any(lines)
        else None,
    )
    columns = ("x", "estimate", "line", "tip")
    marked = chart(frame, *columns, "ci_low", "ci_high").encode(x, color=colour)
    others = chart(behind, *columns).encode(x, y, detail="line:N")
    layers = [others.mark_line(color=GREY, opacity=0.35, strokeWidth=0.8)]
    if has_zero:
        zero = chart(pl.DataFrame({"estimate": [0.0]}))
        layers.append(zero.mark_rule(color=GREY, aria=False).encode(y))
    if has_bands:
        layers.append(
            marked.mark_area(opacity=0.16).encode(
                y=alt.Y("ci_low:Q", title=measure), y2="ci_high:Q"
            )
        )
    layers += [marked.mark_line().encode(y), marked.mark_point(filled=True, opacity=1).encode(y)]
    return alt.LayerChart(layer=layers).properties(width=width, height=0.65 * width)
