"""A table in Markdown as GitHub renders it, which has one row of headings and no page."""

import re
from collections.abc import Iterable

from pisalens.present.manuscript.table import Absent, Cell, Line, Number, Table
from pisalens.text import printable

_SPECIAL = re.compile(r"[\\`*_{}\[\]<>#|~^$&@]|:(?=\S)|(?<=www)\.")
"""Markup, and what GitHub would turn into a formula, a link, a mention or an emoji."""
_STARTS_A_BLOCK = re.compile(r"^(\d*)([-+=.)])")


def to_markdown(table: Table) -> str:
    places = range(len(table.columns))
    is_text = [all(isinstance(c, str | None) for c in table.cells_of(place)) for place in places]
    headings = [" / ".join(filter(None, headings)) for headings in table.columns]
    rows = [
        _row(map(_escaped, [table.stub, *headings])),
        _row([":--", *(":--" if own else "--:" for own in is_text)]),
        *(
            _row([_label(line), *map(_cell, line.cells or [None] * len(places))])
            for line in table.lines
        ),
    ]
    notes = (_STARTS_A_BLOCK.sub(r"\1\\\2", _escaped(note)) for note in table.notes)
    return "\n\n".join(filter(None, [_bold(_escaped(table.title)), "\n".join(rows), *notes])) + "\n"


def _escaped(text: str) -> str:
    return _SPECIAL.sub(r"\\\g<0>", printable(text).strip())


def _bold(text: str) -> str:
    return f"**{text}**" if text else ""


def _row(cells: Iterable[str]) -> str:
    return f"| {' | '.join(cells)} |"


def _label(line: Line) -> str:
    text = _escaped(line.label)
    return "&emsp;" * line.indent + (_bold(text) if line.is_bold else text)


def _cell(cell: Cell) -> str:
    if not isinstance(cell, Number | Absent):
        return _escaped(cell or "")
    letters = f"<sup>{cell.letters}</sup>" if cell.letters else ""
    if isinstance(cell, Absent):
        return cell.text + letters
    return f"{_escaped(cell.text + cell.stars)}{letters} {_escaped(cell.error_text)}".strip()
