"""A table as a workbook. Each number is whole in its cell, whose format rounds and marks it."""

import io
from collections.abc import Iterator
from math import ceil
from typing import NamedTuple

from xlsxwriter import Workbook
from xlsxwriter.format import Format

from pisalens.present.manuscript.grid import spans
from pisalens.present.manuscript.table import LONGEST_PLAIN, MINUS, Absent, Cell, Number, Table
from pisalens.present.workbook import write_text

WIDEST, NARROWEST = 50, 9
"""The widths of columns, in characters."""
LINE = 15
"""The height of a line of text, in points. Excel does not fit merged cells to their text."""
Style = dict[str, object]


class _Formatted(NamedTuple):
    value: float
    format: str


class _Column(NamedTuple):
    headings: tuple[str, ...]
    cells: list[_Formatted | str | None]

    @property
    def width(self) -> int:
        words = [word for heading in self.headings for word in heading.split()]
        texts = [
            f"{cell.value:,.0f}{cell.format.partition(';')[0].replace('#,##', '')}"
            if isinstance(cell, _Formatted)
            else cell or ""
            for cell in self.cells
        ]
        return min(max([NARROWEST, *map(len, [*texts, *words])]) + 2, WIDEST)


def to_excel(table: Table) -> bytes:
    content = io.BytesIO()
    with Workbook(content, {"in_memory": True}) as book:
        _Sheet(book, table).write()
    return content.getvalue()


class _Sheet:
    def __init__(self, book: Workbook, table: Table) -> None:
        self._book, self._sheet, self._table = book, book.add_worksheet("Table"), table
        self._columns = [
            own for place in range(len(table.columns)) for own in _columns(table, place)
        ]
        labels = _Column((table.stub,), [line.label + "  " * line.indent for line in table.lines])
        self._widths = [max(labels.width, 24), *(column.width for column in self._columns)]
        self._formats: dict[str, Format] = {}

    def write(self) -> None:
        sheet, table = self._sheet, self._table
        for place, width in enumerate(self._widths):
            sheet.set_column(place, place, width)
        self._paragraph(0, table.title, {"bold": True})
        first = self._headings()
        self._lines(first)
        for row, note in enumerate(table.notes, first + len(table.lines)):
            self._paragraph(row, note, {"font_size": 9})
        sheet.freeze_panes(first, 1)
        sheet.repeat_rows(1, first - 1)
        sheet.hide_gridlines(2)
        sheet.fit_to_pages(1, 0)

    def _headings(self) -> int:
        """Write the headings, and give the row that follows them."""
        levels = spans([column.headings for column in self._columns])
        for row, level in enumerate(levels, 1):
            is_lowest, place, lines = row == len(levels), 0, 1
            for text, span in [(self._table.stub if is_lowest else "", 1), *level]:
                side = self._side(place) if is_lowest else "center"
                style: Style = {"align": side, "text_wrap": True}
                style |= {"top": int(row == 1), "bottom": int(is_lowest or bool(text))}
                lines = max(lines, self._text(row, place, text, style, span))
                place += span
            self._sheet.set_row(row, LINE * lines)
        return len(levels) + 1

    def _lines(self, first: int) -> None:
        lines = self._table.lines
        cells = zip(*(column.cells for column in self._columns), strict=True)
        for row, line in enumerate(lines, first):
            rules: Style = {"top": int(line.is_ruled), "bottom": int(line is lines[-1])}
            rules |= {"valign": "top"}
            wrapped = rules | {"text_wrap": True}
            label = wrapped | {"align": "left", "indent": line.indent, "bold": line.is_bold}
            height = self._text(row, 0, line.label, label)
            for place, cell in enumerate(
                next(cells) if line.cells else [None] * len(self._columns)
            ):
                if isinstance(cell, _Formatted):
                    style = self._format(rules | {"num_format": cell.format})
                    self._sheet.write_number(row, place + 1, cell.value, style)
                else:
                    aligned = wrapped | {"align": self._side(place + 1)}
                    height = max(height, self._text(row, place + 1, cell or "", aligned))
            self._sheet.set_row(row, LINE * height)

    def _side(self, place: int) -> str:
        """Align a column's texts with its numbers, if it has any."""
        cells = self._columns[place - 1].cells if place else []
        return "right" if any(isinstance(cell, _Formatted) for cell in cells) else "left"

    def _paragraph(self, row: int, text: str, style: Style) -> None:
        style = style | {"text_wrap": True, "valign": "top"}
        self._sheet.set_row(row, LINE * self._text(row, 0, text, style, len(self._widths)))

    def _text(self, row: int, place: int, text: str, style: Style, span: int = 1) -> int:
        """Write a text across some cells, and give the number of lines that it needs."""
        if span > 1:
            self._sheet.merge_range(row, place, row, place + span - 1, "", self._format(style))
        if text:
            write_text(self._sheet, row, place, text, self._format(style))
        else:
            self._sheet.write_blank(row, place, None, self._format(style))
        return max(ceil(len(text) / sum(self._widths[place : place + span])), 1)

    def _format(self, style: Style) -> Format:
        if str(style) not in self._formats:
            self._formats[str(style)] = self._book.add_format(style)
        return self._formats[str(style)]


def _columns(table: Table, place: int) -> Iterator[_Column]:
    """Give the standard errors and the ends of intervals columns of their own."""
    cells, headings = table.cells_of(place), table.columns[place]
    numbers = [cell if isinstance(cell, Number) else Number(0) for cell in cells]
    further: dict[str, list[_Formatted | str | None]] = {
        "SE": [
            None if own.se is None or own.interval else _formatted(own.se, own.digits, "(", ")")
            for own in numbers
        ],
        "95% CI, low": [n.interval and _formatted(n.interval[0], n.digits) for n in numbers],
        "95% CI, high": [n.interval and _formatted(n.interval[1], n.digits) for n in numbers],
    }
    held = {name: own for name, own in further.items() if any(own)}
    yield _Column((*headings, "Estimate" if held else ""), [*map(_value, cells)])
    yield from (_Column((*headings, name), own) for name, own in held.items())


def _value(cell: Cell) -> _Formatted | str | None:
    if not isinstance(cell, Number | Absent):
        return cell
    letters = f" ({cell.letters})" if cell.letters else ""
    if isinstance(cell, Absent):
        return cell.text + letters
    return _formatted(cell.value, cell.digits, after=cell.stars + letters)


def _formatted(value: float, digits: int, before: str = "", after: str = "") -> _Formatted:
    figures = f"#,##0.{'0' * digits}".rstrip(".") if abs(value) < LONGEST_PLAIN else "0.00E+00"
    sign = "" if value and not round(value, digits) else MINUS
    positive, negative = (
        (f'"{start}"' if start else "") + figures + (f'"{after}"' if after else "")
        for start in (before, before + sign)
    )
    return _Formatted(value, f"{positive};{negative}")
