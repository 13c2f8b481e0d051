"""All tables as one formatted workbook. It loads little, so that a worker can write it."""

import io
from collections.abc import Mapping, Sequence
from functools import lru_cache, partial

import polars as pl
from xlsxwriter import Workbook
from xlsxwriter.format import Format
from xlsxwriter.worksheet import Worksheet

from pisalens.text import printable

MOST_ROWS = 1_000_000
MOST_NAMES, LONGEST_NAME = 200, 60
"""Excel limits the number and the length of a workbook's formats."""
_printable = lru_cache(maxsize=4096)(printable)


def to_workbook(
    tables: Mapping[str, pl.DataFrame], title: str, notes: Sequence[str], names: Mapping[str, str]
) -> bytes:
    content = io.BytesIO()
    with Workbook(content, {"in_memory": True, "nan_inf_to_errors": True}) as book:
        heading = book.add_format({"bold": True, "font_color": "white", "bg_color": "#0072B2"})
        decimals, wrapped = (
            book.add_format({"num_format": "0.0000"}),
            book.add_format({"text_wrap": True}),
        )
        about = book.add_worksheet("about")
        about.set_column(0, 0, 120, wrapped)
        write_text(about, 0, 0, title, heading)
        too_long = [
            f"{name} is too long for a sheet; see its CSV file."
            for name, t in tables.items()
            if t.height > MOST_ROWS
        ]
        for row, note in enumerate([*notes, *too_long], 2):
            write_text(about, row, 0, note)
        names = names if len(names) <= MOST_NAMES else {}
        named = {code: book.add_format(_with_name(code, name)) for code, name in names.items()}
        for name, frame in tables.items():
            if frame.height <= MOST_ROWS:
                _write_table(book.add_worksheet(name), frame, heading, decimals, named)
    return content.getvalue()


def _with_name(code: str, name: str) -> dict[str, str]:
    """Make a format that shows a country's name after its code. A script still reads the code."""
    shown = printable(name)[:LONGEST_NAME].replace('"', "'")
    return {} if name == code else {"num_format": f'@"  {shown}"'}


def _write_table(
    sheet: Worksheet,
    frame: pl.DataFrame,
    heading: Format,
    decimals: Format,
    named: Mapping[str, Format],
) -> None:
    sheet.freeze_panes(1, 0)
    sheet.autofilter(0, 0, frame.height, frame.width - 1)
    for column, values in enumerate(frame):
        style = decimals if values.dtype.is_float() else None
        holds_countries = values.dtype == pl.String and (
            values.name == "country" or values.is_in([*named]).all()
        )
        sheet.set_column(column, column, 28 if holds_countries else _width(values), style)
        write_text(sheet, 0, column, values.name, heading)
        # Writing by type keeps text as text, whatever it starts with.
        if values.dtype.is_numeric():
            write = sheet.write_number
        elif values.dtype == pl.Boolean:
            write = sheet.write_boolean
        else:
            write = partial(write_text, sheet)
        for row, value in enumerate(values.to_list(), 1):
            if holds_countries and value in named:
                write(row, column, value, named[value])
            elif value is not None:
                write(row, column, value)


def _width(values: pl.Series) -> int:
    longest = 8 if values.dtype.is_numeric() else values.cast(pl.String).str.len_chars().max()
    return min(max(longest if isinstance(longest, int) else 0, len(values.name) + 2) + 2, 60)


def write_text(sheet: Worksheet, row: int, column: int, text: str, *style: Format) -> None:
    """Write a text so that it stays text, whatever it holds."""
    text = _printable(text)
    if text.startswith("<r>") and text.endswith("</r>"):
        # XlsxWriter would copy such text into the file as XML. In pieces, it is escaped.
        sheet.write_rich_string(row, column, text[0], text[1], text[2:], *style)
    else:
        sheet.write_string(row, column, text, *style)
