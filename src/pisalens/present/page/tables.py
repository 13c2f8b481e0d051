"""The tables that the page shows: short and in words. The CSV files hold everything."""

from dataclasses import dataclass
from typing import NamedTuple

import polars as pl

from pisalens.present.atlas import Atlas
from pisalens.present.per_variable import by_variable, labelled
from pisalens.present.report import Part
from pisalens.present.views import views_of


class PageRow(NamedTuple):
    country: str
    """The code that the country picker looks for, if the row has one."""
    cells: list[str]


@dataclass(frozen=True)
class PageTable:
    title: str
    columns: list[str]
    numeric: list[bool]
    rows: list[PageRow]


def page_tables(part: Part, atlas: Atlas) -> list[PageTable]:
    views = views_of(part)
    return [
        _page_table(labelled(name, table.title), table.frame, atlas)
        for name, own in ({"": part} if views.joins_variables else by_variable(part)).items()
        for table in views.tables(own, atlas)
        if table.frame.height
    ]


def _page_table(title: str, frame: pl.DataFrame, atlas: Atlas) -> PageTable:
    codes = [""] * frame.height
    if "country" in frame.columns:
        codes = frame["country"].to_list()
        frame = frame.with_columns(country=pl.Series([*map(atlas.name, codes)], dtype=pl.String))
    cells = [[_cell(value) for value in row] for row in frame.iter_rows()]
    numeric = [all(map(_is_number, column)) for column in zip(*cells, strict=True)]
    columns = [name[:1].upper() + name[1:].replace("_", " ") for name in frame.columns]
    return PageTable(title, columns, numeric, [*map(PageRow, codes, cells)])


def _is_number(cell: str) -> bool:
    return not cell or cell.lstrip("<-")[:1].isdigit()


def _cell(value: object) -> str:
    match value:
        case None:
            return ""
        case bool():
            return "yes" if value else "no"
        case float():
            return f"{value:,.0f}" if abs(value) >= 1e4 else f"{value:.2f}"
    return str(value)
