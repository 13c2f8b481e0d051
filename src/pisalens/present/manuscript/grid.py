"""Fits a table to a page, as grids of boxes that a writer only has to spell.

Widths are in ems, and are estimated, since the font is the manuscript's.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import accumulate, groupby
from math import ceil
from typing import Literal
from unicodedata import east_asian_width

from pisalens.present.manuscript.table import Absent, Cell, Errors, Line, Number, Table
from pisalens.text import printable

POINTS = 9
"""The size of the type."""
PAGE = 51.0
"""The width of the text on A4 or Letter paper with usual margins."""
MARGIN, INDENT = 0.3, 1.0
"""The space on each side of a box's text, and for each step of a label's indent."""
NARROWEST_LABELS, EASY_LABELS, WIDEST_LABELS = 11.0, 16.0, 26.0
WIDEST_WORD = 9.0
"""A longer word may be broken."""
RAISED = 0.8
"""The size of a raised letter."""


@dataclass(frozen=True)
class Box:
    text: str = ""
    raised: str = ""
    """The letters of footnotes, which follow the text."""
    span: int = 1
    align: Literal["left", "center", "right"] = "left"
    inset: float = 0
    """The space on the side that it is aligned to. It lines up the decimal points of a column."""
    is_bold: bool = False
    is_underlined: bool = False
    """Whether a rule shows which columns it heads."""


@dataclass(frozen=True)
class GridRow:
    boxes: tuple[Box, ...]
    is_ruled: bool = False
    stays_with_next: bool = False


@dataclass(frozen=True)
class Grid:
    widths: tuple[float, ...]
    headings: tuple[GridRow, ...]
    rows: tuple[GridRow, ...]

    @property
    def height(self) -> int:
        """Its lines of text, with those that long labels wrap onto."""

        def lines(row: GridRow) -> int:
            ends = accumulate(box.span for box in row.boxes)
            return max(
                ceil(text_width(box.text or " ") / sum(self.widths[end - box.span : end]))
                for box, end in zip(row.boxes, ends, strict=True)
            )

        return sum(map(lines, (*self.headings, *self.rows)))


def grids(table: Table, page: float = PAGE, usual: float = PAGE) -> list[Grid]:
    """Lay out a table as one grid, or as several that share out its columns if it is too wide.

    It is wider than `usual` only where it must be, and never wider than `page`.
    """
    usual = min(usual, page)
    labels = _labels_width(table)
    room = page - min(labels, NARROWEST_LABELS)
    places = range(len(table.columns))
    choices: list[Errors] = [table.errors, "below"]
    for errors in choices:
        columns = _wrapped([_Column.of(table, place, errors) for place in places], room)
        if sum(column.width for column in columns) <= room + 1e-9:
            return [_grid(table, columns, labels, page, usual)]
    columns = [_Column.of(table, place, table.errors) for place in places]
    return [_grid(table, part, labels, page, usual) for part in _parts(columns, room)]


def text_width(text: str) -> float:
    """Estimate a text's width, a little generously for the usual fonts of manuscripts."""
    return sum(map(_letter_width, text))


def spans(headings: Sequence[tuple[str, ...]]) -> list[list[tuple[str, int]]]:
    """Give each row of some columns' headings, as texts with the number of columns under each.

    A column with fewer headings than another has them in the lowest rows.
    """
    held = [own if own[-1:] != ("",) else own[:-1] for own in headings]
    depth = max([1, *map(len, held)])
    padded = [("",) * (depth - len(own)) + own for own in held]
    upper = [
        [(path[-1], len([*alike])) for path, alike in groupby(own[:level] for own in padded)]
        for level in range(1, depth)
    ]
    return [*upper, [(own[-1], 1) for own in padded]]


@dataclass(frozen=True)
class _Column:
    """One of a table's columns. With its standard errors beside it, it takes two of the grid's."""

    headings: tuple[str, ...]
    widths: tuple[float, ...]
    upper: Sequence[tuple[Box, ...]]
    """Its boxes in each line that has cells."""
    lower: list[Box]
    """The same for the standard errors that stand below."""
    is_text: bool

    @property
    def width(self) -> float:
        return sum(self.widths)

    @classmethod
    def of(cls, table: Table, place: int, errors: Errors) -> "_Column":
        cells, headings = table.cells_of(place), table.columns[place]
        heading = _heading_width(headings)
        if all(isinstance(cell, str | None) for cell in cells):
            boxes = [Box(printable(str(cell or ""))) for cell in cells]
            longest = max((text_width(box.text) for box in boxes), default=0)
            width = max(min(longest, WIDEST_LABELS - 2) + 2 * MARGIN, heading)
            return cls(headings, (width,), [(box,) for box in boxes], [Box()] * len(cells), True)
        values = [*map(_value_box, cells)]
        brackets = [Box(cell.error_text if isinstance(cell, Number) else "") for cell in cells]
        if errors == "below" or not any(box.text for box in brackets):
            boxes, width = _lined_up([*values, *brackets], heading)
            upper = [(box,) for box in boxes[: len(cells)]]
            return cls(headings, (width,), upper, boxes[len(cells) :], False)
        (values, left), (brackets, right) = _lined_up(values), _lined_up(brackets)
        spare = max(heading - left - right, MARGIN) / 2
        brackets = [replace(box, inset=box.inset + spare) for box in brackets]
        pairs: list[tuple[Box, ...]] = [*zip(values, brackets, strict=True)]
        return cls(headings, (left + spare, right + spare), pairs, [Box()] * len(cells), False)

    def widened(self, extra: float) -> "_Column":
        """Give it more room, half on each side of its numbers."""
        if self.is_text or not extra:
            return replace(self, widths=(self.widths[0] + extra, *self.widths[1:]))

        def moved(box: Box) -> Box:
            return replace(box, inset=box.inset + extra / 2)

        return replace(
            self,
            widths=tuple(width + extra / len(self.widths) for width in self.widths),
            upper=[(*boxes[:-1], moved(boxes[-1])) for boxes in self.upper],
            lower=[*map(moved, self.lower)],
        )


def _wrapped(columns: list[_Column], room: float) -> list[_Column]:
    """Narrow the columns of long texts as far as the room needs, and as they stay readable."""
    excess = sum(column.width for column in columns) - room
    slack = [max(own.width - NARROWEST_LABELS, 0) if own.is_text else 0 for own in columns]
    if excess <= 0 or not any(slack):
        return columns
    share = min(excess / sum(slack), 1)
    return [column.widened(-share * own) for column, own in zip(columns, slack, strict=True)]


def _value_box(cell: Cell) -> Box:
    if isinstance(cell, Number):
        return Box(cell.text + cell.stars, cell.letters)
    if isinstance(cell, Absent):
        return Box(cell.text, cell.letters)
    return Box(printable(cell or ""))


def _lined_up(boxes: Sequence[Box], least: float = 0) -> tuple[list[Box], float]:
    """Align some boxes at their decimal points, and give the width that they then need."""
    has_points = any("." in box.text for box in boxes)
    sides = [_sides(box, has_points) for box in boxes]
    left, right = (max(side) for side in zip(*sides, strict=True))
    needed = left + right + 2 * MARGIN + 0.2
    spare = max(least - needed, 0)
    aligned = [
        replace(box, align="right", inset=right - own + spare / 2)
        for box, (_, own) in zip(boxes, sides, strict=True)
    ]
    return aligned, needed + spare


def _sides(box: Box, has_points: bool) -> tuple[float, float]:
    """Measure a box on each side of the decimal point. Intervals, and counts below, are centred."""
    whole, point, rest = box.text.partition(".")
    if box.text.startswith("[") or (has_points and not point):
        half = (text_width(box.text) + RAISED * text_width(box.raised)) / 2
        return half - 0.15, half + 0.15
    if not point:
        whole = box.text.rstrip(")*")
        rest = box.text[len(whole) :]
    return text_width(whole), text_width(point + rest) + RAISED * text_width(box.raised)


def _letter_width(letter: str) -> float:
    if letter in ".,:;'| ":
        return 0.29
    if letter in "()[]-fijlt":
        return 0.37
    if letter in "mwMW%@&" or east_asian_width(letter) in "WF":
        return 1.0
    return 0.78 if letter.isupper() or letter in "<>=+\N{MINUS SIGN}" else 0.52


def _heading_width(headings: tuple[str, ...]) -> float:
    """Find the width at which a column's own heading keeps its words whole, in four lines."""
    words = [word for heading in headings for word in printable(heading).split()]
    longest = max(map(text_width, words), default=0)
    lowest = next(filter(None, reversed(headings)), "")
    return min(max(longest, text_width(lowest) / 3.2), WIDEST_WORD) + 2 * MARGIN + 0.1


def _labels_width(table: Table) -> float:
    labels = [Line(table.stub), *table.lines]
    widest = max(text_width(printable(own.label)) + INDENT * own.indent for own in labels)
    return min(widest + 2 * MARGIN + 0.3, WIDEST_LABELS)


def _parts(columns: Sequence[_Column], room: float) -> Iterator[list[_Column]]:
    """Share out the columns evenly, and keep those under one top heading together if they fit."""
    blocks: list[list[_Column]] = []
    for _, alike in groupby(columns, lambda own: next(filter(None, own.headings), "")):
        block = [*alike]
        fits = sum(column.width for column in block) <= room
        blocks += [block] if fits else [[column] for column in block]
    total = sum(column.width for column in columns)
    even = total / ceil(total / (0.9 * room))
    part: list[_Column] = []
    for block in blocks:
        used = sum(column.width for column in part)
        added = sum(column.width for column in block)
        if part and (used + added / 2 > even or used + added > room):
            yield part
            part = []
        part += block
    yield part


def _grid(
    table: Table, columns: Sequence[_Column], labels: float, page: float, usual: float
) -> Grid:
    taken = sum(column.width for column in columns)
    room = max(usual - taken, min(page - taken, EASY_LABELS), NARROWEST_LABELS)
    labels = min(labels, room)
    # A narrow table is spread out, or its title and its note would be far wider than it is.
    extra = max(min((usual - taken - labels) / max(len(columns), 1), 6), 0)
    columns = [column.widened(extra) for column in columns]
    widths = [width for column in columns for width in column.widths]
    labels = max(labels, 0.6 * page - sum(widths))
    rows = _rows(table.lines, columns, len(widths))
    return Grid((labels, *widths), tuple(_headings(table.stub, columns)), tuple(rows))


def _headings(stub: str, columns: Sequence[_Column]) -> Iterator[GridRow]:
    levels = spans([column.headings for column in columns])
    for level in levels:
        is_lowest, remaining = level is levels[-1], iter(columns)
        boxes = [Box(printable(stub) if is_lowest else "")]
        for text, count in level:
            under = [next(remaining) for _ in range(count)]
            boxes.append(
                Box(
                    printable(text),
                    span=sum(len(column.widths) for column in under),
                    align="left" if is_lowest and under[0].is_text else "center",
                    is_underlined=bool(text) and not is_lowest,
                )
            )
        if any(box.text for box in boxes) or is_lowest:
            yield GridRow(tuple(boxes), stays_with_next=True)


def _rows(lines: Sequence[Line], columns: Sequence[_Column], count: int) -> Iterator[GridRow]:
    places = iter(range(len(lines)))
    for line in lines:
        label = Box(printable(line.label), inset=INDENT * line.indent, is_bold=line.is_bold)
        if not line.cells:
            yield GridRow((replace(label, span=1 + count),), line.is_ruled, stays_with_next=True)
            continue
        place = next(places)
        lower = [replace(column.lower[place], span=len(column.widths)) for column in columns]
        has_lower = any(box.text for box in lower)
        upper = (box for column in columns for box in column.upper[place])
        yield GridRow((label, *upper), line.is_ruled, has_lower)
        if has_lower:
            yield GridRow((Box(), *lower))
