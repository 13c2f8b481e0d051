"""The requests that draw, save and tabulate a result."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, ClassVar

from pisalens.data.loading import Data
from pisalens.engine.request import Request, Running, Takes
from pisalens.errors import InputError
from pisalens.files import user_path
from pisalens.options import Names, argument, option, options_of
from pisalens.present.report import Document
from pisalens.present.results import Result, Study

if TYPE_CHECKING:
    from pisalens.present.manuscript.formats import FinishedTable
    from pisalens.present.plotting import Chart

USUAL_FOLDER = "pisalens-results"


@dataclass(frozen=True, kw_only=True)
class OfResult(Request):
    takes: ClassVar[Takes] = Takes.NO_DATA

    result: Result | Study | Document = argument("What a statistic, a study or `report` returned.")
    focus: str | None = option(None, "A country to highlight and to write the findings about.")


@dataclass(frozen=True, kw_only=True)
class Plot(OfResult):
    """One of a result's figures, as an Altair chart."""

    figure: str | None = argument("Its name; by default the result's first.", default=None)

    def run(self, data: Sequence[Data], running: Running) -> "Chart":
        from pisalens.present.plotting import plot

        return plot(self.result, self.figure, focus=self.focus)


@dataclass(frozen=True, kw_only=True)
class Save(OfResult):
    """Writes report.html, the tables, the figures and run.json, and gives the report's path.

    An earlier run of another request moves into the subfolder `earlier`.
    """

    out: str = argument("The folder.", default=USUAL_FOLDER)
    figures: Names = option("svg", options_of(Running)["figures"].help)

    @staticmethod
    def check(out: str, figures: Names) -> None:
        """Refuse what would stop the saving, before the work that comes first."""
        from pisalens.present.folder import check_folder
        from pisalens.present.rendering import figure_formats

        figure_formats(figures)
        check_folder(user_path(out))

    def run(self, data: Sequence[Data], running: Running) -> Path:
        from pisalens.present.saving import save

        return save(self.result, self.out, figures=self.figures, focus=self.focus)


@dataclass(frozen=True, kw_only=True)
class Table(Request):
    """A table for a manuscript, of one statistic's result or of several side by side.

    It shows in a notebook. Its `text("tex")` gives LaTeX, Markdown or HTML, and `save` writes it.
    """

    takes: ClassVar[Takes] = Takes.NO_DATA

    results: object = argument("What a statistic returned, or a list of such results.")
    file: str | None = argument("A .docx, .tex, .md, .html or .xlsx file to write.", default=None)
    title: str | None = option(None, "A title of your own.")
    digits: int | None = option(None, options_of(Running)["digits"].help, within=(0, 12))
    labels: Mapping[str, str] | None = option(None, "Your own labels, by the variables' names.")

    def run(self, data: Sequence[Data], running: Running) -> "FinishedTable":
        from pisalens.analyses.tabulation.assembly import table_of
        from pisalens.present.manuscript.formats import FinishedTable

        given = self.results if isinstance(self.results, list | tuple) else [self.results]
        results = [result for result in given if isinstance(result, Result)]
        if not results or len(results) < len(given):
            raise InputError(
                "`table` takes what a statistic such as `mean` or `regress` returned, or a list "
                "of those. For the tables of a study or a report, use `save`."
            )
        finished = FinishedTable(
            table_of(results, title=self.title, digits=self.digits, labels=self.labels)
        )
        if self.file is not None:
            finished.save(self.file)
        return finished


def run_with_table(request: Request, data: Sequence[Data], running: Running) -> object:
    """Run a request, and write its table if one is asked for. A bad file is refused first."""
    if running.table is None:
        if running.digits is not None:
            raise InputError("`digits` sets the decimals of a table. Name its file with `table`.")
        return request.run(data, running)
    from pisalens.present.manuscript.formats import checked_file

    file = checked_file(running.table)
    for path in (user_path(each) for each in data if isinstance(each, str | Path)):
        if file.exists() and path.exists() and file.samefile(path):
            raise InputError(f"{file} holds the data. Name another file with `table`.")
    result = request.run(data, running)
    Table(results=result, file=running.table, digits=running.digits).run([], running)
    return result
