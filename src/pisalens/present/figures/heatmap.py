"""A grid of countries by anything, shaded by a number."""

import json
from collections.abc import Sequence

import altair as alt
import polars as pl

from pisalens.present.atlas import Atlas
from pisalens.present.figures.base import (
    GREY,
    INK,
    NARROW_WIDTH,
    Chart,
    chart,
    country_axis,
    row_height,
)

WIDTH, NARROW_NAMES = 620, 105
NARROWEST_NAMED, NARROWEST_DOTTED, WIDEST = 11, 8, 48
"""The widths of a column, in pixels."""
MOST_NAMED = (NARROW_WIDTH - NARROW_NAMES - 30) // NARROWEST_NAMED
"""So many columns keep their names on a phone."""


def heatmap(
    frame: pl.DataFrame,
    atlas: Atlas,
    countries: Sequence[str],
    columns: Sequence[str],
    legend: str,
    *,
    dot: str = "",
    unnamed: str = "",
    reverse: bool = False,
    marks_gaps: bool = False,
) -> Chart:
    """Draw the columns `name`, `column`, `value` and `tip`, narrowly if the atlas asks.

    A true `sure` gets a dot, which `dot` explains. `unnamed` heads columns that are too narrow for
    their names. With `marks_gaps`, a cell without a row gets a dash, which tells it from a zero.
    """
    room = MOST_NAMED * NARROWEST_NAMED if atlas.is_narrow else WIDTH
    step = min(room / len(columns), WIDEST)
    is_named = step >= NARROWEST_NAMED
    axis = alt.Axis(
        title=None if is_named else unnamed,
        labels=is_named,
        orient="top",
        labelAngle=-90 if step < 16 or atlas.is_narrow else -45,
        labelAlign="left",
        labelBaseline="middle",
        ticks=False,
        domain=False,
        labelFontSize=10 if step < 13 else 11,
    )
    x = alt.X("column:N", scale=alt.Scale(domain=list(columns)), axis=axis)
    y = country_axis(atlas, countries)
    if atlas.is_narrow:
        y["axis"]["labelLimit"] = NARROW_NAMES
    shade = alt.Color(
        "value:Q",
        scale=alt.Scale(
            range=["#f7fbff", "#6baed6", "#08306b"],
            domainMin=0,
            clamp=True,
            reverse=reverse,
            interpolate="rgb",
        ),
        legend=alt.Legend(title=legend, gradientLength=190, tickCount=4),
    )
    shown = [name for name in ("name", "column", "value", "tip") if name in frame.columns]
    drawn: Chart = (
        chart(frame, *shown).mark_rect(aria="tip" in frame.columns).encode(color=shade, x=x, y=y)
    )
    if dot and step >= NARROWEST_DOTTED and frame["sure"].any():
        key = alt.Shape(
            "key:N",
            scale=alt.Scale(range=["circle"]),
            legend=alt.Legend(
                title=None,
                orient="bottom" if atlas.is_narrow else "top",
                symbolSize=20,
                labelExpr=json.dumps(dot),
            ),
        )
        dots = chart(frame.filter("sure"), "name", "column").mark_point(
            size=16, fill="white", stroke=INK, strokeWidth=0.7, opacity=1, aria=False
        )
        drawn += dots.transform_calculate(key="1").encode(x=x, y=y, shape=key)
    if marks_gaps:
        cells = pl.DataFrame({"name": [*map(atlas.name, countries)]}).join(
            pl.DataFrame({"column": columns}), how="cross"
        )
        gaps = cells.join(frame, ["name", "column"], "anti", maintain_order="left")
        if gaps.height:
            dashes = chart(gaps).mark_text(text="\N{EN DASH}", color=GREY, aria=False)
            drawn += dashes.encode(x=x, y=y)
    height = row_height(len(countries)) * len(countries)
    return drawn.properties(width=round(step * len(columns)), height=height)
