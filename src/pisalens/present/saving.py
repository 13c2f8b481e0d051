"""`save`: a result as a folder with its report, tables, figures and record."""

from collections.abc import Iterable
from pathlib import Path

from pisalens.files import user_path
from pisalens.present.folder import write_folder
from pisalens.present.page import Shown, render_page
from pisalens.present.plotting import charts, specify
from pisalens.present.record import run_record
from pisalens.present.rendering import figure_formats, renderer
from pisalens.present.report import Document, Part
from pisalens.present.text import to_csv
from pisalens.present.views import views_of
from pisalens.present.workbook import to_workbook
from pisalens.progress import progress
from pisalens.text import file_stem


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
    folder, tables = user_path(out), report.tables
    shown: dict[int, list[Shown]] = {id(part): [] for part in report.parts}
    files: dict[str, bytes] = {}
    with progress("Drawing figures", len(report.parts) + 1) as advance, renderer(kinds) as start:
        started = []
        for chapter in report.chapters:
            prefix = f"{file_stem(chapter.domain)}-" if len(report.chapters) > 1 else ""
            for part in chapter.parts:
                started += [
                    (part, prefix + drawn.name, drawn.caption, start(specify(drawn.chart)))
                    for drawn in charts(part, report)
                ]
                files.update(views_of(part).files(part))
                advance(1)
        files |= {f"tables/{name}.csv": to_csv(frame).encode() for name, frame in tables.items()}
        files["tables.xlsx"] = to_workbook(report, tables)
        for part, name, caption, finish in started:
            figure = finish()
            shown[id(part)].append(Shown(name, caption, figure["svg"].decode()))
            files |= {f"figures/{name}.{kind}": figure[kind] for kind in sorted(figure)}
        files["report.html"] = render_page(report, lambda part: shown[id(part)]).encode()
    write_folder(folder, files, run_record(report.run, report.focus, report.notes))
    return folder / "report.html"
