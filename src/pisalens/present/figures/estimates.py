"""The figure of any statistic: its estimates with their intervals."""

from dataclasses import dataclass, field
from functools import partial

import altair as alt
import polars as pl

from pisalens.present.atlas import Atlas
from pisalens.present.cells import sound_rows
from pisalens.present.figures.base import (
    WIDTH,
    Chart,
    Figure,
    country_axis,
    intervals,
    panel,
    rows_axis,
    with_interval,
)
from pisalens.present.results import Result

MOST_SERIES, MOST_PANELS = 12, 24
NO_TERM = pl.lit(False)


@dataclass(frozen=True, eq=False)
class Axes:
    """What a statistic's terms ask of the axes."""

    is_contrast: pl.Expr = field(default_factory=lambda: pl.col("term").str.contains(" - "))
    """It picks the terms that are read against a line at zero: by default, the differences."""
    has_own_scales: bool = False
    """Whether the terms have different units, so that they never share an axis."""
    starts_at_zero: bool = False
    """Whether an axis that the terms share starts at zero."""
    are_ratios: bool = False
    """Whether the contrasts are read against a line at one, on a logarithmic axis."""


def estimates_figure(axes: Axes) -> Figure[Result]:
    caption = "Each point is an estimate, and its line the 95% interval. Small cells are left out."
    return Figure("", caption, partial(_draw, axes), is_fallback=True)


def _draw(axes: Axes, result: Result, atlas: Atlas) -> Chart | None:
    if (frame := sound_rows(result)).is_empty():
        return None
    detail = pl.concat_str("series", "term", with_interval(3), separator=" ").str.strip_chars()
    frame = atlas.named(frame, detail).with_columns(is_contrast=axes.is_contrast)
    series = _distinct(frame["series"]) if result.by else []
    if frame["country"].n_unique() > 1:
        return _panel_per_term(frame, series, axes, atlas).properties(title="")
    title = atlas.name(frame["country"][0])
    if frame["term"].n_unique() == 1 or axes.has_own_scales or len(series) > MOST_SERIES:
        return _panel_per_term(frame, series, axes, atlas).properties(title=title)
    return _row_per_term(frame, series, axes).properties(title=title)


def _row_per_term(frame: pl.DataFrame, series: list[str], axes: Axes) -> alt.VConcatChart:
    """Draw one country's terms on one axis, and its contrasts on another."""
    blocks = []
    for part in frame.with_columns(name="term").partition_by("is_contrast"):
        zero = part["is_contrast"][0] or axes.starts_at_zero
        y = rows_axis(_distinct(part["name"]))
        blocks.append(intervals(part, y, None, series=series, zero=zero, log=axes.are_ratios))
    return alt.vconcat(*blocks)


def _panel_per_term(
    frame: pl.DataFrame, series: list[str], axes: Axes, atlas: Atlas
) -> alt.ConcatChart:
    terms = _distinct(frame["term"])
    leading = (
        frame.filter(term=terms[0])
        .group_by("country", maintain_order=True)
        .agg(pl.col("estimate").mean())
        .sort("estimate", descending=True)
    )
    order = [*dict.fromkeys([*leading["country"], *frame["country"]])]
    y = country_axis(atlas, order)
    if series and (len(order) == 1 or len(series) > MOST_SERIES):
        frame = frame.with_columns(
            name="series" if len(order) == 1 else pl.format("{}: {}", "name", "series")
        )
        y, series = rows_axis(_distinct(frame["name"])), []
    width = WIDTH if len(terms) == 1 else 190
    panels = []
    for term in terms[:MOST_PANELS]:
        part = frame.filter(term=term)
        if len(order) == 1:
            y = rows_axis(_distinct(part["name"]))
        zero = part["is_contrast"][0]
        drawn = intervals(part, y, None, series=series, zero=zero, log=axes.are_ratios, width=width)
        panels.append(panel(drawn, term))
    return alt.concat(*panels, columns=3)


def _distinct(values: pl.Series) -> list[str]:
    return values.unique(maintain_order=True).to_list()
