"""How much finer grids add to the divergence between countries."""

import altair as alt
import polars as pl

from pisalens.analyses.network.study import NetworkStudy, latest
from pisalens.present.atlas import Atlas
from pisalens.present.figures.base import ACCENT, COLOURS, Chart, Figure, chart, panel


def draw(study: NetworkStudy, atlas: Atlas) -> Chart:
    size, panels = study.networks["quantiles"][0], []
    for column, title in (
        ("jsd", "How much the countries differ (bits)"),
        ("increment", "What the last step adds (bits)"),
    ):
        frame = (
            latest(study.grid_jsd)
            .drop_nulls(column)
            .with_columns(
                tip=pl.format("{} boxes on a side: {}", "quantiles", pl.col(column).round(4))
            )
        )
        x = alt.X(
            "quantiles:Q", title="Boxes on each side of the grid", scale=alt.Scale(domain=[2, 16])
        )
        y = alt.Y(f"{column}:Q", title=None)
        line = (
            chart(frame)
            .mark_line(point=alt.OverlayMarkDef(color=COLOURS[0]), color=COLOURS[0])
            .encode(x=x, y=y)
        )
        used = (
            chart(frame.filter(quantiles=size))
            .mark_circle(size=110, color=ACCENT, opacity=1)
            .encode(x=x, y=y)
        )
        panels.append(panel((line + used).properties(width=300, height=180), title))
    return alt.hconcat(*panels)


FIGURE = Figure(
    "Is the clusters' grid fine enough?",
    "A finer grid of background by score shows more of the differences between countries, as "
    "measured by the Jensen-Shannon divergence. Once a further step adds little, it adds mostly "
    "chance. The large point is the grid that was used.",
    draw,
    is_diagnostic=True,
)
