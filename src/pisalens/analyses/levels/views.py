"""How proficiency levels are shown: to the left and to the right of the baseline."""

from collections.abc import Iterator

import altair as alt
import polars as pl

from pisalens.engine.estimates import OECD_AVERAGE
from pisalens.present.atlas import Atlas
from pisalens.present.cells import pivot_terms, sound_rows
from pisalens.present.figures.base import (
    WIDTH,
    Chart,
    Figure,
    chart,
    country_axis,
    reference_line,
    row_height,
    with_interval,
)
from pisalens.present.figures.estimates import Axes, estimates_figure
from pisalens.present.results import Result
from pisalens.present.sentences import interval_words, sound_by_country
from pisalens.present.views import TitledTable, Views

BELOW = ["#7f2704", "#a63603", "#d94801", "#f16913", "#fdae6b"]
ABOVE = ["#c6dbef", "#9ecae1", "#4292c6", "#2171b5", "#08306b"]


def draw(result: Result, atlas: Atlas) -> Chart | None:
    if result.by or result.scale is None or (frame := sound_rows(result)).is_empty():
        return None
    levels, baseline = result.scale.names, result.scale.baseline
    low = (
        frame.filter(term=result.scale.below_baseline).select("country", low="estimate").sort("low")
    )
    frame = frame.filter(pl.col("term").is_in(levels)).join(
        low, on="country", maintain_order="left"
    )
    frame = frame.with_columns(end=pl.col("estimate").cum_sum().over("country") - pl.col("low"))
    frame = atlas.named(
        frame.with_columns(start=pl.col("end") - pl.col("estimate")),
        pl.format("{} {}", "term", with_interval(1, "%")),
    )
    colours = alt.Scale(domain=levels, range=BELOW[-baseline:] + ABOVE[-(len(levels) - baseline) :])
    bars = (
        chart(frame, "name", "start", "end", "term", "tip")
        .mark_bar()
        .encode(
            x=alt.X(
                "start:Q",
                title=f"Percent of {result.respondents.plural} below and from {levels[baseline]}",
                axis=alt.Axis(labelExpr="abs(datum.value)", tickCount=8),
            ),
            x2="end:Q",
            y=country_axis(atlas, low["country"].to_list()),
            color=alt.Color("term:N", scale=colours, legend=alt.Legend(title=None, columns=5)),
        )
    )
    return (bars + reference_line(0)).properties(
        width=WIDTH, height=max(row_height(low.height) * low.height, 28)
    )


FIGURE = Figure(
    "Proficiency levels",
    "Each bar is 100% of a country. The part to the left of the line falls short of the baseline "
    "level.",
    draw,
)


def tables(result: Result, atlas: Atlas) -> Iterator[TitledTable]:
    headings = {row.term: row.term for row in result.rows}
    yield TitledTable("Percent at each level (standard error)", pivot_terms(result, headings, 1))


def findings(result: Result, atlas: Atlas) -> Iterator[str]:
    code = atlas.sole_country
    if result.scale is None:
        return
    term = result.scale.below_baseline
    rows = sound_by_country(result, term)
    average = next((country for country in rows if country not in atlas.names), "")
    if not (row := rows.get(code or average)):
        return
    if code:
        place = atlas.name(code)
    else:
        place = "the average OECD country" if average == OECD_AVERAGE else "the average country"
    yield (
        f"In {place}, {row.pooled[0]:.0f}% of {result.respondents.plural} "
        f"{interval_words(row, '%')} fall short of the baseline, {term.removeprefix('Below ')}."
    )


VIEWS = Views(
    figures={"levels": FIGURE, "estimates": estimates_figure(Axes())},
    tables=tables,
    findings=findings,
)
