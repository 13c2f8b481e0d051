"""Bars that lie on their side, which a reader takes in more readily than points."""

from collections.abc import Mapping

import altair as alt
import polars as pl

from pisalens.present.figures.base import COLOURS, INK, chart, rows_axis

BLUE, UNSURE = COLOURS[5], "#cbd2d9"
"""Both are light, so that an interval's line shows on them."""


def bars(
    frame: pl.DataFrame,
    title: str | None,
    *,
    width: int,
    kinds: Mapping[str, str] | None = None,
    step: int = 22,
) -> alt.LayerChart:
    """Draw each `name` with its `estimate` and `tip`, in the order of the rows.

    `kinds` gives a colour for each value of `kind`. Any `ci_low` and `ci_high` make a line, and any
    `text` stands to the right.
    """
    extras = [name for name in ("ci_low", "ci_high", "kind", "text") if name in frame.columns]
    rounded = frame.with_columns(pl.col(pl.Float64).round_sig_figs(4))
    y = rows_axis()
    y["axis"]["labelPadding"] = 6
    base = chart(rounded, "name", "estimate", "tip", *extras).encode(y=y)
    colour: alt.Color | alt.ColorValue = alt.ColorValue(BLUE)
    if kinds:
        scale = alt.Scale(domain=[*kinds], range=[*kinds.values()])
        colour = alt.Color("kind:N", scale=scale, legend=alt.Legend(title=None))
    x = alt.X("estimate:Q", title=title, axis=alt.Axis(tickCount=max(width // 70, 3)), stack=None)
    layers = [base.mark_bar(height=step - 6).encode(x=x, color=colour)]
    if "ci_low" in extras:
        line = base.mark_rule(color=INK, strokeWidth=1.2)
        layers.append(line.encode(x="ci_low:Q", x2="ci_high:Q"))
    if "text" in extras:
        text = base.mark_text(align="left", dx=5, x="width", fontSize=11, color=INK)
        layers.append(text.encode(text="text:N"))
    return alt.LayerChart(layer=layers, width=width, height=alt.Step(step))
