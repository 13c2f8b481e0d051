"""A grid of countries by anything, shaded by a number."""

from collections.abc import Sequence
from typing import Any

import altair as alt
import polars as pl

from pisalens.present.figures.base import Chart, View, chart, row_height


def heatmap(
    frame: pl.DataFrame,
    view: View,
    countries: Sequence[str],
    columns: Sequence[str],
    legend: str,
    *,
    reverse: bool = False,
) -> Chart:
    """From `name`, `column`, `value` and `tip`; a true `sure` gets a dot."""
    height = row_height(len(countries))
    step = max(min(620 // len(columns), 44), 9)
    axis = alt.Axis(
        title=None,
        orient="top",
        labelAngle=-90 if step < 16 else -45,
        labelAlign="left",
        labelBaseline="middle",
        ticks=False,
        domain=False,
        labelFontSize=min(11, step - 1),
    )
    place: dict[str, Any] = {
        "x": alt.X("column:N", scale=alt.Scale(domain=list(columns)), axis=axis),
        "y": view.country_axis(countries),
    }
    shade = alt.Color(
        "value:Q",
        scale=alt.Scale(
            range=["#f7fbff", "#6baed6", "#08306b"],
            domainMin=0,
            clamp=True,
            reverse=reverse,
            interpolate="rgb",
        ),
        legend=alt.Legend(title=legend, orient="bottom", gradientLength=220, tickCount=4),
    )
    drawn: Chart = (
        chart(frame, "name", "column", "value", *["tip"] * ("tip" in frame.columns))
        .mark_rect(aria="tip" in frame.columns)
        .encode(color=shade, **place)
    )
    if "sure" in frame.columns and frame["sure"].any():
        dots = chart(frame.filter("sure"), "name", "column")
        drawn += dots.mark_circle(
            size=14, fill="white", stroke="#1f2933", strokeWidth=0.7, opacity=1, aria=False
        ).encode(**place)
    return drawn.properties(width=step * len(columns), height=height * len(countries))
