"""What an analysis supplies so that its result can be shown.

A request names its `Views` as `module:name`, and that module loads only when something is shown.
"""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from pkgutil import resolve_name
from typing import Generic, NamedTuple

import polars as pl

from pisalens.present.atlas import Atlas
from pisalens.present.figures.base import Figure, Subject
from pisalens.present.report import Part
from pisalens.present.results import Result

DEFAULT_VIEWS = "pisalens.present.default_views:VIEWS"


class TitledTable(NamedTuple):
    """A short table for the page, which shows a column `country` by the countries' names."""

    title: str
    frame: pl.DataFrame


class ExtraFile(NamedTuple):
    path: str
    """Its place within the results folder."""
    content: bytes


def _nothing(*_: object) -> tuple[()]:
    return ()


@dataclass(frozen=True, kw_only=True)
class Views(Generic[Subject]):
    section: str = "Overview"
    """The heading on the page. Results with the same heading share a section."""
    figures: Mapping[str, Figure[Subject]] = field(default_factory=dict)
    """The figures by the names of their files, in the order of the page."""
    tables: Callable[[Subject, Atlas], Iterable[TitledTable]] = _nothing
    joins_variables: bool = False
    """Whether one table holds several variables, which are otherwise shown one at a time."""
    findings: Callable[[Subject, Atlas], Iterable[str]] = _nothing
    """It writes plain sentences, each of which rests on an interval or on a support."""
    methods: Callable[[Subject], Iterable[str]] = _nothing
    """It writes the sentences of one paragraph, from the settings that were used."""
    references: tuple[str, ...] = ()
    files: Callable[[Subject], Iterable[ExtraFile]] = _nothing
    uses_design: bool = True
    """Whether the result rests on a survey's weights, which the methods then describe."""


def views_of(part: Part) -> Views[Part]:
    """Load the views that a result names. A table of estimates that names none has the default."""
    if not (part.run.views or isinstance(part, Result)):
        return Views()
    views: Views[Part] = resolve_name(part.run.views or DEFAULT_VIEWS)
    return views
