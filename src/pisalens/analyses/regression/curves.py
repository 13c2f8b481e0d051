"""Estimates as lines with bands: along the percentiles, or along a predictor's values."""

import altair as alt
import polars as pl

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
from pisalens.present.figures.estimates import MOST_PANELS
from pisalens.present.results import Result

MOST_BANDS = 6
_QUANTILE = r"^p(?<x>[\d.]+): (?<panel>.*)$"
_PREDICTION = r"^(?:(?<panel>.*?): )?(?<axis>.+?) = (?<x>-?[\d.]+(?:e[+-]\d+)?)(?:, (?<rest>.*))?$"


def quantiles(result: Result, atlas: Atlas) -> alt.ConcatChart | None:
    """A panel for each coefficient but the intercept, unless there is no other."""
    frame = _parsed(result, _QUANTILE).with_columns(rest=pl.lit(None, pl.String))
    slopes = frame.filter(pl.col("panel") != "Intercept")
    frame = frame if slopes.is_empty() else slopes
    return _panels(frame, atlas, "Percentile of the outcome", has_zero=not slopes.is_empty())


def predictions(result: Result, atlas: Atlas) -> alt.ConcatChart | None:
    """A panel for each percentile or category of the outcome; None unless a number varies."""
    frame = _parsed(result, _PREDICTION).with_columns(pl.col("panel").fill_null(""))
    if frame.is_empty() or frame.height < sum(row.is_sound for row in result.rows):
        return None
    drawn = _panels(frame, atlas, frame["axis"][0], has_zero=False, measure="Predicted outcome")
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
    is_marked = pl.lit(True)
    if not is_one_country and frame["line"].n_unique() > MOST_BANDS:
        # Of many countries, only an average and the one in focus stand out from the grey.
        is_marked = ~pl.col("country").is_in([c for c in atlas.names if c != atlas.focus])
    frame = frame.with_columns(is_marked=is_marked)
    lines = frame.filter("is_marked")["line"].unique(maintain_order=True).to_list()
    if not lines or len(lines) > len(COLOURS):
        return None
    parts = frame.partition_by("panel", maintain_order=True)[:MOST_PANELS]
    width = WIDTH if len(parts) == 1 else 220
    drawn = [
        panel(_lines(own, lines, axis, measure, has_zero, width), own["panel"][0]) for own in parts
    ]
    return alt.concat(*drawn, columns=3).properties(
        title=frame["name"][0] if is_one_country else ""
    )


def _lines(
    frame: pl.DataFrame, lines: list[str], axis: str, measure: str, has_zero: bool, width: int
) -> alt.LayerChart:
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
        scale=alt.Scale(domain=lines, range=COLOURS),
        legend=alt.Legend(title=None, symbolOpacity=1, columns=legend_columns(lines))
        if any(lines)
        else None,
    )
    columns = ("x", "estimate", "line", "tip")
    marked = chart(frame.filter("is_marked"), *columns, "ci_low", "ci_high").encode(x, color=colour)
    others = chart(frame.filter(~pl.col("is_marked")), *columns).encode(x, y, detail="line:N")
    layers = [others.mark_line(color=GREY, opacity=0.35, strokeWidth=0.8)]
    if has_zero:
        zero = chart(pl.DataFrame({"estimate": [0.0]}))
        layers.append(zero.mark_rule(color=GREY, aria=False).encode(y))
    if len(lines) <= MOST_BANDS:
        layers.append(
            marked.mark_area(opacity=0.16).encode(
                y=alt.Y("ci_low:Q", title=measure), y2="ci_high:Q"
            )
        )
    layers += [marked.mark_line().encode(y), marked.mark_point(filled=True, opacity=1).encode(y)]
    return alt.LayerChart(layer=layers).properties(width=width, height=0.65 * width)
