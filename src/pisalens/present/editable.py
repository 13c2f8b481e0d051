"""report.docx: the page's contents as a Word document to edit, in Word's own styles."""

import io
import re
import zipfile
from collections.abc import Iterable
from html import unescape
from itertools import count

import docx
import vl_convert
from docx.document import Document
from docx.enum.text import WD_ALIGN_PARAGRAPH
from docx.oxml import parse_xml
from docx.oxml.ns import nsdecls, qn
from docx.shared import Cm, Pt, RGBColor
from docx.text.paragraph import Paragraph
from markupsafe import Markup

from pisalens._version import __version__
from pisalens.present.manuscript.table import MINUS, Line, Table
from pisalens.present.manuscript.word import add_table
from pisalens.present.page.contents import Contents
from pisalens.present.page.outline import PageFigure, Section
from pisalens.present.page.tables import PageTable
from pisalens.text import printable

FONT, CODE_FONT = "Arial", "Courier New"
NAVY, GREY = RGBColor(0x12, 0x35, 0x5B), RGBColor(0x52, 0x60, 0x6D)
PAPER, MARGIN = (Cm(21), Cm(29.7)), Cm(2.2)
TALLEST_PICTURE = Cm(20)
PIXEL = Pt(0.7)
"""The size of a figure's pixel, if the page has room for it."""
SHARPNESS = 3
"""A picture has so many dots along each pixel, which makes over 300 to the inch."""
SMALL = "Small Print"


def to_docx(contents: Contents) -> bytes:
    writer = _Writer(_blank(contents))
    document, outline = writer.document, contents.outline
    writer.text(contents.title, "Title")
    writer.text(contents.subtitle, "Subtitle")
    for warning in contents.warnings:
        document.add_paragraph().add_run(printable(warning), "Strong")
    if outline.opening:
        writer.heading("Main findings")
    for label, answers in outline.opening.items():
        if label:
            writer.text(label, "Heading 2")
        writer.prose(answers.at_start, "List Bullet")
    for heading, section in outline.sections.items():
        writer.heading(heading)
        writer.section(section)
    writer.headed("What these data cannot show", contents.left_out, "List Bullet")
    writer.headed("Methods", contents.methods, "Normal")
    writer.prose(map(Markup.escape, contents.references), SMALL)
    if outline.checks:
        writer.section(outline.checks)
    writer.headed("Notes", contents.notes, SMALL)
    if contents.glossary:
        writer.heading("Glossary")
    for term in contents.glossary:
        entry = document.add_paragraph(style=SMALL)
        entry.add_run(f"{term.name}. ", "Strong")
        entry.add_run(term.means)
    content = io.BytesIO()
    document.save(content)
    return _undated(content)


class _Writer:
    """It adds to the end of a document, and numbers the tables as the page does."""

    def __init__(self, document: Document) -> None:
        self.document, self._tables = document, count(1)

    def text(self, text: str, style: str) -> Paragraph:
        return self.document.add_paragraph(printable(text), style)

    def heading(self, text: str) -> None:
        self.text(text, "Heading 1")

    def headed(self, heading: str, texts: list[Markup], style: str) -> None:
        if texts:
            self.heading(heading)
            self.prose(texts, style)

    def prose(self, texts: Iterable[Markup], style: str) -> None:
        """Add the page's sentences. Code keeps its font, and a figure's link goes in brackets."""
        for text in texts:
            paragraph = self.document.add_paragraph(style=style)
            linked = re.sub(r'<a class="see"[^>]*>([^<]*)</a>', r"(\1)", str(text))
            for place, piece in enumerate(re.split(r"</?code>", linked)):
                run = paragraph.add_run(printable(unescape(re.sub(r"<[^>]*>", "", piece))))
                if place % 2:
                    run.font.name = CODE_FONT

    def section(self, section: Section) -> None:
        if section.answers:
            self.prose(section.answers.at_start, "Normal")
        for figure in section.figures:
            self.prose(figure.answers.at_start, "Normal")
            self._figure(figure)
        for table in section.tables:
            add_table(self.document, _table(table, next(self._tables)))

    def _figure(self, figure: PageFigure) -> None:
        shown = figure.shown
        paragraph = self.document.add_paragraph()
        caption = self.text(f"Figure {figure.number}. {shown.title}", "Caption")
        caption.paragraph_format.keep_with_next = paragraph.paragraph_format.keep_with_next = True
        png = vl_convert.svg_to_png(shown.svg, scale=SHARPNESS)
        width = min(shown.width * PIXEL, PAPER[0] - 2 * MARGIN)
        picture = paragraph.add_run().add_picture(io.BytesIO(png), width=width)
        if picture.height > TALLEST_PICTURE:
            picture.width = picture.width * TALLEST_PICTURE // picture.height
            picture.height = TALLEST_PICTURE
        answer = [text.striptags() for text in figure.answers.at_start[:1]]
        picture._inline.docPr.set("descr", printable(" ".join([f"{shown.title}.", *answer])))
        self.prose([figure.caption], SMALL)


def _table(table: PageTable, number: int) -> Table:
    stub, *columns = table.columns
    lines = (
        # A line can break after a hyphen, but not after a minus sign.
        Line(label, tuple(re.sub(r"(?<![^ (])-(?=\d)", MINUS, cell) for cell in cells))
        for _, (label, *cells) in table.rows
    )
    return Table(
        title=f"Table {number}. {table.title}",
        stub=stub.heading,
        columns=tuple((column.heading,) for column in columns),
        lines=tuple(lines),
        notes=(table.note,) if table.note else (),
    )


def _blank(contents: Contents) -> Document:
    """Make a document with the styles, and with the subject and the page's number at each foot."""
    document = docx.Document()
    properties, page = document.core_properties, document.sections[0]
    properties.title, properties.language = printable(contents.title)[:255], "en-GB"
    properties.author, properties.comments = "", f"Made with pisalens {__version__}"
    page.page_width, page.page_height = PAPER
    page.left_margin = page.right_margin = page.top_margin = page.bottom_margin = MARGIN
    _set_styles(document)
    footer = page.footer.paragraphs[0]
    footer.alignment = WD_ALIGN_PARAGRAPH.RIGHT
    footer.add_run(printable(f"{contents.title} · {contents.subtitle} · Page "))
    number = f'<w:fldSimple {nsdecls("w")} w:instr="PAGE"><w:r><w:t>1</w:t></w:r></w:fldSimple>'
    footer._p.append(parse_xml(number))
    return document


def _set_styles(document: Document) -> None:
    styles = document.styles
    styles.add_style(SMALL, styles["Normal"].type).base_style = styles["Normal"]
    for language in styles.element.iter(qn("w:lang")):
        language.set(qn("w:val"), "en-GB")
    # Each has its size, its colour, and the space before and after it.
    for name, (size, colour, before, after) in {
        "Normal": (10, None, 0, 6),
        "List Bullet": (10, None, 0, 5),
        "Title": (24, NAVY, 0, 6),
        "Subtitle": (12, GREY, 0, 10),
        "Heading 1": (14, NAVY, 18, 6),
        "Heading 2": (12, NAVY, 10, 4),
        "Caption": (9.5, NAVY, 0, 3),
        "Footer": (8, GREY, 0, 0),
        SMALL: (8.5, None, 0, 4),
    }.items():
        style = styles[name]
        # The template's theme fonts would prevail, and it sets no space between a list's items.
        for unwanted in style.element.xpath(".//w:rFonts | .//w:contextualSpacing"):
            unwanted.getparent().remove(unwanted)
        style.font.name, style.font.size, style.font.italic = FONT, Pt(size), False
        style.font.color.rgb = colour
        spacing = style.paragraph_format
        spacing.space_before, spacing.space_after, spacing.line_spacing = (
            Pt(before),
            Pt(after),
            1.05,
        )


def _undated(content: io.BytesIO) -> bytes:
    """Take the time of saving out of the archive, so that one report always gives one file."""
    copy = io.BytesIO()
    with zipfile.ZipFile(content) as source, zipfile.ZipFile(copy, "w") as target:
        for name in source.namelist():
            target.writestr(zipfile.ZipInfo(name), source.read(name), zipfile.ZIP_DEFLATED)
    return copy.getvalue()
