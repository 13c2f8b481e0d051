"""How a ranking is shown: the countries in order of their mean."""

from collections import Counter
from collections.abc import Iterator

import altair as alt
import polars as pl

from pisalens.engine.estimates import Row, counted
from pisalens.errors import listing
from pisalens.present.atlas import Atlas
from pisalens.present.cells import sound_rows, with_se
from pisalens.present.figures.base import (
    GREY,
    Chart,
    Figure,
    chart,
    country_axis,
    intervals,
    with_interval,
)
from pisalens.present.figures.estimates import Axes, estimates_figure
from pisalens.present.results import Result
from pisalens.present.sentences import clear_sign, interval_words, sound_by_country
from pisalens.present.views import TitledTable, Views
from pisalens.text import split_codes


def _measure(result: Result) -> str:
    return "Mean score" if result.is_of_scores else result.title


def _number(result: Result, value: float) -> str:
    """Whole points suit a score. An answer's scale may be far shorter."""
    return f"{value:.0f}" if result.is_of_scores else f"{value:.2f}"


def draw(result: Result, atlas: Atlas) -> Chart | None:
    if result.by:
        return None
    frame = atlas.named(sound_rows(result), with_interval(1)).sort("estimate", descending=True)
    y = country_axis(atlas, frame["country"].to_list())
    points = intervals(frame, y, _measure(result))
    values = chart(
        frame.with_columns(text=pl.Series([_number(result, v) for v in frame["estimate"]])),
        "name",
        "ci_high",
        "text",
        "tip",
    )
    layers = [
        points,
        values.mark_text(align="left", dx=5, color=GREY, fontSize=10).encode(
            x="ci_high:Q", y=y, text="text:N"
        ),
    ]
    if not (breaks := frame.filter("above_next")).is_empty():
        below = alt.Y("name:N", bandPosition=1)
        rules = chart(breaks, "name").mark_rule(
            color=GREY, strokeDash=[2, 3], strokeWidth=0.7, aria=False
        )
        layers.insert(0, rules.encode(y=below))
    return alt.layer(*layers)


FIGURE = Figure(
    "Countries by their mean",
    "Each point is a mean, and its line the 95% interval. A dotted rule marks a country that lies "
    "significantly above the next; where there is none, their order could be chance.",
    draw,
)


def tables(result: Result, atlas: Atlas) -> Iterator[TitledTable]:
    alike = [
        listing(map(atlas.name, split_codes(codes or "")), 6)
        for codes in result.table["not_different_from"]
    ]
    frame = with_se(result.table, 1).with_columns(pl.Series("Cannot be told from", alike))
    yield TitledTable(
        f"{_measure(result)} (standard error)",
        frame.select(
            "rank",
            "country",
            *result.by,
            pl.col("text").alias("Mean"),
            *counted(result.respondents),
            "Cannot be told from",
        ),
    )


def findings(result: Result, atlas: Atlas) -> Iterator[str]:
    code = atlas.sole_country
    rows = sound_by_country(result, "mean")
    ranked = [row for row in rows.values() if row.country in atlas.names]
    if not result.is_of_scores:
        yield from _range_of_means(result, ranked, atlas)
    elif own := rows.get(code or ""):
        text = (
            f"{result.respondents.plural.capitalize()} in {atlas.name(own.country)} score "
            f"{own.pooled[0]:.0f} on average {interval_words(own)}"
        )
        for average in (row for row in rows.values() if row.country not in atlas.names):
            difference, name = (
                own.minus(average, ""),
                average.country.replace("Average", "countries' average"),
            )
            places = {1: "above", -1: "below"}
            text += (
                f", {abs(difference.pooled[0]):.0f} points {places[clear_sign(difference)]}"
                if clear_sign(difference)
                else ", which cannot be told from"
            )
            text += f" the {name} of {average.pooled[0]:.0f}"
        signs = Counter(clear_sign(row.minus(own, "")) for row in ranked if row is not own)
        text += "."
        if signs:
            text += (
                f" Scores are clearly higher in {signs[1] or 'none'} of the other countries, and "
                f"clearly lower in {signs[-1] or 'none'}."
            )
        yield text
    else:
        yield from _range_of_means(result, ranked, atlas)


def _range_of_means(result: Result, ranked: list[Row], atlas: Atlas) -> Iterator[str]:
    means = "mean scores" if result.is_of_scores else "means"
    if len(ranked) > 1 and clear_sign(ranked[0].minus(ranked[-1], "")):
        ends = [
            [row.country for row in ranked if not clear_sign(row.minus(end, ""))]
            for end in (ranked[0], ranked[-1])
        ]
        low, high = (_number(result, row.pooled[0]) for row in (ranked[-1], ranked[0]))
        yield (
            f"{means.capitalize()} run from {low} to {high}. They are highest in "
            f"{atlas.listed(ends[0])}, and lowest in {atlas.listed(ends[1])}."
        )
    elif len(ranked) > 1:
        yield f"The countries' {means} cannot be told apart."


VIEWS = Views(
    figures={"ranking": FIGURE, "estimates": estimates_figure(Axes())},
    tables=tables,
    findings=findings,
)
