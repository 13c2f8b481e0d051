"""How much of each sector lies in the range of background that both share."""

from collections.abc import Iterator

import altair as alt
import polars as pl

from pisalens.analyses.sectors.compared import SECTORS
from pisalens.analyses.sectors.study import SectorsStudy
from pisalens.analyses.sectors.views.marks import SECTOR, SECTOR_COLOUR
from pisalens.analyses.sectors.views.words import why_not_compared
from pisalens.engine.estimates import SMALL_CELL
from pisalens.present.atlas import Atlas
from pisalens.present.figures.base import Chart, Figure, chart, country_axis, panel, row_height
from pisalens.present.sentences import capitalised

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


def findings(study: SectorsStudy, atlas: Atlas) -> Iterator[str]:
    if study.overlap is None or not (code := atlas.sole_country):
        return
    rows, name = (
        study.overlap.filter(pl.col("flag").ne_missing(SMALL_CELL)),
        atlas.in_a_sentence(code),
    )
    if rows.height and code not in rows["country"]:
        yield capitalised(f"{name} is not shown: {why_not_compared(study, code)}.")
    for shared in rows.filter(country=code, level="schools").iter_rows(named=True):
        yield (
            f"In {name}, {shared['private_percent']:.0f}% of private schools' students attend a "
            "school whose mean background is in the range that both sectors share, as do "
            f"{shared['public_percent']:.0f}% of public schools'."
        )


FIGURE = Figure(
    "Can public and private schools be compared like with like?",
    "The shared range holds the backgrounds that are found in both public and private schools. "
    "The further left a mark, the fewer of that sector's students have their like in the other.",
    draw,
    findings=findings,
    is_diagnostic=True,
)
