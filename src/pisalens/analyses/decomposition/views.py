"""How a decomposition is shown: the parts that add up to each gap."""

from collections.abc import Iterator

import altair as alt
import polars as pl

from pisalens.analyses.decomposition.arithmetic import EXPLAINED, GAP, PART, UNEXPLAINED
from pisalens.engine.estimates import Row
from pisalens.present.atlas import Atlas
from pisalens.present.cells import (
    cells_axis,
    leading_country,
    named_cells,
    pivot_terms,
    sole_place,
    sound_rows,
)
from pisalens.present.figures.base import (
    COLOURS,
    INK,
    WIDTH,
    Chart,
    Figure,
    chart,
    intervals,
    legend_columns,
    reference_line,
    row_height,
    rows_axis,
    with_interval,
)
from pisalens.present.results import Result
from pisalens.present.sentences import clear_sign
from pisalens.present.views import TitledTable, Views

LIGHT_GREY = "#c3cad2"
MOST_COLOURED, MOST_COMPARED, MOST_SENTENCES = 8, 12, 4


def draw_bars(result: Result, atlas: Atlas) -> Chart | None:
    """Stack each gap's parts from zero, those that raise it to the right."""
    frame = named_cells(result, atlas, pl.format("{} {}", "term", with_interval(2)))
    frame = frame.filter((pl.col("term") == EXPLAINED).any().over("name"))
    gaps = frame.filter(term=GAP)
    if gaps.height < 2:
        return None
    terms = _variables(result)
    # The bars must add up, which they cannot where a variable's part is unknown.
    is_complete = frame["term"].is_in(terms).sum() == len(terms) * gaps.height
    terms = terms if is_complete and len(terms) <= MOST_COLOURED else [EXPLAINED]
    labels = {term: _label(term) for term in (*terms, UNEXPLAINED)}
    value = pl.col("estimate")
    end = value.cum_sum().over("name", value > 0)
    parts = (
        frame.filter(pl.col("term").is_in([*labels]))
        .sort(pl.col("term") == UNEXPLAINED, maintain_order=True)
        .with_columns(start=end - value, end=end, part=pl.col("term").replace(labels))
    )
    y, names = cells_axis(gaps, atlas), [*labels.values()]
    colour = alt.Color(
        "part:N",
        scale=alt.Scale(domain=names, range=[*COLOURS[: len(terms)], LIGHT_GREY]),
        legend=alt.Legend(title=None, columns=legend_columns(names)),
    )
    x = alt.X("start:Q", title=_axis_title(result), axis=alt.Axis(tickCount=8))
    bars = chart(parts, "name", "start", "end", "part", "tip").mark_bar()
    whole = chart(gaps, "name", "estimate", "ci_low", "ci_high", "tip").encode(y=y)
    return alt.layer(
        bars.encode(x=x, x2="end:Q", y=y, color=colour),
        reference_line(0),
        whole.mark_rule(color=INK).encode(x="ci_low:Q", x2="ci_high:Q"),
        whole.mark_point(color=INK, filled=True, opacity=1).encode(x="estimate:Q"),
    ).properties(
        title=sole_place(frame, atlas), width=WIDTH, height=row_height(gaps.height) * gaps.height
    )


def draw_parts(result: Result, atlas: Atlas) -> Chart | None:
    """Show every term of one country, or of the average, with its interval."""
    frame = sound_rows(result)
    if not (code := leading_country(frame, atlas)):
        return None
    frame = atlas.named(frame.filter(country=code), pl.format("{} {}", "term", with_interval(2)))
    series = frame["series"].unique(maintain_order=True).to_list()
    if len(series) > MOST_COMPARED:
        return None
    terms = sorted(frame["term"].unique(maintain_order=True), key=UNEXPLAINED.__eq__)
    labels = {t: f"by {_label(t)}" if t.startswith(PART) else t.capitalize() for t in terms}
    drawn = intervals(
        frame.with_columns(name=pl.col("term").replace(labels)),
        rows_axis([*labels.values()]),
        _axis_title(result),
        series=series if len(series) > 1 else (),
        zero=True,
    )
    place = [atlas.name(code), *(series if len(series) == 1 and result.by[1:] else ())]
    return drawn.properties(title=", ".join(place))


def _variables(result: Result) -> list[str]:
    """The terms of whole variables, without those of their categories."""
    terms = [*dict.fromkeys(row.term for row in result.rows if row.term.startswith(PART))]
    return [term for term in terms if not any(term.startswith(f"{own}[") for own in terms)]


def _label(term: str) -> str:
    return term.removeprefix(PART) if term.startswith(PART) else term.capitalize()


def _axis_title(result: Result) -> str:
    comparisons = result.groups[-1]
    return comparisons[0] if len(comparisons) == 1 else "Difference"


def tables(result: Result, atlas: Atlas) -> Iterator[TitledTable]:
    terms = {row.term: row.term for row in result.rows}
    frame = pivot_terms(result, terms, 2).rename({"series": "comparison"})
    yield TitledTable("The gap and its parts (standard error)", frame)


def findings(result: Result, atlas: Atlas) -> Iterator[str]:
    if not (code := leading_country(sound_rows(result), atlas)):
        return
    cells: dict[tuple[str, ...], dict[str, Row]] = {}
    for row in result.rows:
        if row.country == code and row.is_sound:
            cells.setdefault(row.group, {})[row.term] = row
    place = f"In {atlas.name(code)}" if code in atlas.names else "On average across countries"
    for (*group, comparison), rows in [*cells.items()] if len(cells) <= MOST_SENTENCES else ():
        if not {GAP, EXPLAINED, UNEXPLAINED} <= rows.keys():
            continue
        gap, explained, left = (rows[term] for term in (GAP, EXPLAINED, UNEXPLAINED))
        within = f" ({', '.join(group)})" if group else ""
        yield (
            f"{place}{within}, the difference {comparison} is {_amount(gap)}. "
            f"{_verdict(gap, explained)} {_amount(explained)}. With those variables held equal, "
            f"the difference is {_amount(left)}."
        )


def _verdict(gap: Row, explained: Row) -> str:
    if not clear_sign(explained):
        return "The variables in the model account for no clear part of it:"
    if clear_sign(gap) == clear_sign(explained) and abs(explained.pooled[0]) < abs(gap.pooled[0]):
        return "The variables in the model account for a part of it:"
    return "The variables in the model would by themselves lead to a difference of"


def _amount(row: Row) -> str:
    assert row.estimate
    own = row.estimate.summary
    digits = 1 if own.se >= 0.5 else 2 if own.se >= 0.05 else 3
    value, low, high = (f"{each:z.{digits}f}" for each in (own.estimate, own.ci_low, own.ci_high))
    return f"{value} (95% interval {low} to {high})"


def methods(result: Result) -> Iterator[str]:
    yield (
        "The difference was decomposed after Oaxaca and Blinder, with the coefficients of one "
        "weighted linear model for both sides that includes an indicator of the side. A variable's "
        "part is the difference in its means times its coefficients, and the unexplained part is "
        "the indicator's coefficient. The parts describe associations, not causes."
    )


VIEWS = Views(
    figures={
        "decomposition": Figure(
            "",
            "Each point is a difference, with its 95% interval. The bars are its parts: those to "
            "the right of zero, less those to the left, add up to the point.",
            draw_bars,
            stand_in="parts",
        ),
        "parts": Figure(
            "",
            "The variables' parts add up to the explained part, and that and the unexplained part "
            "to the gap. Each line is a 95% interval.",
            draw_parts,
        ),
    },
    tables=tables,
    findings=findings,
    methods=methods,
)
