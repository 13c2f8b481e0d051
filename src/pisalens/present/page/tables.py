"""The tables that the page shows: short and in words. The CSV files hold everything."""

import re
from dataclasses import dataclass
from typing import NamedTuple

import polars as pl

from pisalens.present.atlas import Atlas
from pisalens.present.page.notes import for_a_reader
from pisalens.present.per_variable import by_variable, labelled
from pisalens.present.report import Part
from pisalens.present.sentences import capitalised
from pisalens.present.views import FLAGS, TitledTable, views_of

LONG_TEXT, LONG_KEY = 60, 24
"""From so many characters on, a column gets a least width, or it would wrap word by word."""
_NUMBER = re.compile(r"[<>+\N{MINUS SIGN}-]?\d([^A-Za-z]|\bto\b|e[-+]\d)*")


class PageRow(NamedTuple):
    country: str
    """The code that the country picker looks for, if the row has one."""
    cells: list[str]


class Column(NamedTuple):
    heading: str
    style: str
    """Its classes in styles/tables.css."""
    is_country: bool


@dataclass(frozen=True)
class PageTable:
    title: str
    columns: list[Column]
    rows: list[PageRow]
    is_diagnostic: bool
    section: str
    note: str


def page_tables(part: Part, atlas: Atlas) -> list[PageTable]:
    views = views_of(part)
    return [
        _page_table(_in_words(table, part, name, atlas), atlas)
        for name, own in ({"": part} if views.joins_variables else by_variable(part)).items()
        for table in views.tables(own, atlas)
        if table.frame.height
    ]


def _in_words(table: TitledTable, part: Part, variable: str, atlas: Atlas) -> TitledTable:
    """Name a table's variable in its title. Flags come last, or under it if all rows have them."""
    table = table._replace(title=labelled(part, variable, table.title))
    if table.frame.schema.get(FLAGS) != pl.String:
        return table
    cells = table.frame[FLAGS].fill_null("")
    flags = {cell: for_a_reader(cell, part, atlas).split("; ") for cell in set(cells)}
    shared = [flag for flag in flags[cells[0]] if flag and all(flag in f for f in flags.values())]
    own = {cell: "; ".join(f for f in each if f not in shared) for cell, each in flags.items()}
    note = f"For all rows: {'; '.join(shared)}. {table.note}".rstrip() if shared else table.note
    return table._replace(frame=table.frame.drop(FLAGS).with_columns(cells.replace(own)), note=note)


def _page_table(table: TitledTable, atlas: Atlas) -> PageTable:
    texts = {column.name: [*map(_cell, column)] for column in table.frame}
    codes = texts.get("country", [""] * table.frame.height)
    if "country" in texts:
        names = {code: atlas.name(code) for code in set(codes)}
        texts["country"] = [names[code] for code in codes]
    texts = {name: cells for name, cells in texts.items() if any(cells)}
    # The column that tells the rows apart stays in view while the others scroll.
    keys = (
        name for name, cells in texts.items() if len(set(cells)) > 1 and not _are_numbers(cells)
    )
    key = "country" if len(set(codes)) > 1 else next(keys, "country")
    columns = [
        Column(capitalised(name.replace("_", " ")), _style(cells, name == key), name == "country")
        for name, cells in texts.items()
    ]
    rows = [PageRow(code, cells) for code, *cells in zip(codes, *texts.values(), strict=True)]
    return PageTable(table.title, columns, rows, table.is_diagnostic, table.section, table.note)


def _are_numbers(cells: list[str]) -> bool:
    """Tell whether a column holds numbers, but for one remark such as "no comparison"."""
    filled = set(filter(None, cells))
    words = {cell for cell in filled if not _NUMBER.fullmatch(cell)}
    return not words or (len(words) == 1 and len(filled) > 2)


def _style(cells: list[str], is_key: bool) -> str:
    styles = ["key"] if is_key else []
    if _are_numbers(cells):
        styles.append("number")
    elif max(map(len, cells)) > (LONG_KEY if is_key else LONG_TEXT):
        styles.append("long")
    return " ".join(styles)


def _cell(value: object) -> str:
    match value:
        case None:
            return ""
        case bool():
            return "yes" if value else "no"
        case float():
            return f"{value:,.0f}" if abs(value) >= 1e4 else f"{value:.2f}"
    return str(value)
