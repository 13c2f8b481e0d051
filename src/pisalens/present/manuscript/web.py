"""A table as one HTML file. Each cell holds its own style, so that a paste into Word keeps it."""

from collections.abc import Iterator
from html import escape

from pisalens.present.manuscript.grid import MARGIN, POINTS, Box, Grid, GridRow, grids
from pisalens.present.manuscript.table import Table
from pisalens.text import printable

_FONT = "font-family:'Times New Roman',Times,serif"
_THIN, _THICK = "0.5pt solid", "1pt solid"


def to_html(table: Table) -> str:
    return (
        '<!doctype html>\n<html lang="en">\n<head>\n<meta charset="utf-8">\n'
        '<meta name="viewport" content="width=device-width">\n'
        f"<title>{_escaped(table.title)}</title>\n</head>\n<body>\n{fragment(table)}\n"
        "</body>\n</html>\n"
    )


def fragment(table: Table) -> str:
    """Write the table for a page that exists already, such as a notebook."""
    parts, lines = grids(table), []
    width = f"max-width:{max(sum(grid.widths) for grid in parts) * POINTS:.0f}pt"
    for grid in parts:
        title = _escaped(table.title) + ("" if grid is parts[0] else " (continued)")
        style = f"{_FONT};font-size:{POINTS + 1}pt;{width};margin:12pt 0 4pt;break-after:avoid"
        lines += [f'<p style="{style}"><b>{title}</b></p>', *_table(grid)]
    style = f"{_FONT};font-size:{POINTS - 1}pt;{width};margin:3pt 0 0"
    return "\n".join([*lines, *(f'<p style="{style}">{_escaped(n)}</p>' for n in table.notes)])


def _escaped(text: str) -> str:
    return escape(printable(text))


def _table(grid: Grid) -> Iterator[str]:
    yield (
        f'<table style="{_FONT};font-size:{POINTS}pt;border-collapse:collapse;table-layout:fixed;'
        f'width:{sum(grid.widths) * POINTS:.0f}pt;overflow-wrap:anywhere">'
    )
    yield "".join(f'<col style="width:{width * POINTS:.1f}pt">' for width in grid.widths)
    yield "<thead>"
    for row in grid.headings:
        above = _THICK if row is grid.headings[0] else ""
        yield _row(row, "th", above, _THIN if row is grid.headings[-1] else "")
    yield "</thead><tbody>"
    for row in grid.rows:
        yield _row(row, "td", _THIN if row.is_ruled else "", _THICK if row is grid.rows[-1] else "")
    yield "</tbody></table>"


def _row(row: GridRow, tag: str, above: str, below: str) -> str:
    cells = []
    for box in row.boxes:
        rules = {"top": above, "bottom": _THIN if box.is_underlined else below}
        style = [*_style(box), f"vertical-align:{'bottom' if row.stays_with_next else 'top'}"]
        style += [f"border-{side}:{rule}" for side, rule in rules.items() if rule]
        span = f' colspan="{box.span}"' if box.span > 1 else ""
        raised = f'<sup style="line-height:0">{box.raised}</sup>' if box.raised else ""
        cells.append(f'<{tag}{span} style="{";".join(style)}">{escape(box.text)}{raised}</{tag}>')
    return f"<tr>{''.join(cells)}</tr>"


def _style(box: Box) -> Iterator[str]:
    near, far = (MARGIN + box.inset) * POINTS, MARGIN * POINTS
    left, right = (far, near) if box.align == "right" else (near, far)
    yield f"padding:1pt {right:.1f}pt 1pt {left:.1f}pt;text-align:{box.align}"
    yield f"font-weight:{'bold' if box.is_bold else 'normal'}"
    if box.align == "right":
        yield "white-space:nowrap"
