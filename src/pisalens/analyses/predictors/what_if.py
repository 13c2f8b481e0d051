"""What-if curves: the share who would reach the threshold if every student gave one answer.

A point starts from the true share among the students who gave that answer. The model then allows
for their other answers: the odds are multiplied by those of its mean chance for everyone given
that answer, over those of its mean chance for these students. So a curve follows the data where a
model is too stiff or too cautious, and its interval comes from the design.

Last, the whole curve is moved so that it averages to the population's share. Those who answer tend
to score higher than those who do not, and the curve is about all students.
"""

from collections.abc import Iterator
from math import sqrt
from typing import NamedTuple

import numpy as np

from pisalens.analyses.predictors.countries import Country
from pisalens.analyses.predictors.problem import Totals
from pisalens.analyses.study import TableRow
from pisalens.design.pooling import Z95, Floats, pool

CENTRING_STEPS = 30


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
    curves = [_curve(country, model, block) for block in range(len(country.features))]
    for point in curve_points(country):
        estimate, variance = pool(curves[point.block][point.place], country.uncertainty.replication)
        observed = country.cells[point.block].outcomes[point.place, :, 0]
        if not np.isnan(estimate):
            yield {
                **point.about,
                **_percentage(float(estimate), float(variance), point.students),
                "percent_observed": 100 * float(observed.mean()),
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


def _curve(country: Country, model: str, block: int) -> Floats:
    """Give the draws at each answer of one variable, shaped (cells, plausible values, weights)."""
    groups = country.cells[block]
    answers = slice(len(groups.students) - country.features[block].has_no_answer_level)
    sums = country.sums[model].chances[:, :, country.problem.cells.of_block(block)][:, :, answers]
    with np.errstate(invalid="ignore", divide="ignore"):
        everyone, own = _odds(sums[:, 0] / sums[:, 1])
    shares = _times_odds(groups.outcomes[answers], (everyone / own)[:, None])
    # A replicate that holds none of a cell's students says nothing about it.
    shares = np.where(np.isnan(shares), shares[..., :1], shares)
    return _centred(shares, groups.shares[answers], country.share_above)


def _odds(shares: Totals) -> Floats:
    inside = shares.astype(float).clip(1e-6, 1 - 1e-6)
    return inside / (1 - inside)


def _times_odds(shares: Totals, ratios: Floats) -> Floats:
    inside = shares.astype(float).clip(0, 1)
    return inside * ratios / (1 - inside + inside * ratios)


def _centred(shares: Floats, sizes: Totals, target: Totals) -> Floats:
    """Multiply the odds of shares shaped (cells, PVs, weights) until their mean is the target."""
    weights = sizes[:, None] * ~np.isnan(shares)
    with np.errstate(invalid="ignore", divide="ignore"):
        weights = weights / weights.sum(axis=0)
    for _ in range(CENTRING_STEPS):
        mean = (weights * np.nan_to_num(shares)).sum(axis=0)
        shares = _times_odds(shares, ratios := _odds(target) / _odds(mean))
        if not (np.abs(ratios - 1) > 1e-5).any():
            break
    return shares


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
