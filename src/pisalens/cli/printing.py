"""The options that only the command line has: what to do with a result."""

from dataclasses import dataclass
from typing import ClassVar, Literal

from pisalens.analyses.outputs import USUAL_FOLDER, OfResult
from pisalens.analyses.statistic import Statistic
from pisalens.analyses.study import StudyRequest
from pisalens.engine.request import Request, Running
from pisalens.options import Names, Options, option, options_of


@dataclass(frozen=True, kw_only=True)
class Printing(Options):
    section: ClassVar[str] = "Output"

    format: Literal["table", "csv", "json"] = option(
        "table", "How to print the main table. For a study, table prints its findings."
    )
    plot: str | None = option(None, "Also draw the result into this .svg, .pdf or .png file.")
    table: str | None = option(None, options_of(Running)["table"].help)
    digits: int | None = option(None, options_of(Running)["digits"].help)
    out: str | None = option(
        None, f"Save a report, the tables and the figures here. A study's go to {USUAL_FOLDER}."
    )
    figures: Names = option("svg", options_of(Running)["figures"].help)
    focus: str | None = option(None, options_of(OfResult)["focus"].help)
    settings: str | None = option(None, "The run.json of an earlier run, to repeat it.")


def printing_options(kind: type[Request]) -> list[str]:
    """Those that a command has a use for."""
    if issubclass(kind, Statistic):
        return list(options_of(Printing))
    if issubclass(kind, StudyRequest) or kind.command() == "tree":
        unused = ["table", "digits", *(["plot"] if issubclass(kind, StudyRequest) else [])]
        return [name for name in options_of(Printing) if name not in unused]
    return ["format"] if kind.command() == "variables" else []
