"""How a decomposition is shown: the parts that add up to each gap."""

from collections.abc import Iterator

import altair as alt
import polars as pl

from pisalens.analyses.decomposition.arithmetic import EXPLAINED, GAP, PART, UNEXPLAINED
from pisalens.analyses.statistic_axes import MODEL_AXES
from pisalens.engine.estimates import Row
from pisalens.present.atlas import Atlas
from pisalens.present.cells import (
    cells_axis,
    named_cells,
    number_texts,
    one_at_a_time,
    pivot_terms,
    sole_place,
    sound_rows,
)
from pisalens.present.estimate_findings import among_group, leading_rows
from pisalens.present.figures.base import (
    COLOURS,
    INK,
    WIDTH,
    Chart,
    Figure,
    chart,
    legend_columns,
    reference_line,
    row_height,
    rows_axis,
    with_interval,
)
from pisalens.present.figures.estimates import POINTS_AND_LINES, valued_intervals
from pisalens.present.results import Result
from pisalens.present.sentences import (
    amount,
    clear_sign,
    digits_for,
    in_place,
    not_shown,
)
from pisalens.present.terms import Topic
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
    labels = {term: _label(term, result) for term in (*terms, UNEXPLAINED)}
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
    """Show every term of the picked country, or of the average, with its interval."""
    frame = atlas.named(sound_rows(result), pl.format("{} {}", "term", with_interval(2)))
    series = frame["series"].unique(maintain_order=True).to_list()
    if not 0 < len(series) <= MOST_COMPARED:
        return None
    terms = sorted(frame["term"].unique(maintain_order=True), key=UNEXPLAINED.__eq__)
    labels = {
        t: f"of which by {_label(t, result)}" if t.startswith(PART) else _label(t, result)
        for t in terms
    }
    texts = number_texts(frame, dict.fromkeys(terms, _digits(result)))
    frame, name = one_at_a_time(
        frame.with_columns(texts, name=pl.col("term").replace(labels)), atlas
    )
    drawn = valued_intervals(
        frame,
        rows_axis([*labels.values()]),
        _axis_title(result),
        series=series if len(series) > 1 else (),
        zero=True,
    )
    place = [name, *(series if len(series) == 1 and result.by[1:] else ())]
    return drawn.properties(title=", ".join(place))


def _digits(result: Result) -> int:
    """The parts add up, so all have the decimals of the explained part, whose error is small."""
    return digits_for(row for row in result.rows if row.term == EXPLAINED and row.is_sound)


def _variables(result: Result) -> list[str]:
    """The terms of whole variables, without those of their categories."""
    terms = [*dict.fromkeys(row.term for row in result.rows if row.term.startswith(PART))]
    return [term for term in terms if not any(term.startswith(f"{own}[") for own in terms)]


def _label(term: str, result: Result) -> str:
    if not term.startswith(PART):
        return term.capitalize()
    name = term.removeprefix(PART)
    return MODEL_AXES.words([name], Topic.of(result))[name].label


def _axis_title(result: Result) -> str:
    comparisons = result.groups[-1]
    return _in_words(comparisons[0]) if len(comparisons) == 1 else "Difference"


def _in_words(comparison: str) -> str:
    return comparison.replace(" - ", " minus ") if comparison.count(" - ") == 1 else comparison


def tables(result: Result, atlas: Atlas) -> Iterator[TitledTable]:
    terms = {
        term: ("Explained by " if term.startswith(PART) else "") + _label(term, result)
        for term in dict.fromkeys(row.term for row in result.rows)
    }
    frame = pivot_terms(result, terms, _digits(result) + 1, atlas).rename({"Group": "Comparison"})
    yield TitledTable("The gap and its parts (standard error)", frame)


def findings(result: Result, atlas: Atlas) -> Iterator[str]:
    own = leading_rows([row for row in result.rows if row.is_sound], atlas)
    if not own and (code := atlas.sole_country):
        yield not_shown(code, result.rows, result, atlas)
    cells: dict[tuple[str, ...], dict[str, Row]] = {}
    for row in own:
        cells.setdefault(row.group, {})[row.term] = row
    digits = _digits(result)
    for (*group, comparison), rows in [*cells.items()] if len(cells) <= MOST_SENTENCES else ():
        if not {GAP, EXPLAINED, UNEXPLAINED} <= rows.keys():
            continue
        gap, explained, left = (rows[term] for term in (GAP, EXPLAINED, UNEXPLAINED))
        yield (
            f"{in_place(gap.country, atlas)}{among_group(group)}, the gap of "
            f"“{_in_words(comparison)}” is {amount(gap, digits)}. {_verdict(gap, explained)} "
            f"{amount(explained, digits)}. With those variables held equal, the gap is "
            f"{amount(left, digits)}."
        )


def _verdict(gap: Row, explained: Row) -> str:
    if not clear_sign(explained):
        return "The variables in the model account for no clear part of it:"
    if clear_sign(gap) == clear_sign(explained) and abs(explained.pooled[0]) < abs(gap.pooled[0]):
        return "The variables in the model account for a part of it:"
    return "The variables in the model would by themselves lead to a gap of"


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
            "What makes up each gap?",
            "Each black point is a gap, with its 95% interval. The coloured bars are the parts "
            "that go with the two sides' differences in the variables, and the grey bar is the "
            "rest. Those to the right of zero, less those to the left, add up to the point.",
            draw_bars,
            stand_in="parts",
        ),
        "parts": Figure(
            "How much of the gap do the variables explain?",
            "The explained part goes with the two sides' differences in the variables. The "
            "unexplained part would remain if the sides were alike in them, and the two add up to "
            f"the gap. {POINTS_AND_LINES}",
            draw_parts,
            findings=findings,
            leads=True,
        ),
    },
    tables=tables,
    methods=methods,
)
