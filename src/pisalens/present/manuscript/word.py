"""A table in a Word document, with rules as journals set them."""

import io
from collections.abc import Iterator
from itertools import accumulate
from xml.sax.saxutils import escape

import docx
from docx.document import Document
from docx.oxml import parse_xml
from docx.oxml.ns import nsdecls
from docx.shared import Cm, Pt, RGBColor

from pisalens.present.manuscript.grid import MARGIN, PAGE, POINTS, Box, Grid, GridRow, grids
from pisalens.present.manuscript.table import Table
from pisalens.text import printable

TWIPS = 20 * POINTS
"""Word's units of length in one em."""
THIN, THICK = 4, 8
"""The widths of rules, in eighths of a point."""
FEW_ROWS = 30
"""A table with no more rows is kept on one page."""


def to_word(table: Table) -> bytes:
    """Make a document of one table."""
    document = docx.Document()
    document.core_properties.author = document.core_properties.comments = ""
    page = document.sections[0]
    page.page_width, page.page_height = Cm(21), Cm(29.7)
    page.left_margin = page.right_margin = page.top_margin = page.bottom_margin = Cm(2.4)
    document.styles["Normal"].font.name = "Times New Roman"
    caption = document.styles["Caption"].font
    caption.color.rgb, caption.size = RGBColor(0, 0, 0), Pt(POINTS + 1)
    add_table(document, table)
    content = io.BytesIO()
    document.save(content)
    return content.getvalue()


def add_table(document: Document, table: Table) -> None:
    """Add a table to the end of a document, in its font, with the title above and the notes below.

    Headings repeat on each page. A table that is wider than the text is split by its columns.
    """
    for number, grid in enumerate(grids(table, _text_width(document))):
        if title := printable(table.title) + (" (continued)" if number else ""):
            caption = document.add_paragraph(title, "Caption").paragraph_format
            caption.keep_with_next, caption.space_before, caption.space_after = True, Pt(12), Pt(4)
        added = document.add_table(0, 0)._tbl
        # python-docx takes a millisecond to format a cell, and a table can have thousands.
        added[:] = parse_xml(_table(grid, has_notes=bool(table.notes)))
    for note in table.notes or [""]:
        paragraph = document.add_paragraph()
        paragraph.add_run(printable(note)).font.size = Pt(POINTS - 1)
        spacing = paragraph.paragraph_format
        spacing.space_before, spacing.space_after, spacing.line_spacing = Pt(3), Pt(0), 1
    spacing.space_after = Pt(10)


def _text_width(document: Document) -> float:
    page = document.sections[-1]
    if not (page.page_width and page.left_margin and page.right_margin):
        return PAGE
    return (page.page_width - page.left_margin - page.right_margin) / Pt(POINTS)


def _table(grid: Grid, has_notes: bool) -> str:
    widths = [round(width * TWIPS) for width in grid.widths]
    margins = "".join(
        f'<w:{side} w:w="{round(MARGIN * TWIPS)}" w:type="dxa"/>' for side in ("left", "right")
    )
    columns = "".join(f'<w:gridCol w:w="{width}"/>' for width in widths)
    return (
        f'<w:tbl {nsdecls("w")}><w:tblPr><w:tblW w:w="{sum(widths)}" w:type="dxa"/>'
        f"<w:tblBorders>{_rule('top', THICK)}{_rule('bottom', THICK)}</w:tblBorders>"
        f'<w:tblLayout w:type="fixed"/><w:tblCellMar>{margins}</w:tblCellMar></w:tblPr>'
        f"<w:tblGrid>{columns}</w:tblGrid>{''.join(_rows(grid, widths, has_notes))}</w:tbl>"
    )


def _rows(grid: Grid, widths: list[int], has_notes: bool) -> Iterator[str]:
    for row in grid.headings:
        cells = _cells(row, widths, is_heading=True, is_closed=row is grid.headings[-1])
        yield f"<w:tr><w:trPr><w:cantSplit/><w:tblHeader/></w:trPr>{''.join(cells)}</w:tr>"
    for row in grid.rows:
        is_held = has_notes if row is grid.rows[-1] else len(grid.rows) <= FEW_ROWS
        held = GridRow(row.boxes, row.is_ruled, row.stays_with_next or is_held)
        yield f"<w:tr><w:trPr><w:cantSplit/></w:trPr>{''.join(_cells(held, widths))}</w:tr>"


def _cells(
    row: GridRow, widths: list[int], is_heading: bool = False, is_closed: bool = False
) -> Iterator[str]:
    for box, end in zip(row.boxes, accumulate(box.span for box in row.boxes), strict=True):
        span = f'<w:gridSpan w:val="{box.span}"/>' if box.span > 1 else ""
        rules = _rule("top", THIN) if row.is_ruled else ""
        rules += _rule("bottom", THIN) if is_closed or box.is_underlined else ""
        # A label that wraps ends level with its numbers, just above their standard errors.
        is_low = is_heading or row.stays_with_next
        yield (
            f'<w:tc><w:tcPr><w:tcW w:w="{sum(widths[end - box.span : end])}" w:type="dxa"/>{span}'
            f"<w:tcBorders>{rules}</w:tcBorders>"
            f'<w:vAlign w:val="{"bottom" if is_low else "top"}"/></w:tcPr>'
            f"{_paragraph(box, row.stays_with_next)}</w:tc>"
        )


def _paragraph(box: Box, stays_with_next: bool) -> str:
    side = "right" if box.align == "right" else "left"
    font = f'{"<w:b/>" if box.is_bold else ""}<w:sz w:val="{2 * POINTS}"/>'
    runs = [(box.text, font), (box.raised, f'{font}<w:vertAlign w:val="superscript"/>')]
    texts = "".join(
        f'<w:r><w:rPr>{style}</w:rPr><w:t xml:space="preserve">{escape(text)}</w:t></w:r>'
        for text, style in runs
        if text
    )
    return (
        f"<w:p><w:pPr>{'<w:keepNext/>' if stays_with_next else ''}"
        '<w:spacing w:before="20" w:after="20" w:line="240" w:lineRule="auto"/>'
        f'<w:ind w:{side}="{round(box.inset * TWIPS)}"/><w:jc w:val="{box.align}"/>'
        f"<w:rPr>{font}</w:rPr></w:pPr>{texts}</w:p>"
    )


def _rule(side: str, size: int) -> str:
    return f'<w:{side} w:val="single" w:sz="{size}" w:space="0" w:color="000000"/>'
