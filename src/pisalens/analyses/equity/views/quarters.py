"""The mean score in each socio-economic quarter."""

from collections.abc import Iterator

import altair as alt
import polars as pl

from pisalens.analyses.equity.request import GAP, QUARTERS
from pisalens.analyses.equity.views import scatter
from pisalens.analyses.statistic_axes import AXES, QUARTER_NAMES
from pisalens.present.atlas import Atlas
from pisalens.present.figures.base import (
    WIDTH,
    Chart,
    Figure,
    chart,
    country_axis,
    row_height,
    rows_axis,
)
from pisalens.present.figures.estimates import POINTS_AND_LINES, valued_intervals, worded_rows
from pisalens.present.results import Result
from pisalens.present.sentences import (
    Tally,
    average_among,
    clear_sign,
    digits_for,
    extremes,
    in_place,
    name_in_a_sentence,
    not_shown,
    size,
    sound_by_country,
    unclear,
)
from pisalens.present.terms import own_words, unit_of_variable

SHADES = ["#d94801", "#fdae6b", "#9ecae1", "#08519c"]


def draw(result: Result, atlas: Atlas) -> Chart | None:
    rows = worded_rows(AXES["equity"], result, atlas)
    frame = rows.filter(pl.col("term").is_in(QUARTERS))
    if result.by or frame.is_empty():
        return None
    names, title = [*QUARTER_NAMES.values()], own_words("mean", unit_of_variable(result)).label
    codes = frame["country"].unique(maintain_order=True).to_list()
    if len(codes) == 1:
        drawn = valued_intervals(frame.with_columns(name="label"), rows_axis(names[::-1]), title)
        return drawn.properties(title=atlas.name(codes[0]))
    widest_first = rows.filter(term=GAP).sort("estimate", descending=True)["country"]
    base = chart(frame, "name", "estimate", "label", "tip").encode(
        x=alt.X("estimate:Q", title=title, scale=alt.Scale(zero=False)),
        y=country_axis(atlas, [*dict.fromkeys([*widest_first, *codes])]),
    )
    lines = base.mark_line(color="#cbd2d9", aria=False).encode(detail="name:N")
    points = base.mark_circle(size=55, opacity=1).encode(
        color=alt.Color("label:N", scale=alt.Scale(domain=names, range=SHADES), title=None)
    )
    return (lines + points).properties(width=WIDTH, height=row_height(len(codes)) * len(codes))


def caption(result: Result) -> str:
    text = (
        f"A country's {result.respondents.plural} are split into four equal groups by their "
        "family's social and economic background, where it is known. The further apart the "
        "points, the more results follow background."
    )
    if len(sound_by_country(result, QUARTERS[0])) > 1:
        return f"{text} The widest gap is at the top."
    return f"{text} {POINTS_AND_LINES}"


def findings(result: Result, atlas: Atlas) -> Iterator[str]:
    if not result.by:
        yield from _gaps(result, atlas)
    if not scatter.is_drawn(result):
        yield from scatter.strength_findings(result, atlas)


def _gaps(result: Result, atlas: Atlas) -> Iterator[str]:
    rows = sound_by_country(result, GAP)
    countries = [row for row in rows.values() if row.country in atlas.names]
    code = atlas.sole_country or atlas.sole_among([row.country for row in countries])
    digits, unit = digits_for(rows.values()), unit_of_variable(result).of_difference
    subject = f"the most advantaged quarter of {result.respondents.plural}"
    verb = "score" if result.is_of_scores else "are"
    average = average_among(rows.values(), atlas)
    if code and code not in rows:
        yield not_shown(code, (r for r in result.rows if r.term == GAP), result, atlas)
        return
    if code:
        own = rows[code]
        claim = f"do not differ clearly from the least advantaged {unclear(own, digits)}"
        if sign := clear_sign(own):
            side = f"{'above' if sign > 0 else 'below'} the least advantaged"
            claim = f"{verb} {size(own, digits, unit, side)}"
        text = f"{in_place(code, atlas)}, {subject} {claim}."
        if average and sign > 0 and average.pooled[0] > 0:
            words = {
                1: "clearly wider than",
                -1: "clearly narrower than",
                0: "not clearly different from",
            }
            text += (
                f" That gap is {words[clear_sign(own.minus(average, ''))]} "
                f"{name_in_a_sentence(average.country, atlas)} of {average.pooled[0]:.{digits}f}."
            )
        yield text
    elif countries:
        codes, claim = (
            [row.country for row in countries],
            f"{verb} clearly {{}} the least advantaged",
        )
        counted = Tally.of(countries).words("above", "below", codes, claim)
        yield f"T{subject[1:]} {counted}. The gap runs {extremes(countries, atlas, digits, unit)}."


FIGURE = Figure(
    "How far apart are the most and the least advantaged?",
    caption,
    draw,
    findings=findings,
    leads=True,
)
