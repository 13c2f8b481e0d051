"""Performance against equity, with a point for each country."""

from collections.abc import Iterator

import polars as pl

from pisalens.analyses.equity.request import MEAN_OF_ALL
from pisalens.present.atlas import Atlas
from pisalens.present.cells import sound_rows
from pisalens.present.figures.base import Chart, Figure
from pisalens.present.figures.scatter import Axis, country_points
from pisalens.present.results import Result
from pisalens.present.sentences import (
    amount,
    average_among,
    beside_average,
    digits_for,
    extremes,
    in_place,
    name_in_a_sentence,
    not_shown,
    sound_by_country,
)
from pisalens.present.terms import own_words, unit_of_variable

WIDTH, HEIGHT, FEWEST_POINTS = 620, 440, 3
STRENGTH = "strength"


def is_drawn(result: Result) -> bool:
    codes = sound_by_country(result, STRENGTH).keys() & sound_by_country(result, MEAN_OF_ALL).keys()
    return len(codes & result.country_names.keys()) >= FEWEST_POINTS


def draw(result: Result, atlas: Atlas) -> Chart | None:
    if not is_drawn(result):
        return None
    wide = sound_rows(result).pivot("term", index="country", values="estimate")
    points = wide.select("country", STRENGTH, score=MEAN_OF_ALL).drop_nulls()
    is_country = pl.col("country").is_in([*atlas.names])
    detail = pl.format(
        "mean {}, {}% goes with background", pl.col("score").round(1), pl.col(STRENGTH).round(1)
    )
    return country_points(
        atlas.named(points.filter(is_country), detail),
        Axis(STRENGTH, "Percent of the differences that goes with background", WIDTH),
        Axis("score", own_words("mean", unit_of_variable(result)).label, HEIGHT),
        points.filter(~is_country).drop("country"),
        atlas,
    )


def caption(result: Result) -> str:
    text = (
        "Each point is a country. The higher it lies, the better its results. The further left, "
        "the less they go with the family's social and economic background."
    )
    atlas = Atlas(result.country_names)
    if average := average_among(sound_by_country(result, STRENGTH).values(), atlas):
        text += f" The dashed lines mark {name_in_a_sentence(average.country, atlas)}."
    return f"{text} A name with no room shows when its country is chosen."


def strength_findings(result: Result, atlas: Atlas) -> Iterator[str]:
    rows = sound_by_country(result, STRENGTH)
    countries = [row for row in rows.values() if row.country in atlas.names]
    code = atlas.sole_country or atlas.sole_among([row.country for row in countries])
    digits, average = digits_for(rows.values()), average_among(rows.values(), atlas)
    what = f"the differences between {result.respondents.plural}' results"
    if own := rows.get(code or ""):
        yield (
            f"{in_place(own.country, atlas)}, {amount(own, digits, '%')} of {what} go with their "
            f"background{beside_average(own, average, atlas, digits, '%')}."
        )
    elif countries and not code:
        share = extremes(countries, atlas, digits, "%")
        yield f"The share of {what} that goes with their background runs {share}."


def findings(result: Result, atlas: Atlas) -> Iterator[str]:
    if not is_drawn(result):
        return
    if (code := atlas.sole_country) and code not in sound_by_country(result, STRENGTH):
        yield not_shown(code, (row for row in result.rows if row.term == STRENGTH), result, atlas)
    yield from strength_findings(result, atlas)


FIGURE = Figure(
    "Where are results both high and little tied to background?",
    caption,
    draw,
    findings=findings,
    has_narrow_layout=True,
)
