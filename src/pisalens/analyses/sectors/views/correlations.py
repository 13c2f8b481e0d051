"""Countries in order of the tie between score and background."""

import polars as pl

from pisalens.analyses.sectors.study import SectorsStudy
from pisalens.analyses.sectors.tables import POOLED
from pisalens.analyses.sectors.views.marks import SECTOR, TOGETHER
from pisalens.analyses.sectors.views.phrases import what_lines_are
from pisalens.present.atlas import Atlas
from pisalens.present.figures.base import (
    Chart,
    Figure,
    country_axis,
    intervals,
    rows_axis,
    with_interval,
)


def draw(study: SectorsStudy, atlas: Atlas) -> Chart:
    frame = study.sector_correlations.filter(pl.col("flag").is_null())
    frame = frame.with_columns(pl.col("country").replace(POOLED, TOGETHER))
    frame = atlas.named(frame.sort("estimate", descending=True), with_interval(3))
    title = f"Correlation of the score with {study.background_label}"
    if frame["country"].n_unique() == 1:
        frame = frame.with_columns(name=pl.format("{} schools", SECTOR))
        drawn = intervals(frame, rows_axis(frame["name"].to_list()), title, zero=True)
        return drawn.properties(title=atlas.name(frame["country"][0]))
    frame = frame.filter(schools="all")
    return intervals(frame, country_axis(atlas, frame["country"].to_list()), title, zero=True)


FIGURE = Figure(
    "How closely do scores follow background?",
    lambda study: (
        "At 0, background says nothing of a student's rank in the test; at 1, everything. "
        + what_lines_are(study)
    ),
    draw,
    is_diagnostic=True,
)
