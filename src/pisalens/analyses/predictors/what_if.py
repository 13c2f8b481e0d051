"""What-if curves: the share who would reach the threshold if every student gave one answer.

A point starts from the true share among the students who gave that answer. The model then allows
for their other answers: the odds are multiplied by those of its mean chance for everyone given
that answer, over those of its mean chance for these students. So a curve follows the data where a
model is too stiff or too cautious, and its interval comes from the design.
"""

from collections.abc import Iterator
from math import sqrt
from typing import NamedTuple

import numpy as np

from pisalens.analyses.predictors.countries import Country
from pisalens.analyses.predictors.problem import Totals
from pisalens.analyses.study import TableRow
from pisalens.design.pooling import Z95, pool


class Point(NamedTuple):
    """An answer, or a range of a number."""

    block: int
    place: int
    """Among the cells of its block."""
    levels: slice
    students: int
    about: TableRow


def curve_points(country: Country) -> Iterator[Point]:
    """Give the points of every variable's curve that are not small cells."""
    cells = country.problem.cells
    for block, (feature, groups) in enumerate(zip(country.features, country.cells, strict=True)):
        part, first = cells.of_block(block), cells.encoding.level_starts[block]
        for place in np.flatnonzero(~groups.is_small).tolist():
            levels = np.flatnonzero(cells.of_level == part.start + place) - first
            if levels[0] == len(feature.labels):
                continue
            value, label = feature.values[levels[0]], feature.labels[levels[0]]
            if len(levels) > 1:
                numbers = np.array(feature.values)[levels]
                value = round(float(np.average(numbers, weights=cells.counts[levels + first])), 9)
                label = f"{value:.4g}"
            students = int(groups.students[place])
            about = {
                "variable": feature.variable.name,
                "value": value,
                "value_label": label,
                "students": students,
            }
            yield Point(
                block, place, slice(first + levels[0], first + levels[-1] + 1), students, about
            )


def population_curves(country: Country, model: str) -> Iterator[TableRow]:
    """Give a row for each answer, or range of a number, that is not a small cell."""
    sums = country.sums[model].chances
    with np.errstate(invalid="ignore", divide="ignore"):
        everyone, own = (sums[:, 0] / sums[:, 1]).clip(1e-6, 1 - 1e-6)
    for point in curve_points(country):
        cell = country.problem.cells.of_level[[point.levels.start]]
        observed = country.cells[point.block].outcomes[[point.place]]
        shares = _adjusted(observed, everyone[cell], own[cell])[0]
        estimate, variance = pool(shares.astype(float), country.uncertainty.replication)
        if not np.isnan(estimate):
            yield {
                **point.about,
                **_percentage(float(estimate), float(variance), point.students),
                "percent_observed": 100 * float(observed[0, :, 0].mean()),
            }


def balanced_curves(country: Country, model: str) -> Iterator[TableRow]:
    """Give the share of test students whom a model of equal classes places above, at each value."""
    sums, encoding = country.sums[model], country.problem.encoding
    predicted = 100 * sums.predicted_above / sums.students[..., 0].sum()
    for feature, first in zip(country.features, encoding.level_starts, strict=False):
        for level, (value, label) in enumerate(zip(feature.values, feature.labels, strict=True)):
            yield {
                "variable": feature.variable.name,
                "value": value,
                "value_label": label,
                "students": round(float(country.problem.cells.counts[first + level])),
                "percent_above": float(predicted[first + level]),
            }


def _adjusted(observed: Totals, everyone: Totals, own: Totals) -> Totals:
    """Multiply the odds of shares shaped (cells, plausible values, weights)."""
    ratio = (everyone / (1 - everyone) * (1 - own) / own)[:, None]
    shares = observed * ratio / (1 - observed + observed * ratio)
    # A replicate that holds none of a cell's students says nothing about it.
    return np.where(np.isnan(shares), shares[..., :1], shares)


def _percentage(share: float, variance: float, students: int) -> TableRow:
    """Give Wilson's interval, which stays within 0 and 100, for the effective sample size.

    That is at most the cell's own, or a cell in which nobody reaches the threshold would be sure.
    """
    share = min(max(share, 0), 1)
    spread = share * (1 - share)
    size = min(spread / variance, students) if spread > 0 and variance > 0 else students
    middle = (share + Z95**2 / (2 * size)) / (1 + Z95**2 / size)
    reach = Z95 * sqrt(spread / size + (Z95 / (2 * size)) ** 2) / (1 + Z95**2 / size)
    return {
        "percent_above": 100 * share,
        "se": 100 * sqrt(spread / size),
        "ci_low": 100 * min(max(middle - reach, 0), share),
        "ci_high": 100 * max(min(middle + reach, 1), share),
    }
