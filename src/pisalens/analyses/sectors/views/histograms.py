"""How public and private schools' students are spread, overall and within thirds of background."""

import altair as alt
import polars as pl

from pisalens.analyses.sectors.study import SectorsStudy
from pisalens.analyses.sectors.views.marks import (
    SECTOR,
    SECTOR_COLOUR,
    background_axis,
    picked_or_pooled,
    pool_name,
)
from pisalens.present.atlas import Atlas
from pisalens.present.figures.base import Chart, Figure, chart, panel


def _curves(frame: pl.DataFrame, title: str, width: int) -> Chart:
    """Draw each sector's histogram as a line, since bars would hide or tint each other."""
    middle = (pl.col("from") + pl.col("below")) / 2
    frame = frame.with_columns(
        sector=SECTOR, middle=middle.round_sig_figs(4), percent=pl.col("percent").round(2)
    )
    x = alt.X(
        "middle:Q", title=title, scale=alt.Scale(zero=False, nice=False), axis=alt.Axis(tickCount=5)
    )
    y = alt.Y("percent:Q", title="Percent of the sector's students")
    return (
        chart(
            frame.with_columns(tip=pl.format("{} schools", "sector")),
            "middle",
            "percent",
            "sector",
            "tip",
        )
        .mark_line(strokeWidth=2.5)
        .encode(x=x, y=y, color=SECTOR_COLOUR)
        .properties(width=width, height=180)
    )


def draw(study: SectorsStudy, atlas: Atlas) -> Chart | None:
    if study.sector_histograms is None:
        return None
    titles = (f"Score: {study.domain_label}", background_axis(study))
    parts = zip(study.sector_histograms.partition_by("variable"), titles, strict=False)
    both = alt.hconcat(*(_curves(part, title, 310) for part, title in parts))
    return both.properties(title=pool_name(study, atlas))


def draw_thirds(study: SectorsStudy, atlas: Atlas) -> Chart | None:
    if study.third_histograms is None:
        return None
    frame, name = picked_or_pooled(study.third_histograms, atlas)
    panels = [
        panel(
            _curves(part, f"Score: {study.domain_label}", 200), f"{part['third'][0]} of background"
        )
        for part in frame.partition_by("third")
    ]
    return alt.hconcat(*panels).resolve_scale(y="shared").properties(title=name)


FIGURE = Figure(
    "How are the sectors' scores and backgrounds spread?",
    "A line is highest where most of that sector's students are. The further right its hump, the "
    "higher their scores, or their background.",
    draw,
    is_diagnostic=True,
)
THIRDS = Figure(
    "How are scores spread among students of similar background?",
    "Background is cut so that public schools have a third of their students in each panel. The "
    "taller a hump, the more of that sector's students are in that third. The further right it "
    "lies, the higher they score.",
    draw_thirds,
    is_diagnostic=True,
)
