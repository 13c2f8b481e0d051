"""A grid of countries by anything, shaded by a number."""

from collections.abc import Sequence

import altair as alt
import polars as pl

from pisalens.present.atlas import Atlas
from pisalens.present.figures.base import GREY, Chart, chart, country_axis, row_height


def heatmap(
    frame: pl.DataFrame,
    atlas: Atlas,
    countries: Sequence[str],
    columns: Sequence[str],
    legend: str,
    *,
    reverse: bool = False,
    marks_gaps: bool = False,
) -> Chart:
    """Draw the columns `name`, `column`, `value` and `tip`. A true `sure` gets a dot.

    With `marks_gaps`, a cell without a row gets a dash, which tells it from a value of zero.
    """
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
    x = alt.X("column:N", scale=alt.Scale(domain=list(columns)), axis=axis)
    y = country_axis(atlas, countries)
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
    shown = [name for name in ("name", "column", "value", "tip") if name in frame.columns]
    drawn: Chart = (
        chart(frame, *shown).mark_rect(aria="tip" in frame.columns).encode(color=shade, x=x, y=y)
    )
    if "sure" in frame.columns and frame["sure"].any():
        dots = chart(frame.filter("sure"), "name", "column")
        drawn += dots.mark_circle(
            size=14, fill="white", stroke="#1f2933", strokeWidth=0.7, opacity=1, aria=False
        ).encode(x=x, y=y)
    if marks_gaps:
        cells = pl.DataFrame({"name": [*map(atlas.name, countries)]}).join(
            pl.DataFrame({"column": columns}), how="cross"
        )
        gaps = cells.join(frame, ["name", "column"], "anti", maintain_order="left")
        if gaps.height:
            dashes = chart(gaps).mark_text(text="\N{EN DASH}", color=GREY, aria=False)
            drawn += dashes.encode(x=x, y=y)
    return drawn.properties(width=step * len(columns), height=height * len(countries))
