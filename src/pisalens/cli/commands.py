"""Runs one command: from its words to a request, and from its result to the screen and the disk."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager, nullcontext
from dataclasses import replace
from pathlib import Path
from pkgutil import resolve_name

import polars as pl

from pisalens.analyses.outputs import USUAL_FOLDER, Plot, Save, run_with_table
from pisalens.analyses.study import StudyRequest
from pisalens.cli.flags import parse_flags
from pisalens.cli.output import show, tell, tell_notes
from pisalens.cli.printing import Printing, printing_options
from pisalens.engine.request import Request, Running, Takes
from pisalens.errors import InputError
from pisalens.files import user_path
from pisalens.present.report import Document
from pisalens.present.results import Result, Study
from pisalens.text import printable


def run_command(kind: type[Request], words: Sequence[str]) -> None:
    given = parse_flags(kind, words)
    data = given.pop("data", [])
    if not data and kind.takes is not Takes.NO_DATA:
        raise InputError(f"`pisalens {kind.command()}` needs DATA: a file, a zip or a folder.")
    printing = Printing(**{n: given.pop(n) for n in printing_options(kind) if n in given})  # type: ignore[arg-type]
    running = Running(**{name: given.pop(name) for name in kind.runs_with if name in given})  # type: ignore[arg-type]
    running = replace(running, table=printing.table, digits=printing.digits)
    focus = printing.focus
    if printing.settings:
        from pisalens.cli.repeating import read_settings

        earlier = read_settings(user_path(printing.settings), kind, given)
        recorded_focus = earlier.pop("focus", None)
        focus = focus or (str(recorded_focus) if recorded_focus else None)
        given = kind.repeating(earlier, given)
    request = kind.from_settings(given | ({"focus": focus} if "focus" in kind.options() else {}))
    out = printing.out or (USUAL_FOLDER if isinstance(request, StudyRequest) else None)
    if out:
        Save.check(out, printing.figures)
    if printing.plot:
        from pisalens.present.plotting import figure_format, save_chart

        figure_format(user_path(printing.plot))
    data = data if isinstance(data, list) else [data]
    if focus and isinstance(request, StudyRequest) and "focus" not in kind.options():
        request.check_focus(data, focus)

    is_study = isinstance(request, StudyRequest)
    with _loading_the_page(request.views) if is_study else nullcontext():
        result = run_with_table(request, data, running)
    if not isinstance(result, Result | Study | Document):
        _print_other(result, printing)
        return
    if printing.plot:
        save_chart(Plot(result=result, focus=focus).run([], running), user_path(printing.plot))
    page = (
        Save(result=result, out=out, figures=printing.figures, focus=focus).run([], running)
        if out
        else None
    )
    if is_study and printing.format == "table":
        _print_findings(Document.of(result, focus))
    else:
        show(next(iter(result.tables.values())), printing.format)
    tell_notes(result.run.source, Document.of(result).notes if page else result.notes)
    if running.table:
        tell(f"Table: {running.table}")
    if page:
        from pisalens.present.folder import EDITABLE
        from pisalens.present.saving import is_for_editing

        tell(f"Report: {page}")
        if is_for_editing(Document.of(result)):
            tell(f"To edit in Word: {page.with_name(EDITABLE)}")


@contextmanager
def _loading_the_page(views: str) -> Iterator[None]:
    """Load what draws a study's report while its workers are busy."""
    from pisalens.engine.tasks import meanwhile

    def load() -> None:
        for name in filter(None, ("pisalens.present.saving:save", views)):
            resolve_name(name)

    with meanwhile(load):
        yield


def _print_findings(report: Document) -> None:
    from pisalens.present.page.findings import findings

    for chapter in report.chapters:
        print(printable(" · ".join(filter(None, [chapter.label, report.run.scope]))))
        for sentence in findings(chapter, report.atlas, checks=False):
            print(f"- {printable(sentence)}")


def _print_other(result: object, printing: Printing) -> None:
    if isinstance(result, pl.DataFrame):
        show(result, printing.format)
    elif isinstance(result, Path):
        print(result)
    elif result is not None:
        tell(str(result))
