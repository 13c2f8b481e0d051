"""How public and private schools' students are spread, overall and within thirds of background."""

import altair as alt
import polars as pl

from pisalens.analyses.sectors.study import SectorsStudy
from pisalens.present.atlas import Atlas
from pisalens.present.figures.base import (
    COLOURS,
    Chart,
    Figure,
    chart,
    panel,
)
from pisalens.present.figures.picked import ABOUT, ALL_COUNTRIES, about, per_country, picked_name

SECTOR = pl.col("schools").str.to_titlecase()
SECTOR_COLOUR = alt.Color(
    "sector:N",
    scale=alt.Scale(domain=["Public", "Private"], range=COLOURS[:2]),
    legend=alt.Legend(title=None, symbolOpacity=1),
)


def _histogram(frame: pl.DataFrame, title: str, width: int, first: bool) -> Chart:
    frame = frame.with_columns(sector=SECTOR).with_columns(
        tip=pl.format(
            "{}, {} to {}: {}%",
            "sector",
            pl.col("from").round(1),
            pl.col("below").round(1),
            pl.col("percent").round(1),
        )
    )
    return (
        chart(frame, "from", "below", "percent", "sector", "tip")
        .mark_rect(opacity=0.5)
        .encode(
            x=alt.X(
                "from:Q",
                title=title,
                scale=alt.Scale(zero=False, nice=False),
                axis=alt.Axis(tickCount=5),
            ),
            x2="below:Q",
            y=alt.Y("percent:Q", title="Percent of the sector's students" if first else None),
            y2=alt.datum(0),
            color=SECTOR_COLOUR,
        )
        .properties(width=width, height=180)
    )


def draw(study: SectorsStudy, atlas: Atlas) -> Chart | None:
    if study.sector_histograms is None:
        return None
    parts = zip(
        study.sector_histograms.partition_by("variable"),
        (study.domain_label, study.background_label),
        strict=False,
    )
    return alt.hconcat(
        *(_histogram(part, title, 310, n == 0) for n, (part, title) in enumerate(parts))
    )


def draw_thirds(study: SectorsStudy, atlas: Atlas) -> Chart | None:
    if study.third_histograms is None or study.sector_thirds is None:
        return None
    codes = study.third_histograms["country"].unique(maintain_order=True).to_list()
    graded = [] if study.grades is None else study.grades["country"].to_list()
    usual = next(code for code in (*graded, *codes) if code in codes)
    bars, shares = (
        pl.concat([about(frame), about(frame.filter(country=usual), ALL_COUNTRIES)])
        for frame in (study.third_histograms, study.sector_thirds)
    )
    panels: list[Chart] = []
    for part in bars.partition_by("third"):
        pairs = shares.filter(third=part["third"][0]).group_by(ABOUT).agg("estimate").sort(ABOUT)
        texts = {
            c: f"{pair[0]:.0f}% of public, {pair[1]:.0f}% of private" for c, pair in pairs.rows()
        }
        title = [part["third"][0], per_country(texts)]
        panels.append(panel(_histogram(part, study.domain_label, 215, not panels), title))
    name = picked_name(atlas, otherwise=atlas.name(usual))
    return alt.hconcat(*panels).resolve_scale(y="shared").properties(title=name)


FIGURE = Figure(
    "Public and private schools' students",
    "Each sector's students, over all the data. Where one colour stands out, "
    "that sector has the larger share of its students.",
    draw,
)
THIRDS = Figure(
    "Scores by sector, within thirds of background",
    "Background is cut so that public schools have a third of their students in each panel; a "
    "heading gives each sector's share. If private schools' bars grow to the right but lie over "
    "the same scores, their lead comes from whom they enrol.",
    draw_thirds,
)
