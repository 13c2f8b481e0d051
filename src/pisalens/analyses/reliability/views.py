"""How a scale's reliability is shown: alpha in each country, and what each item adds."""

from collections.abc import Iterable, Iterator

import altair as alt
import polars as pl

from pisalens.analyses.reliability.request import ALPHA, ITEM_TOTAL, WITHOUT, runs_against
from pisalens.engine.estimates import Row
from pisalens.errors import listing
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
    Chart,
    Figure,
    intervals,
    panel,
    reference_line,
    rows_axis,
    with_interval,
)
from pisalens.present.figures.estimates import MOST_SERIES
from pisalens.present.results import Result
from pisalens.present.views import TitledTable, Views

DETAIL = pl.format("{} {}", "term", with_interval(3))
PANEL_WIDTH = 250


def draw_alpha(result: Result, atlas: Atlas) -> Chart | None:
    frame = named_cells(result, atlas, DETAIL).filter(term=ALPHA)
    if frame.height < 2:
        return None
    drawn = intervals(frame, cells_axis(frame, atlas), "Cronbach's alpha")
    turned = _reversed(result.rows)
    warning = f"Lowered by items that seem reversed: {listing(turned)}" if turned else ""
    return drawn.properties(title=" · ".join(filter(None, [sole_place(frame, atlas), warning])))


def draw_items(result: Result, atlas: Atlas) -> Chart | None:
    frame = sound_rows(result)
    if not (code := leading_country(frame, atlas)):
        return None
    frame = atlas.named(frame.filter(country=code), DETAIL)
    series = frame["series"].unique(maintain_order=True).to_list()
    if len(series) > MOST_SERIES:
        return None
    turned = _reversed(row for row in result.rows if row.country == code)
    marked = {item: f"{item} (reversed?)" for item in turned}
    alphas, panels = frame.filter(term=ALPHA)["estimate"], []
    headings = {ITEM_TOTAL: "Correlation with the other items", WITHOUT: "Alpha without the item"}
    for prefix, heading in headings.items():
        own = frame.filter(pl.col("term").str.starts_with(prefix))
        if own.is_empty():
            continue
        own = own.with_columns(name=pl.col("term").str.strip_prefix(prefix).replace(marked))
        y = rows_axis(own["name"].unique(maintain_order=True).to_list())
        compared, zero = series if len(series) > 1 else (), prefix == ITEM_TOTAL
        drawn = intervals(own, y, None, series=compared, zero=zero, width=PANEL_WIDTH)
        if prefix == WITHOUT and len(alphas) == 1:
            drawn, heading = drawn + reference_line(alphas[0]), f"{heading} (all: {alphas[0]:.2f})"
        panels.append(panel(drawn, heading))
    return alt.hconcat(*panels).properties(title=atlas.name(code)) if panels else None


def _reversed(rows: Iterable[Row]) -> list[str]:
    items = ((row.term.removeprefix(ITEM_TOTAL), row.flags) for row in rows)
    return [*dict.fromkeys(item for item, flags in items if runs_against(item) in flags)]


def tables(result: Result, atlas: Atlas) -> Iterator[TitledTable]:
    yield TitledTable("Cronbach's alpha (standard error)", pivot_terms(result, {ALPHA: ALPHA}, 3))
    terms = dict.fromkeys(row.term for row in result.rows)
    for prefix, title in (
        (ITEM_TOTAL, "Each item's correlation with the sum of the others"),
        (WITHOUT, "Alpha without each item"),
    ):
        if items := {term: term.removeprefix(prefix) for term in terms if term.startswith(prefix)}:
            yield TitledTable(f"{title} (standard error)", pivot_terms(result, items, 3))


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
            "Reliability of the scale",
            "Each point is Cronbach's alpha, and its line the 95% interval. The nearer it is to 1, "
            "the more the items agree.",
            draw_alpha,
            stand_in="items",
        ),
        "items": Figure(
            "What each item adds to the scale",
            "An item fits poorly if it correlates little with the others, or if alpha is higher "
            "without it. Each line is a 95% interval.",
            draw_items,
        ),
    },
    tables=tables,
    methods=methods,
)
