"""Estimates as lines over the years, each point with its interval."""

from collections.abc import Sequence

import altair as alt
import polars as pl

from pisalens.present.figures.base import (
    COLOURS,
    GREY,
    INK,
    WIDTH,
    chart,
    legend_columns,
)
from pisalens.present.figures.picked import ABOUT

HEIGHT = 240


def lines_over_years(
    frame: pl.DataFrame,
    title: str | None,
    *,
    years: Sequence[int] = (),
    behind: pl.DataFrame | None = None,
    zero: bool = False,
    width: int = WIDTH,
    height: int = HEIGHT,
) -> alt.LayerChart:
    """Draw a line for each series, with the years along the bottom.

    Args:
        frame: It has `year`, `estimate`, `ci_low`, `ci_high` and `tip`; `series` if there are
            several, which the legend names in the order of the rows; and `text` if something
            is to be written beside the points, such as their values. It may come from `about`.
        title: The title of the vertical axis.
        years: Those to mark on the axis, by default the frame's.
        behind: Thin grey lines, with `year`, `estimate`, `tip` and a `line` that tells them apart.
        zero: Whether to draw a line at zero.
    """
    every_year = [*frame["year"], *(() if behind is None else behind["year"])]
    years = sorted({*(years or every_year)})
    extent = max(years[-1] - years[0], 1)
    if "series" not in frame.columns:
        frame = frame.with_columns(series=pl.lit(""))
    names = frame["series"].unique(maintain_order=True).to_list()
    # Series stand a few pixels apart, so that their intervals do not hide each other.
    choice = [ABOUT] if ABOUT in frame.columns else []
    frame = frame.with_columns(first=pl.int_range(pl.len())).with_columns(
        pl.col("first").min().over(*choice, "series")
    )
    place = pl.col("first").rank("dense").cast(pl.Float64)
    shift = (place - (place.max() + 1) / 2) * pl.min_horizontal(5, 24 / place.max())
    shift = shift.over(choice) if choice else shift
    frame = frame.with_columns(at=pl.col("year") + shift * extent / width)

    margin = extent * 44 / width
    x = alt.X(
        "at:Q",
        title=None,
        scale=alt.Scale(domain=[years[0] - margin, years[-1] + margin], nice=False),
        axis=alt.Axis(values=years, format="d", labelOverlap="greedy", labelFlush=False),
    )
    y = alt.Y(
        "estimate:Q",
        title=title,
        scale=alt.Scale(zero=zero, padding=10),
        axis=alt.Axis(tickCount=max(height // 45, 3)),
    )
    columns = min(legend_columns(names), max(width // (7 * max(map(len, names)) + 24), 1))
    legend = alt.Legend(title=None, columns=columns) if any(names) else None
    colour = alt.Color("series:N", sort=None, scale=alt.Scale(range=COLOURS), legend=legend)
    base = chart(frame, "at", "estimate", "ci_low", "ci_high", "series", "tip")
    base = base.encode(x=x, color=colour)

    layers = []
    if zero:
        level = chart(pl.DataFrame({"estimate": [0.0]}))
        layers.append(level.mark_rule(color=GREY, aria=False).encode(y=y))
    if behind is not None and behind.height:
        others = chart(behind.with_columns(at="year"), "at", "estimate", "line", "tip")
        thin = others.mark_line(color=GREY, opacity=0.4, strokeWidth=0.8)
        layers.append(thin.encode(x=x, y=y, detail="line:N"))
    layers += [
        base.mark_line(strokeWidth=2).encode(y=y),
        base.mark_rule(strokeWidth=1.3).encode(y="ci_low:Q", y2="ci_high:Q"),
        base.mark_point(filled=True, opacity=1, size=52).encode(y=y),
    ]
    if "text" in frame.columns:
        layers.append(_values(frame.drop_nulls("text"), x, years))
    return alt.LayerChart(layer=layers).properties(width=width, height=height)


def _values(frame: pl.DataFrame, x: alt.X, years: Sequence[int]) -> alt.Chart:
    """Write the texts where no line runs: before the first point, after the last, or else above."""
    is_first, is_last = pl.col("year") == years[0], pl.col("year") == years[-1]
    height = pl.when(is_first | is_last).then("estimate").otherwise("ci_high")
    offset = pl.when(is_first).then(-1).when(is_last).then(1).otherwise(0)
    texts = chart(
        frame.with_columns(estimate=height, side=offset), "at", "estimate", "side", "text"
    )
    marks = texts.mark_text(
        color=INK,
        aria=False,
        align=alt.ExprRef("['right', 'center', 'left'][datum.side + 1]"),
        dx=alt.ExprRef("7 * datum.side"),
        dy=alt.ExprRef("datum.side ? 0 : -8"),
    )
    return marks.encode(x=x, y="estimate:Q", text="text:N")
