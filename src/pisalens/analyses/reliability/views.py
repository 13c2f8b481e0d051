"""How a scale's reliability is shown: alpha in each country, and what each item adds."""

from collections.abc import Iterable, Iterator

import altair as alt
import polars as pl

from pisalens.analyses.reliability.request import ALPHA, ITEM_TOTAL, WITHOUT, runs_against
from pisalens.analyses.statistic_axes import AXES
from pisalens.engine.estimates import Row
from pisalens.errors import listing
from pisalens.present.atlas import Atlas
from pisalens.present.cells import (
    cells_axis,
    digits_by_term,
    named_cells,
    number_texts,
    one_at_a_time,
    pivot_terms,
    sole_place,
    sound_rows,
)
from pisalens.present.estimate_findings import estimate_findings, leading_rows
from pisalens.present.figures.base import (
    GREY,
    Chart,
    Figure,
    chart,
    panel,
    rows_axis,
    with_interval,
)
from pisalens.present.figures.estimates import MOST_SERIES, POINTS_AND_LINES, valued_intervals
from pisalens.present.results import Result
from pisalens.present.sentences import clear_sign, in_place
from pisalens.present.views import TitledTable, Views

DETAIL = pl.format("{} {}", "term", with_interval(3))
PANEL_WIDTH = 250


def draw_alpha(result: Result, atlas: Atlas) -> Chart | None:
    frame = named_cells(result, atlas, DETAIL).filter(term=ALPHA)
    if frame.height < 2:
        return None
    frame = frame.with_columns(number_texts(frame, digits_by_term(result.rows)))
    drawn = valued_intervals(frame, cells_axis(frame, atlas), "Cronbach's alpha")
    turned = _reversed(result.rows)
    warning = f"Lowered by items that seem reversed: {listing(turned)}" if turned else ""
    return drawn.properties(title=" · ".join(filter(None, [sole_place(frame, atlas), warning])))


def draw_items(result: Result, atlas: Atlas) -> Chart | None:
    frame = atlas.named(sound_rows(result), DETAIL)
    series = frame["series"].unique(maintain_order=True).to_list()
    if not 0 < len(series) <= MOST_SERIES:
        return None
    texts = number_texts(frame, digits_by_term(result.rows))
    frame, name = one_at_a_time(frame.with_columns(texts), atlas)
    turned = [f"{row.country} {item}" for row in result.rows for item in _reversed([row])]
    compared, panels = series if len(series) > 1 else (), []
    headings = {ITEM_TOTAL: "Correlation with the other items", WITHOUT: "Alpha without the item"}
    for prefix, heading in headings.items():
        own = frame.filter(pl.col("term").str.starts_with(prefix))
        if own.is_empty():
            continue
        item = pl.col("term").str.strip_prefix(prefix)
        is_turned = pl.format("{} {}", "country", item).is_in(turned)
        own = own.with_columns(name=pl.when(is_turned).then(item + " (reversed?)").otherwise(item))
        drawn = valued_intervals(
            own, rows_axis(), None, series=compared, zero=prefix == ITEM_TOTAL, width=PANEL_WIDTH
        )
        if prefix == WITHOUT and not compared:
            whole = chart(frame.filter(term=ALPHA), "estimate").mark_rule(color=GREY, aria=False)
            drawn.layer = [whole.encode(x="estimate:Q"), *drawn.layer]
            heading += " (grey line: with all)"
        panels.append(panel(drawn, heading))
    return alt.hconcat(*panels).properties(title=name) if panels else None


def _has_alpha_figure(result: Result) -> bool:
    return sum(row.term == ALPHA and row.is_sound for row in result.rows) > 1


def of_alpha(result: Result, atlas: Atlas) -> Iterable[str]:
    is_drawn = _has_alpha_figure(result)
    return estimate_findings(AXES["reliability"], result, atlas) if is_drawn else ()


def of_items(result: Result, atlas: Atlas) -> Iterator[str]:
    if not _has_alpha_figure(result):
        yield from estimate_findings(AXES["reliability"], result, atlas)
    rows = leading_rows([row for row in result.rows if row.is_sound and not row.group], atlas)
    whole = next((row for row in rows if row.term == ALPHA), None)
    without = [row for row in rows if row.term.startswith(WITHOUT)]
    if not (whole and without):
        return
    poor = [r.term.removeprefix(WITHOUT) for r in without if clear_sign(r.minus(whole, "")) > 0]
    claim = "no item clearly lowers alpha"
    if poor:
        claim = f"alpha would be clearly higher without {' or '.join(poor)}"
    yield f"{in_place(whole.country, atlas)}, {claim}."
    if turned := _reversed(rows):
        yield f"These run against the others, and may need reverse(): {listing(turned)}."


def _reversed(rows: Iterable[Row]) -> list[str]:
    items = ((row.term.removeprefix(ITEM_TOTAL), row.flags) for row in rows)
    return [*dict.fromkeys(item for item, flags in items if runs_against(item) in flags)]


def tables(result: Result, atlas: Atlas) -> Iterator[TitledTable]:
    yield TitledTable(
        "Cronbach's alpha (standard error)", pivot_terms(result, {ALPHA: ALPHA}, 3, atlas)
    )
    terms = dict.fromkeys(row.term for row in result.rows)
    for prefix, title in (
        (ITEM_TOTAL, "Each item's correlation with the sum of the others"),
        (WITHOUT, "Alpha without each item"),
    ):
        if items := {term: term.removeprefix(prefix) for term in terms if term.startswith(prefix)}:
            yield TitledTable(f"{title} (standard error)", pivot_terms(result, items, 3, atlas))


def methods(result: Result) -> Iterator[str]:
    who = result.respondents.plural
    among = "both items of each pair" if result.run.settings.get("pairwise") else "every item"
    yield (
        f"Cronbach's alpha rests on the items' weighted covariances among the {who} who answered "
        f"{among}. An item-total correlation is that of an item with the sum of the others."
    )


VIEWS = Views(
    figures={
        "alpha": Figure(
            "Do the items measure one thing?",
            "Cronbach's alpha tells how well the items agree: the nearer to 1, the better, and 0.7 "
            f"is commonly taken as enough. {POINTS_AND_LINES}",
            draw_alpha,
            stand_in="items",
            findings=of_alpha,
            leads=True,
        ),
        "items": Figure(
            "Does each item fit with the others?",
            "Cronbach's alpha tells how well the items agree, up to 1. An item fits poorly if its "
            "correlation with the others is near or below zero, or if alpha is higher without it. "
            f"{POINTS_AND_LINES}",
            draw_items,
            findings=of_items,
        ),
    },
    tables=tables,
    methods=methods,
)
