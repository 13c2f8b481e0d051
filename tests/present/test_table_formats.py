"""Each format is read back by another parser, and holds the table's texts and numbers."""

import io
import re
import unicodedata
import zipfile
from html.parser import HTMLParser
from xml.etree import ElementTree

import docx
import openpyxl
import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st
from markdown_it import MarkdownIt
from pylatexenc import latex2text

from pisalens.present.manuscript.excel import to_excel
from pisalens.present.manuscript.grid import PAGE, grids
from pisalens.present.manuscript.latex import to_latex
from pisalens.present.manuscript.markdown import to_markdown
from pisalens.present.manuscript.table import Absent, Line, Number, Table, number_text
from pisalens.present.manuscript.web import to_html
from pisalens.present.manuscript.word import add_table, to_word
from pisalens.text import printable

MINUS, TIMES, DASH = "\N{MINUS SIGN}", "\N{MULTIPLICATION SIGN}", "\N{EN DASH}"
WORD = "{http://schemas.openxmlformats.org/wordprocessingml/2006/main}"
AWKWARD = [
    *"&%_<>\\=|*#${}~^[]`\"'@!+-:. \n\t\x01",
    *("Türkiye", TIMES, "≥", MINUS, "日本", "Ж", "a", "1.", "--", "''", "&amp;", "=1+1"),
    *("<b>", "<r>", "</r>", "</td>", "\\input{x}", "\\\\", "[a](b)", "**", "~~", "_x000D_", "^^41"),
]
texts = st.lists(st.sampled_from(AWKWARD), min_size=1, max_size=6).map("".join).filter(str.strip)


def tidy(text):
    return " ".join(unicodedata.normalize("NFC", text).split())


def from_word(table):
    """Each reader gives the texts of the title, the cells and the notes, in their order."""
    with zipfile.ZipFile(io.BytesIO(to_word(table))) as archive:
        root = ElementTree.fromstring(archive.read("word/document.xml"))
    return ["".join(t.text for t in p.iter(f"{WORD}t")) for p in root.iter(f"{WORD}p")]


def from_excel(table):
    sheet = openpyxl.load_workbook(io.BytesIO(to_excel(table))).active
    cells = [cell for row in sheet for cell in row if cell.value is not None]
    assert {cell.data_type for cell in cells} <= {"s", "n"}
    return [str(cell.value) for cell in cells]


class Page(HTMLParser):
    TAGS = "html head meta title body p b strong table col thead tbody tr th td sup"

    def __init__(self, text):
        super().__init__()
        self.texts = [""]
        self.feed(text)

    def handle_starttag(self, tag, attributes):
        assert tag in self.TAGS.split()
        if tag in ("p", "th", "td"):
            self.texts.append("")

    def handle_data(self, data):
        self.texts[-1] += data


def from_html(table):
    return Page(to_html(table)).texts[1:]


def from_markdown(table):
    return Page(MarkdownIt().enable(["table", "strikethrough"]).render(to_markdown(table))).texts


LETTERS = {
    **{"textbackslash": "\\", "textasciitilde": "~", "textasciicircum": "^", "textless": "<"},
    **{"textgreater": ">", "textbar": "|", "textquotedbl": '"', "textasciigrave": "`"},
    **{"allowbreak": "", "textbf": "%s", "textsuperscript": "", "times": TIMES, "geq": "≥"},
}
LATEX = latex2text.get_default_latex_context_db()
LATEX.add_context_category(
    "letters", [latex2text.MacroTextSpec(*pair) for pair in LETTERS.items()], prepend=True
)
LAYOUT = (
    r"\\multicolumn\{\d+\}\{(?:>\{[^}]*\}[bp]|w\{r\})\{[\d.]+em\}\}|\\hspace\*\{[\d.]+em\}"
    r"|\\hangindent=[\d.]+em|\\tableletter\{[0-9A-F]+\}"
)


def from_latex(table):
    source, found = to_latex(table), []
    for line in source.splitlines():
        if own := re.fullmatch(r"\\caption\{(.*)\}\\smallskip|\\noindent (.*)\\par", line):
            found.append(re.sub(LAYOUT, "", own[1] or own[2]))
        elif own := re.fullmatch(r"(.*) \\\\\*?", line):
            assert not line.lstrip().startswith(("[", "*"))
            found += re.split(r"(?<!\\)&", re.sub(LAYOUT, "", own[1]))
    for text in found:
        assert set(re.findall(r"\\([A-Za-z]+)", text)) <= LETTERS.keys()
        bare = re.sub(r"\\[&%$#_{}]|\$(-|\\\w+)\$", "", text)
        assert not re.search(r"[&%$#_^~<>|\"`]|--|''|\\\\", bare)
        assert bare.count("{") == bare.count("}")
    read = latex2text.LatexNodes2Text(LATEX, strict_latex_spaces=True).latex_to_text
    return [read(text.replace("$-$", MINUS)) for text in found]


READERS = [from_word, from_excel, from_html, from_markdown, from_latex]


@pytest.mark.parametrize("read", READERS)
@settings(max_examples=25)
@given(st.lists(texts, min_size=7, max_size=7))
@example(["a & b", "50%", "a_b", "<i>x</i>", "C:\\new", "=SUM(A1)", "= 1"])
@example(["*", "|", "\\", "[x]", "* y", "<r>z</r>", "1. one"])
def test_any_label_stays_text(read, given):
    title, stub, heading, section, label, cell, note = given
    lines = (Line(section, is_bold=True), Line(label, (cell,), indent=1))
    table = Table(title=title, stub=stub, columns=((heading,),), lines=lines, notes=(note,))
    assert [*filter(None, map(tidy, read(table)))] == [tidy(printable(text)) for text in given]


NUMBERS = Table(
    title="T",
    columns=(("Above", "A"), ("Above", "B")),
    lines=(
        Line("x", (Number(-1234.56, 1, 2.04, stars="**"), Number(1.5, 2, 0.2, (1.1, 2.0)))),
        Line("y", (Number(-0.04, 1, 0.5, letters="b"), Absent("a"))),
    ),
)


@pytest.mark.parametrize("read", [from_word, from_html, from_markdown, from_latex])
def test_numbers_are_printed_with_their_marks(read):
    cells = " ".join(tidy(text) for text in read(NUMBERS) if text.strip())
    assert cells.endswith(f"x {MINUS}1,234.6** (2.0) 1.50 [1.10, 2.00] y 0.0b (0.5) {DASH}a")


def test_a_workbook_holds_whole_numbers_and_formats_them():
    sheet = openpyxl.load_workbook(io.BytesIO(to_excel(NUMBERS))).active
    first, second = (row for row in sheet if row[0].value in ("x", "y"))
    assert [cell.value for cell in first] == ["x", -1234.56, 2.04, 1.5, 1.1, 2.0]
    assert first[1].number_format == f'#,##0.0"**";"{MINUS}"#,##0.0"**"'
    assert second[1].value == -0.04 and MINUS not in second[1].number_format


@given(st.floats(-1e9, 1e9), st.integers(0, 6))
def test_a_printed_number_is_its_value_rounded(value, digits):
    text = number_text(value, digits)
    number = float(text.replace(MINUS, "-").replace(",", ""))
    assert number == round(value, digits) and (MINUS in text) == (number < 0)


@given(st.integers(1, 40), st.integers(1, 200), st.integers(0, 8), st.sampled_from([35.0, PAGE]))
def test_no_part_is_wider_than_the_page_and_no_number_is_lost(count, length, digits, page):
    cells = tuple(Number(-1000.0 - place, digits, 12.0, stars="***") for place in range(count))
    columns = tuple((f"G{place // 3}", "W" * length) for place in range(count))
    table = Table(title="", columns=columns, lines=(Line("long " * length, cells),))
    parts = grids(table, page)
    assert all(sum(grid.widths) <= page + 1e-6 for grid in parts)
    rows = [(grid, row) for grid in parts for row in (*grid.headings, *grid.rows)]
    assert all(sum(box.span for box in row.boxes) == len(grid.widths) for grid, row in rows)
    shown = [box.text for _, row in rows for box in row.boxes if box.text.endswith("***")]
    assert shown == [f"{cell.text}***" for cell in cells]


def test_a_long_table_repeats_its_headings():
    lines = tuple(Line(f"Row {place}", (Number(place),)) for place in range(80))
    table = Table(title="T", columns=(("Above", "A"),), lines=lines)
    document = docx.Document()
    document.add_paragraph("Before")
    add_table(document, table)
    repeated = [bool(row._tr.xpath("w:trPr/w:tblHeader")) for row in document.tables[0].rows]
    assert repeated == [True, True] + [False] * 80
    latex = to_latex(table)
    assert "Above" in latex.partition(r"\endfirsthead")[2].partition(r"\endhead")[0]
    assert r"\begin{longtable}" not in to_latex(NUMBERS)
