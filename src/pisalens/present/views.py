"""What an analysis supplies so that its result can be shown.

A request names its `Views` as `module:name`, and that module loads only when something is shown.
"""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from pkgutil import resolve_name
from typing import Generic, NamedTuple

import polars as pl

from pisalens.present.atlas import Atlas
from pisalens.present.figures.base import Figure, Subject, nothing
from pisalens.present.report import Part
from pisalens.present.results import Result

DEFAULT_VIEWS = "pisalens.present.default_views:VIEWS"
FLAGS = "Note"
"""The column of a table on the page that holds its rows' flags."""


class TitledTable(NamedTuple):
    """A short table for the page, which shows a column `country` by the countries' names."""

    title: str
    frame: pl.DataFrame
    is_diagnostic: bool = False
    """Whether it checks a method, and so follows the methods on the page."""
    section: str = ""
    """The heading that it stands under on the page, if not that of its `Views`."""
    note: str = ""
    """It stands under the table, and tells how to read it."""


class ExtraFile(NamedTuple):
    path: str
    """Its place within the results folder."""
    content: bytes


@dataclass(frozen=True, kw_only=True)
class Views(Generic[Subject]):
    section: str = "Overview"
    """The heading on the page. Results with the same heading share a section."""
    figures: Mapping[str, Figure[Subject]] = field(default_factory=dict)
    """The figures by the names of their files, in the order of the page."""
    tables: Callable[[Subject, Atlas], Iterable[TitledTable]] = nothing
    joins_variables: bool = False
    """Whether one table holds several variables, which are otherwise shown one at a time."""
    findings: Callable[[Subject, Atlas], Iterable[str]] = nothing
    """It writes the findings that no figure shows. Each rests on an interval or on a support."""
    methods: Callable[[Subject], Iterable[str]] = nothing
    """It writes the sentences of one paragraph, from the settings that were used."""
    references: tuple[str, ...] = ()
    files: Callable[[Subject], Iterable[ExtraFile]] = nothing
    uses_design: bool = True
    """Whether the result rests on a survey's weights, which the methods then describe."""
    is_about_focus: bool = False
    """Whether the result is about one country alone, so that its page has no picker."""
    is_for_editing: bool = False
    """Whether the report is also written as a Word document."""
    title: Callable[[Subject, Atlas], str] | None = None
    """It writes the title of the whole page, which is otherwise the name of the data."""

    def every_finding(self, subject: Subject, atlas: Atlas, *, checks: bool = True) -> list[str]:
        """Write the figures' findings, in their order, and then the others.

        Without `checks`, those of the figures that check a method are left out.
        """
        figures = (each for each in self.figures.values() if checks or not each.is_diagnostic)
        writers = [*(figure.findings for figure in figures), self.findings]
        # Every figure that lacks a country may give the same reason.
        return [*dict.fromkeys(each for write in writers for each in write(subject, atlas))]


def views_of(part: Part) -> Views[Part]:
    """Load the views that a result names. A table of estimates that names none has the default."""
    if not (part.run.views or isinstance(part, Result)):
        return Views()
    views: Views[Part] = resolve_name(part.run.views or DEFAULT_VIEWS)
    return views
