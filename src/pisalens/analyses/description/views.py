"""How a description is shown: one table for all variables, and a panel for each."""

from collections.abc import Iterator
from dataclasses import replace

import altair as alt
import polars as pl

from pisalens.analyses.description.request import MISSING
from pisalens.analyses.statistic_axes import AXES
from pisalens.engine.estimates import Row
from pisalens.present.atlas import Atlas
from pisalens.present.cells import in_order, named_cells, sole_place, table_digits
from pisalens.present.estimate_findings import estimate_findings
from pisalens.present.figures.base import (
    COLOURS,
    GREY,
    WIDTH,
    Chart,
    Figure,
    chart,
    intervals,
    legend_columns,
    nothing,
    row_height,
    rows_axis,
    with_interval,
)
from pisalens.present.figures.estimates import estimates_figure, left_out
from pisalens.present.per_variable import by_variable, named
from pisalens.present.results import Result
from pisalens.present.terms import Axes
from pisalens.present.views import TitledTable, Views

PALE_BLUE = "#cfe3f1"
MOST_GROUP_COLUMNS = 8


def draw(result: Result, atlas: Atlas) -> Chart | None:
    frame = named_cells(result, atlas, pl.format("{} {}", "term", with_interval(2)))
    known = frame.filter(pl.col("term") != MISSING)
    if known.is_empty() or known["term"].n_unique() > len(COLOURS):
        return None
    names = frame["name"].unique(maintain_order=True).to_list()
    y = rows_axis(names)
    layers = _spread(known, y) if _is_number(result) else _stacked(known, y, result)
    missing = frame.filter(term=MISSING).with_columns(
        text=pl.format("{}% missing", pl.col("estimate").round(1))
    )
    shares = chart(missing, "name", "text", "tip").mark_text(align="left", dx=8, color=GREY)
    return alt.layer(*layers, shares.encode(x=alt.value("width"), y=y, text="text:N")).properties(
        title=sole_place(frame, atlas), width=WIDTH, height=row_height(len(names)) * len(names)
    )


def _spread(frame: pl.DataFrame, y: alt.Y) -> list[Chart]:
    means = frame.filter(term="mean")
    spread = frame.filter(term="sd").join(means.select("name", mean="estimate"), on="name")
    spread = spread.with_columns(
        low=pl.col("mean") - pl.col("estimate"), high=pl.col("mean") + pl.col("estimate")
    )
    title = "Mean, and one standard deviation to each side"
    band = chart(spread, "name", "low", "high", "tip").mark_bar(color=PALE_BLUE)
    x = alt.X("low:Q", title=title, scale=alt.Scale(zero=False))
    return [band.encode(x=x, x2="high:Q", y=y), intervals(means, y, title)]


def _stacked(frame: pl.DataFrame, y: alt.Y, result: Result) -> list[Chart]:
    categories = frame["term"].unique(maintain_order=True).to_list()
    end = pl.col("estimate").cum_sum().over("name")
    frame = frame.with_columns(start=end - pl.col("estimate"), end=end)
    title = f"Percent of {result.respondents.plural} with a value"
    bars = chart(frame, "name", "start", "end", "term", "tip").mark_bar()
    colour = alt.Color(
        "term:N",
        scale=alt.Scale(domain=categories, range=COLOURS),
        legend=alt.Legend(title=None, columns=legend_columns(categories)),
    )
    x = alt.X("start:Q", title=title, scale=alt.Scale(domain=[0, 100]), axis=alt.Axis(tickCount=5))
    return [bars.encode(x=x, x2="end:Q", y=y, color=colour)]


def _is_number(result: Result) -> bool:
    return {row.term for row in result.rows} == {"mean", "sd", MISSING}


def tables(result: Result, atlas: Atlas) -> Iterator[TitledTable]:
    """Give each statistic a row, and each group a column."""
    records = []
    for name, own in by_variable(result).items():
        assert isinstance(own, Result)
        headings = {MISSING: "Missing (%)"} | (
            {"mean": "Mean", "sd": "Standard deviation"} if _is_number(own) else {}
        )
        variable = named(result, name) or own.title.rpartition(": ")[0]
        digits = table_digits(own.rows)
        for row in own.rows:
            group = ", ".join(row.group) or "All"
            heading = headings.get(row.term, f"{row.term} (%)")
            records.append((row.country, variable, heading, group, _cell(row, digits[row.term])))
            if row.term == MISSING:
                everyone = f"{result.respondents.plural.capitalize()}, with or without a value"
                records.append((row.country, variable, everyone, group, f"{row.students:,}"))
    columns = ["country", "variable", "statistic", "group", "value"]
    frame = pl.DataFrame(records, dict.fromkeys(columns, pl.String), orient="row")
    frame = in_order(frame, atlas)[0]
    groups = {*frame["group"]}
    if len(groups) <= MOST_GROUP_COLUMNS and groups.isdisjoint(columns):
        frame = frame.pivot("group", index=columns[:3], values="value")
    yield TitledTable("Description (standard error)", frame)


def _cell(row: Row, digits: int) -> str | None:
    value, se = row.pooled
    return f"{value:z.{digits}f} ({se:.{digits}f})" if row.is_sound else None


def caption(result: Result) -> str:
    parts = [own for own in by_variable(result).values() if isinstance(own, Result)]
    sizes = [len({row.term for row in own.rows}) - 1 for own in parts if not _is_number(own)]
    sentences = []
    if len(sizes) < len(parts):
        sentences.append(
            "A point is a mean, with its 95% interval. The band around it reaches one standard "
            "deviation to each side, and so shows how widely the values spread."
        )
    if any(0 < size <= len(COLOURS) for size in sizes):
        sentences.append("A bar of several colours shares out all who have a value by category.")
    if any(size > len(COLOURS) for size in sizes):
        sentences.append(f"Variables of over {len(COLOURS)} categories are only in the table.")
    sentences += ["At the right is the percentage who have no value.", left_out(result)]
    return " ".join(filter(None, sentences))


def findings(result: Result, atlas: Atlas) -> Iterator[str]:
    """Give a number's mean, or the shares of categories."""
    is_number = _is_number(result)
    rows = [r for r in result.rows if (r.term == "mean" if is_number else r.term != MISSING)]
    axes = Axes() if is_number else AXES["shares"]
    if rows:
        yield from estimate_findings(axes, result.with_rows(rows), atlas)


VIEWS = Views(
    figures={
        "description": Figure(
            "What values do the variables take?",
            caption,
            draw,
            stand_in="estimates",
            findings=findings,
            leads=True,
        ),
        "estimates": replace(estimates_figure(AXES["describe"]), findings=nothing),
    },
    tables=tables,
    joins_variables=True,
)
