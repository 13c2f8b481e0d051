"""`save`: a result as a folder with its report, tables, figures and record."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import NamedTuple

import polars as pl

from pisalens.files import user_path
from pisalens.present.figures.picked import for_country
from pisalens.present.folder import EDITABLE, write_folder
from pisalens.present.page import render_page
from pisalens.present.page.contents import contents_of, picker_choices
from pisalens.present.page.findings import findings_for_each
from pisalens.present.page.packing import start_packing_vega
from pisalens.present.page.shown import Shown
from pisalens.present.plotting import charts_for_any_country, specify
from pisalens.present.record import run_record
from pisalens.present.rendering import Files, Start, figure_formats, render, renderer
from pisalens.present.report import Document, Part
from pisalens.present.text import to_csv
from pisalens.present.views import views_of
from pisalens.present.workbook import to_workbook
from pisalens.progress import progress
from pisalens.text import file_stem


class _Started(NamedTuple):
    part: Part
    figure: Shown
    finish: Callable[[], Files]


def save(
    result: Part | Document,
    out: str | Path = "pisalens-results",
    *,
    figures: str | Iterable[str] | None = "svg",
    focus: str | None = None,
) -> Path:
    """Write report.html, the tables, the figures and run.json, and return the report's path.

    `figures` adds `pdf` and `png` to the SVG files. `focus` is a country to write the findings
    about. An earlier run in the folder moves into `earlier/`, unless this one only repeats it.
    """
    report, kinds = Document.of(result, focus), figure_formats(figures)
    folder, choices = user_path(out), picker_choices(report)
    with progress("Drawing figures", len(report.parts) + 1) as advance, renderer() as start:
        # Whatever workers can do starts first, and this process writes the rest meanwhile.
        run, tables, names = report.run, report.tables, dict(report.run.country_names)
        title = f"pisalens {run.command}: {run.source}"
        workbook = start(partial(to_workbook, tables, title, report.notes, names))
        files = _csv_files(tables, names)
        started: list[_Started] = []
        for chapter in report.chapters:
            prefix = f"{file_stem(chapter.domain)}-" if len(report.chapters) > 1 else ""
            for part in chapter.parts:
                started += _start_figures(part, prefix, report, kinds, start)
                files.update(views_of(part).files(part))
                advance(1)
        vega = start_packing_vega(start) if started else str
        found = {id(part): findings_for_each(part, report.atlas, choices) for part in report.parts}
        shown: dict[int, list[Shown]] = {id(part): [] for part in report.parts}
        for part, figure, finish in started:
            made = finish()
            shown[id(part)].append(replace(figure, svg=made.get("svg", b"").decode()))
            files |= {f"figures/{figure.name}.{kind}": made[kind] for kind in sorted(made)}
        contents = contents_of(report, lambda p: shown[id(p)], lambda p: found[id(p)])
        page = render_page(report, contents, lambda p: shown[id(p)], vega())
        files |= {"report.html": page.encode(), "tables.xlsx": workbook()}
        if is_for_editing(report):
            from pisalens.present.editable import to_docx

            files[EDITABLE] = to_docx(contents)
    write_folder(folder, files, run_record(report.run, report.focus, report.notes))
    return folder / "report.html"


def _csv_files(tables: Mapping[str, pl.DataFrame], names: Mapping[str, str]) -> dict[str, bytes]:
    frames = {f"tables/{name}.csv": frame for name, frame in tables.items()}
    if names:
        frames["countries.csv"] = pl.DataFrame({"country": [*names], "name": [*names.values()]})
    return {path: to_csv(frame).encode() for path, frame in frames.items()}


def is_for_editing(report: Document) -> bool:
    """Tell whether a report is also saved as a Word document."""
    return any(views_of(part).is_for_editing for part in report.parts)


def _start_figures(
    part: Part, prefix: str, report: Document, kinds: set[str], start: Start
) -> Iterator[_Started]:
    """Draw a part's figures for any country, and start to render them for the focus."""
    has_picker = len(picker_choices(report)) > 1
    for drawn in charts_for_any_country(part, report):
        wide, narrow = specify(drawn.chart), None
        own = for_country(wide.content, report.focus)
        if own is None and not has_picker:
            continue
        finish = start(partial(render, wide._replace(content=own), kinds)) if own else dict
        if views_of(part).figures[drawn.name].has_narrow_layout:
            again = next(charts_for_any_country(part, report, drawn.name, is_narrow=True))
            narrow = specify(again.chart).content
        if own and not has_picker:
            wide, narrow = wide._replace(content=own), for_country(narrow, report.focus)
        name = prefix + drawn.name
        figure = Shown(drawn.name, name, drawn.title, drawn.caption, "", wide.content, narrow)
        yield _Started(part, figure, finish)
