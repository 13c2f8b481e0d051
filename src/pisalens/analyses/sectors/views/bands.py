"""The median score in each band of background, by sector."""

import altair as alt
import polars as pl

from pisalens.analyses.sectors.study import SectorsStudy
from pisalens.analyses.sectors.views.histograms import SECTOR, SECTOR_COLOUR
from pisalens.present.atlas import Atlas
from pisalens.present.figures.base import (
    Chart,
    Figure,
    chart,
    panel,
    with_interval,
)

PANELS = 4


def draw(study: SectorsStudy, atlas: Atlas) -> Chart | None:
    if study.sector_bands is None:
        return None
    private = study.sector_bands.group_by("country").agg(
        pl.col("students").filter(pl.col("schools") == "private").sum()
    )
    codes = private.sort("students", "country", descending=True)["country"].to_list()
    shown = [
        *dict.fromkeys(code for code in (codes[0], atlas.focus or "", *codes) if code in codes)
    ][:PANELS]
    middle = (pl.col("background_from") + pl.col("background_below")) / 2
    frame = study.sector_bands.with_columns(sector=SECTOR, middle=middle)
    frame = atlas.named(
        frame,
        pl.format(
            "{}, {} to {}: {}", "sector", "background_from", "background_below", with_interval(1)
        ),
    )
    panels: list[Chart] = []
    for code in shown:
        base = chart(
            frame.filter(country=code), "middle", "estimate", "ci_low", "ci_high", "sector", "tip"
        ).encode(
            x=alt.X(
                "middle:Q",
                title=study.background_label,
                scale=alt.Scale(zero=False, padding=12),
                axis=alt.Axis(tickCount=6),
            ),
            color=SECTOR_COLOUR,
        )
        y = alt.Y("estimate:Q", title="Median score", scale=alt.Scale(zero=False))
        layers = (
            base.mark_line(point=True).encode(y=y),
            base.mark_rule().encode(y="ci_low:Q", y2="ci_high:Q"),
        )
        panels.append(panel(alt.layer(*layers).properties(width=300, height=190), atlas.name(code)))
    return alt.concat(*panels, columns=2).resolve_scale(x="shared", y="shared")


FIGURE = Figure(
    "Median score by band of background",
    "Where the two lines lie together, students of like background score alike in both sectors. "
    "Of several countries, it shows all together, the one in focus, and those with most private "
    "students in the sample.",
    draw,
)
