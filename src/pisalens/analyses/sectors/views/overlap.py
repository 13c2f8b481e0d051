"""How much of each sector lies in the range of background that both share."""

import altair as alt
import polars as pl

from pisalens.analyses.sectors.compared import SECTORS
from pisalens.analyses.sectors.study import SectorsStudy
from pisalens.analyses.sectors.views.histograms import SECTOR, SECTOR_COLOUR
from pisalens.engine.estimates import SMALL_CELL
from pisalens.present.atlas import Atlas
from pisalens.present.figures.base import Chart, Figure, chart, country_axis, panel, row_height

LEVELS = {"students": "By their own background", "schools": "By their school's mean background"}


def draw(study: SectorsStudy, atlas: Atlas) -> Chart | None:
    if study.overlap is None:
        return None
    rows = study.overlap.filter(pl.col("flag").ne_missing(SMALL_CELL))
    if rows.is_empty():
        return None
    by_overlap = rows.sort("level", "private_percent", descending=[False, True])
    order = by_overlap["country"].unique(maintain_order=True).to_list()
    frame = pl.concat(
        rows.select("country", "level", schools=pl.lit(name), percent=f"{name}_percent")
        for name in SECTORS
    ).with_columns(sector=SECTOR)
    frame = atlas.named(frame, pl.format("{} {}%", "sector", pl.col("percent").round(1)))
    x = alt.X("percent:Q", title="Percent in the shared range", scale=alt.Scale(domain=[0, 100]))
    shape = alt.Shape(
        "sector:N", scale=alt.Scale(domain=["Public", "Private"]), legend=alt.Legend(title=None)
    )
    panels = [
        panel(
            chart(own, "name", "percent", "sector", "tip")
            .mark_point(filled=True, opacity=0.85, size=46)
            .encode(x=x, y=country_axis(atlas, order), color=SECTOR_COLOUR, shape=shape)
            .properties(width=260, height=row_height(len(order)) * len(order)),
            title,
        )
        for level, title in LEVELS.items()
        if (own := frame.filter(level=level)).height
    ]
    return alt.hconcat(*panels)


FIGURE = Figure(
    "How many students have their like in the other sector",
    "The shared range holds the backgrounds that are found in both public and private schools. "
    "The further left a mark, the fewer of that sector's students can be compared like with like.",
    draw,
)
