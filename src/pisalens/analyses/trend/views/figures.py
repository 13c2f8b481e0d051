"""A trend's figures: lines over the years, and the countries' changes side by side."""

from dataclasses import replace

import altair as alt
import polars as pl

from pisalens.analyses.trend.views.course import MOST_LINES, Course, year_of
from pisalens.present.atlas import Atlas
from pisalens.present.cells import one_at_a_time
from pisalens.present.figures.base import WIDTH, Chart, panel
from pisalens.present.figures.estimates import (
    MOST_SERIES,
    draw_estimates,
    heading,
    left_out,
    worded_rows,
)
from pisalens.present.figures.over_years import lines_over_years
from pisalens.present.figures.picked import ABOUT, ALL_COUNTRIES, about, picked_name
from pisalens.present.results import Result
from pisalens.present.terms import Axes, Unit, Wording

MOST_PANELS = 12


def _points(course: Course, atlas: Atlas) -> pl.DataFrame:
    """Give each sound estimate a row with its `year`, and its group as `series`."""
    rows = [row for row in course.levels if row.is_sound and row.term in course.drawn]
    axes = replace(course.axes, words=lambda *_: course.drawn, more_digits=0)
    return worded_rows(axes, course.as_result(rows), atlas).with_columns(
        year=pl.Series([*map(year_of, rows)], dtype=pl.Int64),
        series=pl.Series([", ".join(row.group[:-1]) for row in rows], dtype=pl.String),
    )


def _has_lines(course: Course) -> bool:
    return 0 < len({row.group[:-1] for row in course.levels if row.is_sound}) <= MOST_SERIES


def _shares_axis(course: Course) -> bool:
    """Tell whether the terms are the lines of one panel, as percentiles are."""
    return (
        not (course.result.by or course.axes.has_own_scales)
        and 1 < len(course.drawn) <= MOST_SERIES
    )


def draw_lines(result: Result, atlas: Atlas) -> Chart | None:
    course = Course.of(result, atlas)
    if not _has_lines(course) or (points := _points(course, atlas)).is_empty():
        return None
    years, behind = points["year"].unique().to_list(), None
    frame, name = one_at_a_time(points, atlas)
    if _shares_axis(course):
        # A spread is far smaller than the levels that it lies between.
        frame = frame.with_columns(series="label", apart=pl.col("term").str.contains(" - "))
        parts = [(own, "") for own in frame.partition_by("apart")]
    else:
        if not result.by and points["country"].n_unique() > 1:
            frame, behind = _beside_others(points, atlas)
            name = picked_name(atlas)
        parts = [(own, own["label"][0]) for own in frame.partition_by("term")[:MOST_PANELS]]
    width = WIDTH if len(parts) == 1 else 300
    panels = []
    for own, label in parts:
        term = own["term"][0]
        # Values would be written over each other, so of several series only the first has them.
        is_first = pl.col("series") == pl.col("series").first().over(ABOUT)
        drawn = lines_over_years(
            own.with_columns(text=pl.when(is_first | (not label)).then("text"))
            if not result.by
            else own.drop("text"),
            course.drawn[term].unit.axis or None,
            years=years,
            behind=None if behind is None else behind.filter(term=term),
            zero=own["is_contrast"][0] or course.axes.starts_at_zero,
            width=width,
        )
        panels.append(panel(drawn, heading(label, width)) if label else drawn)
    whole = alt.concat(*panels, columns=2).properties(title=name)
    return whole if parts[0][1] else whole.resolve_scale(color="independent")


def _beside_others(points: pl.DataFrame, atlas: Atlas) -> tuple[pl.DataFrame, pl.DataFrame | None]:
    """Set each country beside the average. With none picked, show all, in grey if many."""
    points = points.with_columns(series="name")
    is_country = pl.col("country").is_in([*atlas.names])
    countries, average = points.filter(is_country), points.filter(~is_country)
    codes = countries["country"].unique(maintain_order=True)
    own = [about(countries), *(about(average, code) for code in codes)]
    if len(codes) <= MOST_LINES:
        return pl.concat([*own, about(points.with_columns(text=None), ALL_COUNTRIES)]), None
    behind = about(countries.with_columns(line="country"), ALL_COUNTRIES)
    return pl.concat([*own, about(average, ALL_COUNTRIES)]), behind if average.height else None


def lines_caption(result: Result) -> str:
    course = Course.of(result, Atlas(result.country_names))
    codes = {row.country for row in course.levels if row.is_sound}
    sentences = [
        course.axes.explanation,
        "Each point is one survey year, and the upright line through it the 95% interval.",
    ]
    if any("link error" in note for note in result.notes):
        sentences.append(
            "The tests differ a little between years, so a change is less certain than these "
            "intervals suggest. The findings allow for that."
        )
    if codes - result.country_names.keys():
        sentences.append("The average counts only the countries that have a result in every year.")
        if len(codes) > MOST_LINES + 1 and not (result.by or _shares_axis(course)):
            sentences.append("Until a country is picked, each is a thin grey line.")
    if min(len(course.drawn), MOST_PANELS) < len(course.wordings):
        sentences.append("The table has further terms.")
    return " ".join(filter(None, [*sentences, left_out(result)]))


def draw_changes(result: Result, atlas: Atlas) -> Chart | None:
    """Compare the changes across countries, or across more groups than lines can show."""
    course = Course.of(result, atlas)
    rows = [
        replace(row, group=(*row.group[:-1], f"{year_of(row)} to {course.latest}"))
        for row in course.changes
        if row.is_sound and row.term in course.keys
    ]
    if len({row.country for row in rows}) < 2 and _has_lines(course):
        return None
    changes = course.as_result(rows)
    if len(periods := {row.group[-1] for row in rows}) == 1:
        changes = result.with_rows(replace(row, group=row.group[:-1]) for row in rows)
    when = f", {periods.pop()}" if len(periods) == 1 else ""
    wordings = {term: _of_change(own, when) for term, own in course.keys.items()}
    axes = Axes(is_contrast=pl.lit(True), has_own_scales=True, words=lambda *_: wordings)
    return draw_estimates(axes, changes, atlas)


def _of_change(wording: Wording, when: str) -> Wording:
    unit = wording.unit.of_difference
    axis = f"Change in{unit}" if unit else "Change"
    return wording._replace(label=wording.label + when, unit=Unit(axis=axis))
