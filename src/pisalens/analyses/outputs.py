"""The requests that draw and save a result."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, ClassVar

from pisalens.data.loading import Data
from pisalens.engine.request import Request, Running, Takes
from pisalens.files import user_path
from pisalens.options import Names, argument, option, options_of
from pisalens.present.report import Document
from pisalens.present.results import Result, Study

if TYPE_CHECKING:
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
