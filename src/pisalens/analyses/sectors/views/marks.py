"""What the sectors' figures share: their colours, and whose rows they show."""

import altair as alt
import polars as pl

from pisalens.analyses.sectors.study import SectorsStudy
from pisalens.analyses.sectors.tables import POOLED
from pisalens.present.atlas import Atlas
from pisalens.present.cells import one_at_a_time
from pisalens.present.figures.base import COLOURS
from pisalens.present.figures.picked import picked_name

TOGETHER = "All countries together"
SECTOR = pl.col("schools").str.to_titlecase()
SECTOR_COLOUR = alt.Color(
    "sector:N",
    scale=alt.Scale(domain=["Public", "Private"], range=COLOURS[:2]),
    legend=alt.Legend(title=None, symbolOpacity=1),
)


def picked_or_pooled(frame: pl.DataFrame, atlas: Atlas) -> tuple[pl.DataFrame, str]:
    """Have a figure show the picked country's rows, or else the pool's, and name which."""
    return one_at_a_time(frame, atlas)[0], picked_name(atlas, otherwise=TOGETHER)


def pool_name(study: SectorsStudy, atlas: Atlas) -> str:
    """Name the students of a figure that is drawn once for all the data."""
    codes = study.sector_means["country"].unique(maintain_order=True)
    return TOGETHER if POOLED in codes else ", ".join(map(atlas.name, codes))


def background_axis(study: SectorsStudy) -> str:
    """Title an axis of background. On a variable of the user's own, low need not be deprived."""
    label = study.background_label
    return label if study.settings.background else f"{label}: less to more advantaged"
