"""The figure of any statistic: its estimates with their intervals."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import partial
from textwrap import wrap

import altair as alt
import polars as pl

from pisalens.engine.estimates import too_few
from pisalens.present.atlas import Atlas
from pisalens.present.cells import digits_by_term, number_texts, sound_rows
from pisalens.present.estimate_findings import estimate_findings
from pisalens.present.figures.base import (
    INK,
    WIDTH,
    Chart,
    Figure,
    chart,
    country_axis,
    intervals,
    panel,
    rows_axis,
    with_interval,
)
from pisalens.present.results import Result
from pisalens.present.terms import Axes, Wording

MOST_SERIES, MOST_PANELS = 12, 24
POINTS_AND_LINES = "Each point is an estimate, and its line the 95% interval."
AGAINST_ZERO = "Where a line crosses zero, the true value could lie on either side."


def estimates_figure(axes: Axes) -> Figure[Result]:
    return Figure(
        axes.question,
        partial(estimates_caption, axes),
        partial(draw_estimates, axes),
        is_fallback=True,
        findings=partial(estimate_findings, axes),
        leads=True,
    )


def for_groups(axes: Axes) -> Figure[Result]:
    """Make the figure that stands in where a statistic's own figures cannot show its groups."""

    def findings(result: Result, atlas: Atlas) -> Iterable[str]:
        return estimate_findings(axes, result, atlas) if result.by else ()

    return replace(estimates_figure(axes), findings=findings)


def estimates_caption(axes: Axes, result: Result) -> str:
    """Tell how to read `draw_estimates`, and what it leaves out of this result."""
    terms = axes.wordings(result)
    sentences = [axes.explanation, POINTS_AND_LINES]
    if axes.contrasts(terms) and not axes.are_ratios:
        sentences.append(AGAINST_ZERO)
    countries = {row.country for row in result.rows if row.is_sound}
    if len(terms) > MOST_PANELS and (len(countries) > 1 or axes.has_own_scales):
        sentences.append(f"Only the first {MOST_PANELS} of the table's terms are shown.")
    return " ".join(filter(None, [*sentences, left_out(result)]))


def left_out(result: Result) -> str:
    """Write a caption's sentence on small groups, if the result has any."""
    if all(row.is_sound or not row.estimate for row in result.rows):
        return ""
    return f"Results that rest on {too_few(result.respondents)}, or have no interval, are left out."


def worded_rows(axes: Axes, result: Result, atlas: Atlas) -> pl.DataFrame:
    """Take the sound rows, with a `label` for the term, a `text` for the value, and a `tip`."""
    wordings = axes.wordings(result)
    frame = sound_rows(result).filter(pl.col("term").is_in([*wordings]))
    frame = frame.with_columns(
        number_texts(frame, digits_by_term(result.rows, axes.more_digits)),
        label=pl.col("term").replace({term: own.label for term, own in wordings.items()}),
        is_contrast=pl.col("term").is_in([*axes.contrasts(wordings)]),
    )
    detail = pl.concat_str("series", "label", with_interval(3), separator=" ").str.strip_chars()
    return atlas.named(frame, detail)


def valued_intervals(
    frame: pl.DataFrame,
    y: alt.Y,
    title: str | None,
    *,
    series: Sequence[str] = (),
    zero: bool = False,
    log: bool = False,
    width: int = WIDTH,
) -> alt.LayerChart:
    """Draw `intervals`, with the column `text` beside each line unless series crowd its row."""
    drawn = intervals(frame, y, title, series=series, zero=zero, log=log, width=width)
    if not series:
        values = chart(frame, "name", "ci_high", "text", "tip")
        values = values.mark_text(align="left", dx=5, color=INK, fontSize=10)
        drawn.layer = [*drawn.layer, values.encode(x="ci_high:Q", y=y, text="text:N")]
    return drawn


def draw_estimates(axes: Axes, result: Result, atlas: Atlas) -> Chart | None:
    if (frame := worded_rows(axes, result, atlas)).is_empty():
        return None
    series, wordings = _distinct(frame["series"]) if result.by else [], axes.wordings(result)
    if frame["country"].n_unique() > 1:
        return _panel_per_term(frame, series, axes, wordings, atlas).properties(title="")
    title = atlas.name(frame["country"][0])
    if frame["term"].n_unique() == 1 or axes.has_own_scales or len(series) > MOST_SERIES:
        return _panel_per_term(frame, series, axes, wordings, atlas).properties(title=title)
    return _row_per_term(frame, series, axes, wordings).properties(title=title)


def _row_per_term(
    frame: pl.DataFrame, series: list[str], axes: Axes, wordings: dict[str, Wording]
) -> alt.VConcatChart:
    """Draw one country's terms on one axis, and its contrasts on another."""
    blocks = []
    for part in frame.with_columns(name="label").partition_by("is_contrast"):
        zero = part["is_contrast"][0] or axes.starts_at_zero
        y, title = rows_axis(_distinct(part["name"])), wordings[part["term"][0]].unit.axis or None
        blocks.append(
            valued_intervals(part, y, title, series=series, zero=zero, log=axes.are_ratios)
        )
    return alt.vconcat(*blocks)


def _panel_per_term(
    frame: pl.DataFrame, series: list[str], axes: Axes, wordings: dict[str, Wording], atlas: Atlas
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
        part, wording = frame.filter(term=term), wordings[term]
        if len(order) == 1:
            y = rows_axis(_distinct(part["name"]))
        zero, title = part["is_contrast"][0] or axes.starts_at_zero, wording.unit.axis or None
        drawn = valued_intervals(
            part, y, title, series=series, zero=zero, log=axes.are_ratios, width=width
        )
        panels.append(panel(drawn, heading(wording.label, width)))
    return alt.concat(*panels, columns=3)


def heading(label: str, width: int) -> str | list[str]:
    """Break a panel's heading into lines that are no wider than the panel."""
    lines = wrap(label, width // 6, break_long_words=False, replace_whitespace=False)
    return lines if len(lines) > 1 else label


def _distinct(values: pl.Series) -> list[str]:
    return values.unique(maintain_order=True).to_list()
