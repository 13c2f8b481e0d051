"""A table in LaTeX, with booktabs' rules, as a float or else over several pages."""

import re
from collections.abc import Iterator
from itertools import accumulate

from pisalens.present.manuscript.grid import MARGIN, Box, Grid, GridRow, grids
from pisalens.present.manuscript.latex_text import FOREIGN, escaped
from pisalens.present.manuscript.table import Table

USUAL, WIDEST = 37.0, 43.0
"""In ems: the line of LaTeX's own classes in small type, and in the smallest that is legible."""
TALLEST_FLOAT = 38
"""In lines. A taller table may not fit on a page with its caption and its notes."""
_OPENING = r"""% Needs \usepackage{array,booktabs,longtable}. Paste it, or \input this file.
% The next two lines and the last let it compile alone, and do nothing in a document.
\ifdefined\section\else\documentclass{article}\usepackage[a4paper,margin=2.4cm]{geometry}
\usepackage{lmodern,array,booktabs,longtable}\def\endoftable{\end{document}}\begin{document}\fi"""
_CLOSING = r"\csname endoftable\endcsname"
_FOREIGN = (
    "% Some letters here need lualatex or xelatex, and a font that has them. "
    "pdflatex prints their codes.\n"
    rf"\providecommand{FOREIGN}[2]{{\ifdefined\Umathchar#2\else[U+#1]\allowbreak\fi}}"
)
_ENCODING = r"\ifdefined\Umathchar\else\renewcommand{\encodingdefault}{T1}\normalfont\fi"


def to_latex(table: Table) -> str:
    parts, title = grids(table, WIDEST, USUAL), escaped(table.title)
    notes = [rf"\noindent {escaped(note)}\par" for note in table.notes]
    notes = [r"{\par\smallskip\raggedright\footnotesize", *notes, "}"]
    if len(parts) == 1 and parts[0].height <= TALLEST_FLOAT:
        lines = [
            r"\begin{table}[htbp]",
            _ENCODING,
            *_float(parts[0], title),
            *notes,
            r"\end{table}",
        ]
    else:
        pages = (line for grid in parts for line in _long(grid, title, grid is parts[0]))
        lines = [r"\begingroup", _ENCODING, *pages, *notes, r"\endgroup"]
    foreign = [_FOREIGN] if any(FOREIGN in line for line in lines) else []
    return "\n".join([_OPENING, *foreign, *lines, _CLOSING, ""])


def _float(grid: Grid, title: str) -> Iterator[str]:
    yield rf"\caption{{{title}}}\smallskip"
    yield rf"{{\centering{_size(grid)}"
    yield rf"\begin{{tabular}}{{{_columns(grid)}}}"
    yield from _headings(grid)
    yield from _body(grid, holds_rows=False)
    yield r"\bottomrule"
    yield r"\end{tabular}\par}"


def _long(grid: Grid, title: str, is_first: bool) -> Iterator[str]:
    continued = rf"\caption[]{{{title} (continued)}}\\"
    yield rf"{{{_size(grid)}"
    yield r"\setlength{\LTcapwidth}{\linewidth}\setlength{\LTpost}{0pt}"
    if not is_first:
        yield r"\addtocounter{table}{-1}"
    yield rf"\begin{{longtable}}{{{_columns(grid)}}}"
    # A hidden row of all columns gives each its width in the first run already.
    yield "&" * (len(grid.widths) - 1) + r"\kill"
    yield from (rf"\caption{{{title}}}\\" if is_first else continued, *_headings(grid))
    yield from (r"\endfirsthead", continued, *_headings(grid), r"\endhead")
    yield from (r"\bottomrule", r"\endfoot", *_body(grid, holds_rows=True))
    yield r"\end{longtable}}"


def _size(grid: Grid) -> str:
    """Choose the largest type in which the table fits the manuscript's own line."""
    steps = (
        rf"\ifdim\linewidth<{sum(grid.widths):.1f}em{size}\fi"
        for size in (r"\footnotesize", r"\scriptsize")
    )
    return rf"\small{''.join(steps)}" + "\n" + rf"\setlength{{\tabcolsep}}{{{MARGIN}em}}"


def _columns(grid: Grid) -> str:
    whole = next((row.boxes for row in grid.rows if len(row.boxes) == len(grid.widths)), ())
    # A label that wraps ends level with its numbers, just above their standard errors.
    is_low = any(row.stays_with_next and len(row.boxes) > 1 for row in grid.rows)
    pairs = zip(whole, grid.widths, strict=False)
    return "".join(_column(box, width, is_low) for box, width in pairs)


def _column(box: Box, width: float, is_low: bool) -> str:
    inner = f"{{{width - 2 * MARGIN:.2f}em}}"
    if box.align == "right":
        return f"w{{r}}{inner}"
    setting = r"\centering" if box.align == "center" else r"\raggedright"
    return rf">{{{setting}\arraybackslash}}{'b' if is_low else 'p'}{inner}"


def _headings(grid: Grid) -> Iterator[str]:
    yield r"\toprule"
    for row in grid.headings:
        yield _row(row, grid, is_heading=True) + r" \\"
        ends = accumulate(box.span for box in row.boxes)
        spans = ((end - box.span + 1, end, box) for box, end in zip(row.boxes, ends, strict=True))
        if rules := [rf"\cmidrule(lr){{{a}-{b}}}" for a, b, box in spans if box.is_underlined]:
            yield "".join(rules)
    yield r"\midrule"


def _body(grid: Grid, holds_rows: bool) -> Iterator[str]:
    for row in grid.rows:
        if row.is_ruled:
            yield r"\midrule"
        yield _row(row, grid) + (r" \\*" if holds_rows and row.stays_with_next else r" \\")


def _row(row: GridRow, grid: Grid, is_heading: bool = False) -> str:
    cells = []
    for box, end in zip(row.boxes, accumulate(box.span for box in row.boxes), strict=True):
        text = _text(box)
        if box.span > 1 or (is_heading and text):
            column = _column(box, sum(grid.widths[end - box.span : end]), is_heading)
            text = rf"\multicolumn{{{box.span}}}{{{column}}}{{{text}}}"
        cells.append(text)
    # At the start of a row, LaTeX would take these for an option of the line before.
    return re.sub(r"^(?=\s*[\[*])", "{}", " & ".join(cells))


def _text(box: Box) -> str:
    if not (text := escaped(box.text)):
        return ""
    text = rf"\textbf{{{text}}}" if box.is_bold else text
    text += rf"\textsuperscript{{{box.raised}}}" if box.raised else ""
    if box.inset < 0.01:
        return text
    if box.align == "right":
        return rf"{text}\hspace*{{{box.inset:.2f}em}}"
    return rf"\hangindent={box.inset:g}em\hspace*{{{box.inset:g}em}}{text}"
