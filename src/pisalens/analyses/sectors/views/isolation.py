"""How far the least and the most advantaged students have schools to themselves."""

from collections.abc import Iterator

import altair as alt
import polars as pl

from pisalens.analyses.sectors.segregation import BETWEEN, PERCENT, QUARTERS, isolation_term
from pisalens.analyses.sectors.study import SectorsStudy
from pisalens.analyses.sectors.views.phrases import Finding, quarter_names, when
from pisalens.errors import listing
from pisalens.present.atlas import Atlas
from pisalens.present.figures.base import (
    Chart,
    Figure,
    country_axis,
    intervals,
    panel,
    with_interval,
)
from pisalens.present.sentences import capitalised

PARTS = ("In all", "Between public and private")
SCALE = "On a scale from 0 (evenly mixed) to 1 (in schools of their own)"


def _sound(study: SectorsStudy) -> pl.DataFrame | None:
    """Take the sound rows of the countries that have the index."""
    if study.segregation is None:
        return None
    has_index = (pl.col("term") == isolation_term("bottom")).any().over("country")
    sound = study.segregation.drop_nulls("se").filter(has_index)
    return sound if sound.height else None


def _has_parts(sound: pl.DataFrame) -> bool:
    return isolation_term("bottom", BETWEEN) in sound["term"]


def draw(study: SectorsStudy, atlas: Atlas) -> Chart | None:
    if (sound := _sound(study)) is None:
        return None
    order = sound.filter(term=isolation_term("bottom")).sort("estimate", descending=True)["country"]
    panels = []
    for quarter in QUARTERS:
        terms = {isolation_term(quarter): PARTS[0], isolation_term(quarter, BETWEEN): PARTS[1]}
        own = sound.filter(pl.col("term").is_in([*terms]))
        frame = atlas.named(
            own.with_columns(series=pl.col("term").replace(terms)),
            pl.format("{} {}", "series", with_interval(3)),
        )
        rows, series = country_axis(atlas, order.to_list()), PARTS if _has_parts(sound) else ()
        drawn = intervals(frame, rows, "Isolation", series=series, zero=True, width=260)
        panels.append(panel(drawn, capitalised(quarter_names(study)[quarter])))
    both = alt.hconcat(*panels).resolve_scale(x="shared")
    return both.properties(title=atlas.name(order[0])) if len(order) == 1 else both


def caption(study: SectorsStudy) -> str:
    text = (
        "Isolation is 0 if a quarter of the students is spread evenly over the schools, and 1 if "
        "it has schools to itself. Each line through a point is its 95% interval."
    )
    if (sound := _sound(study)) is not None and _has_parts(sound):
        text += (
            " The second point is the part of it that lies between public and private schools, "
            "where there are enough of both."
        )
    return text


def findings(study: SectorsStudy, atlas: Atlas) -> Iterator[str]:
    if (sound := _sound(study)) is None:
        return
    code = atlas.sole_country or atlas.sole_among(sound["country"].to_list())
    if not code:
        yield _range(study, sound, atlas)
    elif code in sound["country"]:
        yield from _of_country(study, sound.filter(country=code), atlas.in_a_sentence(code))
    else:
        yield capitalised(
            f"{atlas.in_a_sentence(code)} is not shown: the data hold too few of its schools with "
            "students whose background is known."
        )


def _range(study: SectorsStudy, sound: pl.DataFrame, atlas: Atlas) -> str:
    rising = sound.filter(term=isolation_term("bottom")).sort("estimate")
    low, high = (
        f"{value:z.2f} in {atlas.in_a_sentence(code)}"
        for code, value in rising.select("country", "estimate")[[0, -1]].rows()
    )
    name = quarter_names(study)["bottom"]
    return f"{SCALE}, the isolation of the {name}{when(study)} runs from {low} to {high}."


def _of_country(study: SectorsStudy, rows: pl.DataFrame, place: str) -> Iterator[str]:
    found = {row["term"]: Finding.of(row) for row in rows.iter_rows(named=True)}
    levels, parts = [], []
    for quarter, name in quarter_names(study).items():
        if whole := found.get(isolation_term(quarter)):
            levels.append(f"{whole.estimate:z.2f} for the {name} ({whole.interval(2)})")
        if part := found.get(isolation_term(quarter, PERCENT)):
            part = part.as_percent()
            parts.append(f"{part.estimate:.0f}% for the {name} ({part.interval(0)}%)")
    yield f"{SCALE}, isolation in {place}{when(study)} is {listing(levels)}."
    if parts:
        yield f"The part of it that lies between public and private schools is {listing(parts)}."


FIGURE = Figure(
    "Do students of different backgrounds go to the same schools?", caption, draw, findings=findings
)
