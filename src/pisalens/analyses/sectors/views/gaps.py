"""Countries ranked by the tie between score and background, and by private schools' lead."""

import polars as pl

from pisalens.analyses.sectors.compared import LIKE_SCHOOLS, LIKE_STUDENTS, RAW
from pisalens.analyses.sectors.study import SectorsStudy
from pisalens.analyses.sectors.tables import POOLED
from pisalens.present.atlas import Atlas
from pisalens.present.figures.base import (
    Chart,
    Figure,
    country_axis,
    intervals,
    rows_axis,
    with_interval,
)

GAPS = {
    RAW: "As observed",
    LIKE_STUDENTS: "Among like students",
    LIKE_SCHOOLS: "Among like students in like schools",
}


def country_gaps(study: SectorsStudy) -> pl.DataFrame:
    """Take each country's three gaps in the main score, whether sound or not."""
    if study.sector_gaps is None:
        return pl.DataFrame(schema=dict.fromkeys(("country", "gap", "flag", "series"), pl.String))
    frame = study.sector_gaps.filter(
        pl.col("gap").is_in([*GAPS]), pl.col("country") != POOLED, variable=study.domain
    )
    return frame.with_columns(series=pl.col("gap").replace(GAPS))


def score_gaps(study: SectorsStudy) -> pl.DataFrame | None:
    """Take the sound ones among them."""
    frame = country_gaps(study).filter(pl.col("flag").is_null())
    return None if frame.is_empty() else frame


def draw_correlations(study: SectorsStudy, atlas: Atlas) -> Chart:
    frame = study.sector_correlations.filter(pl.col("flag").is_null()).sort(
        "estimate", descending=True
    )
    title = f"Spearman's correlation of the score with {study.background_label}"
    if frame["country"].n_unique() == 1:
        frame = atlas.named(frame, with_interval(3)).with_columns(
            name=pl.format("{} schools", pl.col("schools").str.to_titlecase())
        )
        return intervals(frame, rows_axis(frame["name"].to_list()), title, zero=True).properties(
            title=atlas.name(frame["country"][0])
        )
    frame = atlas.named(frame.filter(schools="all"), with_interval(3))
    return intervals(frame, country_axis(atlas, frame["country"].to_list()), title, zero=True)


def draw(study: SectorsStudy, atlas: Atlas) -> Chart | None:
    if (frame := score_gaps(study)) is None:
        return None
    order = frame.filter(gap=RAW).sort("estimate", descending=True)["country"].to_list()
    frame = atlas.named(frame, pl.format("{} {}", "series", with_interval(1)))
    series = [name for name in GAPS.values() if name in frame["series"]]
    return intervals(
        frame,
        country_axis(atlas, order),
        "Private minus public, in score points",
        series=series,
        zero=True,
    )


CORRELATIONS = Figure(
    "How closely scores follow background",
    "At 0, background says nothing of a student's rank in the test; at 1, everything. Lines are "
    "95% intervals.",
    draw_correlations,
)
FIGURE = Figure(
    "Private schools' lead",
    "Right of zero, private schools score higher. Where the lead shrinks among like students and "
    "like schools, it goes with whom private schools enrol. Lines are 95% intervals. A mark is "
    "missing where that gap is withheld. Among many countries, a few intervals leave out zero by "
    "chance. The findings allow for that, so they may count fewer.",
    draw,
)
