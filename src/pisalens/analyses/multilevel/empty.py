"""The model without predictors, which needs only each school's mean and the squares within.

Its deviance depends on one number, the ratio of the variance between schools to that within. This
finds it several times faster than the general fit, to which it leaves any doubtful case.
"""

from dataclasses import dataclass

import numpy as np

from pisalens.analyses.multilevel.level_weights import LevelWeights
from pisalens.analyses.multilevel.likelihood import Solutions
from pisalens.design.pooling import Floats

MOST_STEPS = 15
FIRST_RATIO, LEAST_RATIO, MOST_RATIO = 0.25, 1e-3, 1e3
SETTLED = 1e-5
"""A step this short, in the ratio's logarithm, leaves an error near 1e-10."""


@dataclass(frozen=True)
class _Schools:
    means: Floats
    """Shaped (outcomes, weights, schools)."""
    squares: Floats
    """The weighted squares within schools, shaped (outcomes, weights)."""
    weights: Floats
    sizes: Floats


def solve_empty(outcomes: Floats, levels: LevelWeights) -> Solutions | None:
    """The fits by outcome and weight; None if a variance is near zero, or any does not settle."""
    if (np.count_nonzero(levels.schools, axis=1) < 2).any():
        return None
    centres = outcomes.mean(axis=1, keepdims=True)
    values, sizes = outcomes - centres, np.where(levels.sizes > 0, levels.sizes, 1)
    sums, squares = np.split(levels.sums(np.vstack([values, values**2])).swapaxes(0, 1), 2)
    means = np.divide(sums, sizes, order="C")
    within = np.vecdot(squares - sums * means, levels.schools)
    if not (within > 1e-9 * (outcomes**2).mean(axis=1, keepdims=True)).all():
        return None
    full = _Schools(means[:, :1], within[:, :1], levels.schools[:1], sizes)
    if not (first := _newton(full, np.full((len(outcomes), 1), FIRST_RATIO))):
        return None
    found = _newton(_Schools(means, within, levels.schools, sizes), first.parameters[..., 0] ** 2)
    if not found:
        return None
    return Solutions(found.parameters, found.coefficients + centres[..., None], found.variance)


def _newton(schools: _Schools, ratio: Floats) -> Solutions | None:
    students, offset = schools.weights @ schools.sizes, 1 / schools.sizes.mean()
    for _ in range(MOST_STEPS):
        precision = 1 / (1 / schools.sizes + ratio[..., None])
        counted = precision * schools.weights
        total = counted.sum(axis=-1)
        centre = np.vecdot(counted, schools.means) / total
        apart = schools.means - centre[..., None]
        pull = precision * apart
        squares = schools.squares + np.vecdot(pull * apart, schools.weights)
        weighted = counted * pull
        fall, drift = np.vecdot(weighted, apart), weighted.sum(axis=-1)
        slope = total - students * fall / squares
        bend = 2 * (np.vecdot(weighted, pull) - drift**2 / total) - fall**2 / squares
        curvature = students * bend / squares - np.vecdot(counted, precision)
        # The deviance is nearly a parabola in the logarithm of a school mean's variance.
        scale = ratio + offset
        curvature = slope + scale * curvature
        step = (-slope / np.abs(curvature)).clip(-1, 1)
        change = scale * np.expm1(step)
        ratio = ratio + change
        if not ((ratio > LEAST_RATIO) & (ratio < MOST_RATIO)).all():
            return None
        if np.abs(step).max() < SETTLED and (curvature > 0).all():
            # The last step is so short that what depends on it moves in a straight line.
            centre, squares = centre - change * drift / total, squares - change * fall
            return Solutions(np.sqrt(ratio)[..., None], centre[..., None], squares / students)
    return None
