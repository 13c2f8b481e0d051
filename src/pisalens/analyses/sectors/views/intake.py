"""Whom the sectors enrol: their students by third of public schools' background."""

from collections.abc import Iterator

import altair as alt
import polars as pl

from pisalens.analyses.sectors.measures import THIRDS
from pisalens.analyses.sectors.study import SectorsStudy
from pisalens.analyses.sectors.tables import POOLED
from pisalens.analyses.sectors.views.marks import SECTOR
from pisalens.analyses.sectors.views.phrases import Finding, when
from pisalens.analyses.sectors.views.words import why_not_compared
from pisalens.present.atlas import Atlas
from pisalens.present.figures.base import INK, WIDTH, Chart, Figure, chart, rows_axis
from pisalens.present.figures.picked import ALL_COUNTRIES, about, picked_name
from pisalens.present.sentences import capitalised

SHADES = ["#fdae6b", "#e4e7eb", "#9ecae1"]
LEAST_LABELLED = 7
"""A bar of a smaller percentage has no room for its number."""


def sound_thirds(study: SectorsStudy) -> pl.DataFrame | None:
    """Take the countries in which both sectors are large enough.

    The pool would mislead: it compares the private schools of some countries with the public
    schools of others.
    """
    if study.sector_thirds is None:
        return None
    sound = study.sector_thirds.filter(
        pl.col("flag").is_null().all().over("country"), pl.col("country") != POOLED
    )
    return sound if sound.height else None


def draw(study: SectorsStudy, atlas: Atlas) -> Chart | None:
    if (rows := sound_thirds(study)) is None:
        return None
    value = pl.col("estimate")
    end = value.cum_sum().over("country", "schools")
    rows = atlas.named(rows, pl.format("{} schools, {}: {}%", SECTOR, "third", value.round(1)))
    rows = rows.with_columns(
        start=end - value,
        middle=end - value / 2,
        end=end,
        text=pl.Series([f"{v:.0f}%" if v >= LEAST_LABELLED else "" for v in rows["estimate"]]),
    )
    frame = about(rows.with_columns(name=pl.format("{} schools", SECTOR)))
    if rows["country"].n_unique() > 1:
        private = rows.filter(schools="private").sort(
            value.last().over("country"), descending=True, maintain_order=True
        )
        frame = pl.concat([frame, about(private, ALL_COUNTRIES)])
    base = chart(frame, "name", "start", "middle", "end", "third", "text", "tip")
    base = base.encode(y=rows_axis())
    x = alt.X(
        "start:Q",
        title="Percent of the sector's students",
        scale=alt.Scale(domain=[0, 100]),
        axis=alt.Axis(tickCount=5),
    )
    colour = alt.Color("third:N", scale=alt.Scale(domain=THIRDS, range=SHADES), title="Background")
    return alt.layer(
        base.mark_bar().encode(x=x, x2="end:Q", color=colour),
        base.mark_text(color=INK, fontSize=10).encode(x="middle:Q", text="text:N"),
    ).properties(width=WIDTH, height=alt.Step(20), title=picked_name(atlas, "Private schools only"))


def findings(study: SectorsStudy, atlas: Atlas) -> Iterator[str]:
    if (rows := sound_thirds(study)) is None:
        return
    top = rows.filter(schools="private", third=THIRDS[-1]).sort("estimate")
    claim = "a background as high as that of the top third in public schools"
    if not (code := atlas.sole_country or atlas.sole_among(top["country"].to_list())):
        low, high = (
            f"{value:.0f}% in {atlas.in_a_sentence(country)}"
            for country, value in top.select("country", "estimate")[[0, -1]].rows()
        )
        yield f"Of private schools' students{when(study)}, from {low} to {high} have {claim}."
    elif code in top["country"]:
        share = Finding.of(top.filter(country=code).row(0, named=True)).as_percent()
        interval = f" ({share.interval(0)}%)" if study.settings.by_design else ""
        yield (
            f"In {atlas.in_a_sentence(code)}{when(study)}, {share.estimate:.0f}% of private "
            f"schools' students{interval} have {claim}."
        )
    else:
        reason = why_not_compared(study, code)
        yield capitalised(f"{atlas.in_a_sentence(code)} is not shown: {reason}.")


FIGURE = Figure(
    "Whom do public and private schools enrol?",
    "A country's public-school students are cut into three equal groups by their background. "
    "Private schools' students are then put into the same groups. If both sectors enrolled alike, "
    "each group would hold a third of them too.",
    draw,
    findings=findings,
)
