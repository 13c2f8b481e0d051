"""How `gap` and `trend` show a model, each of whose terms needs an axis of its own."""

import re
from dataclasses import replace

import polars as pl

from pisalens.present.atlas import Atlas
from pisalens.present.default_views import plain_table
from pisalens.present.figures.base import Chart
from pisalens.present.figures.estimates import NO_TERM, Axes, estimates_figure
from pisalens.present.results import Result
from pisalens.present.views import Views

_IN_ONE_CYCLE = re.compile(r"(?P<year>\d{4}): (?P<term>.*)")
_DIFFERENCES = estimates_figure(Axes(is_contrast=pl.lit(True), has_own_scales=True))
_LEVELS = estimates_figure(Axes(is_contrast=NO_TERM, has_own_scales=True))


def _differences(result: Result, atlas: Atlas) -> Chart | None:
    rows = (row for row in result.rows if not _IN_ONE_CYCLE.match(row.term))
    return _DIFFERENCES.draw(result.with_rows(rows), atlas)


def _cycles(result: Result, atlas: Atlas) -> Chart | None:
    """A panel for each term, in which the cycles stand side by side as groups do."""
    rows = [
        replace(row, group=(*row.group, parts["year"]), term=parts["term"])
        for row in result.rows
        if (parts := _IN_ONE_CYCLE.match(row.term))
    ]
    if not rows:
        return None
    years = tuple(sorted({row.group[-1] for row in rows}))
    by, groups = (*result.by, "in cycle"), (*result.groups, years)
    return _LEVELS.draw(replace(result.with_rows(rows), by=by, groups=groups), atlas)


VIEWS = Views(
    figures={
        "estimates": replace(_DIFFERENCES, draw=_differences, is_fallback=False),
        "cycles": replace(
            _LEVELS, title="Each term in each cycle", draw=_cycles, is_fallback=False
        ),
    },
    tables=plain_table,
)
