"""The median score in each band of background, by sector."""

from collections.abc import Iterator

import altair as alt
import polars as pl

from pisalens.analyses.sectors.study import SectorsStudy
from pisalens.analyses.sectors.tables import POOLED
from pisalens.analyses.sectors.views.marks import (
    SECTOR,
    SECTOR_COLOUR,
    background_axis,
    picked_or_pooled,
)
from pisalens.analyses.sectors.views.phrases import what_lines_are
from pisalens.present.atlas import Atlas
from pisalens.present.figures.base import WIDTH, Chart, Figure, chart, with_interval
from pisalens.present.sentences import capitalised


def draw(study: SectorsStudy, atlas: Atlas) -> Chart | None:
    if study.sector_bands is None:
        return None
    middle = (pl.col("background_from") + pl.col("background_below")) / 2
    # The sectors stand a little apart, so that their intervals do not hide each other.
    apart = (pl.col("background_below") - middle) / 20
    side = pl.when(schools="private").then(1).otherwise(-1)
    tip = pl.format(
        "{}, {} to {}: {}", SECTOR, "background_from", "background_below", with_interval(1)
    )
    rows = study.sector_bands.with_columns(sector=SECTOR, middle=middle + side * apart, tip=tip)
    frame, name = picked_or_pooled(rows, atlas)
    x = alt.X(
        "middle:Q",
        title=background_axis(study),
        scale=alt.Scale(zero=False, padding=12),
        axis=alt.Axis(tickCount=6),
    )
    y = alt.Y("estimate:Q", title="Score of the middle student", scale=alt.Scale(zero=False))
    base = chart(frame, "middle", "estimate", "ci_low", "ci_high", "sector", "tip")
    base = base.encode(x=x, color=SECTOR_COLOUR)
    return alt.layer(
        base.mark_line(point=True).encode(y=y),
        base.mark_rule().encode(y="ci_low:Q", y2="ci_high:Q"),
    ).properties(width=WIDTH, height=240, title=name)


def caption(study: SectorsStudy) -> str:
    text = (
        "Students are put into bands by their background, and each point is the score of a band's "
        "middle student. Where the two colours lie together, students of similar background score "
        f"alike in both sectors. {what_lines_are(study)} Bands with few students are left out."
    )
    if study.sector_bands is not None and POOLED in study.sector_bands["country"]:
        text += (
            " With all countries together, a gap also reflects where private schools are common."
        )
    return text


def findings(study: SectorsStudy, atlas: Atlas) -> Iterator[str]:
    """Say why a sector is missing. The size of the gap is told beside the figure of the gaps."""
    if study.sector_bands is None or not (code := atlas.sole_country):
        return
    name = atlas.in_a_sentence(code)
    sectors = study.sector_bands.filter(country=code)["schools"].unique()
    if sectors.is_empty():
        yield capitalised(f"{name} is not shown: no band has enough students of a known sector.")
    elif len(sectors) == 1:
        yield f"In {name}, only {sectors[0]} schools have enough students in a band to be shown."


FIGURE = Figure(
    "Do students of similar background score alike in both sectors?",
    caption,
    draw,
    findings=findings,
)
