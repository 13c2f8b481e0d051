"""How a trend is shown."""

from collections.abc import Iterator
from dataclasses import replace

import polars as pl

from pisalens.analyses.trend.views import figures, findings
from pisalens.analyses.trend.views.course import Course
from pisalens.present.atlas import Atlas
from pisalens.present.default_views import plain_table
from pisalens.present.figures.base import Figure
from pisalens.present.figures.estimates import POINTS_AND_LINES
from pisalens.present.results import Result
from pisalens.present.terms import Wording
from pisalens.present.views import TitledTable, Views


def tables(result: Result, atlas: Atlas) -> Iterator[TitledTable]:
    """Give the estimates in each year one table, and the changes another."""
    course = Course.of(result, atlas)
    subject = result.title.rpartition(":")[0] or result.title
    levels = replace(course.axes, words=lambda *_: course.wordings)
    changed = {t: Wording(f"{own.label}, change", "") for t, own in course.wordings.items()}
    changes = replace(course.axes, is_contrast=pl.lit(True), words=lambda *_: changed)
    for is_change, axes, title, when in (
        (False, levels, "in each year", "Year of the survey"),
        (True, changes, f"change up to {course.latest}", "Since the survey of"),
    ):
        is_own = pl.Series([each == is_change for each in course.is_change])
        own = replace(
            course.as_result(course.changes if is_change else course.levels),
            title=f"{subject}: {title}",
            by=(*result.by, when),
            extra_columns=tuple(column.filter(is_own) for column in result.extra_columns),
        )
        yield from plain_table(axes, own, atlas)


VIEWS = Views(
    figures={
        "estimates": Figure(
            "What has changed over the years?",
            figures.lines_caption,
            figures.draw_lines,
            stand_in="changes",
            findings=findings.of_lines,
            leads=True,
        ),
        "changes": Figure(
            "Where was there a rise, and where a fall?",
            f"Right of zero is a rise, and left of it a fall. {POINTS_AND_LINES} Where a line "
            "crosses zero, the change could be chance.",
            figures.draw_changes,
            stand_in="estimates",
            findings=findings.of_changes,
            leads=True,
        ),
        # This is another name for the lines.
        "cycles": Figure("", "", lambda *_: None, stand_in="estimates"),
    },
    tables=tables,
)
