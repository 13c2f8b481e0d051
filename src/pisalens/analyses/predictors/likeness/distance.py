"""The distance between two countries' models, and how much of it is noise."""

from dataclasses import dataclass
from math import sqrt
from typing import NamedTuple

import numpy as np
from scipy.special import chdtrc

from pisalens.analyses.predictors.encoding import Singles
from pisalens.design.pooling import Z95, Floats


class Side(NamedTuple):
    """What one of the two countries brings to their distance. The samples are independent."""

    model: Floats
    noise: float
    """The expected squared distance between this model and the true one."""
    variance_along: float
    """The variance of the model's error times the gap between the two, in the metric."""
    resampled: Singles


@dataclass(frozen=True)
class Distance:
    """All distances are in standard deviations of the score."""

    distance: float
    noise: float
    """The distance to expect if the two true models were the same."""
    net_distance: float
    ci_low: float
    ci_high: float
    """The distance less its noise, and the interval of that."""
    p_value: float
    """The chance of so great a distance if the two true models were the same."""
    halves: Floats
    """The distances in pairs of complementary half-samples, shaped (pairs, 2)."""


def distance_between(one: Side, other: Side, metric: Floats) -> Distance:
    gap, errors = one.model - other.model, (one.resampled - other.resampled).astype(float)
    weighted = errors @ metric
    squared, noise = max(float(gap @ metric @ gap), 0), one.noise + other.noise
    products = weighted @ errors.T
    halves = (squared + products.diagonal())[:, None] + np.outer(weighted @ gap, [2, -2])

    freedom = _degrees_of_freedom(products)
    net = squared - noise
    # The variance of `net` has a part from the noise alone, and one that grows with the truth.
    slope = 4 * (one.variance_along + other.variance_along) / squared if squared else 0.0
    low, high = _interval(net, 2 * noise**2 / freedom, slope)
    return Distance(
        distance=sqrt(squared),
        noise=_root(noise),
        net_distance=_root(net),
        ci_low=_root(low),
        ci_high=_root(high),
        p_value=float(chdtrc(freedom, freedom * squared / noise)) if noise > 0 else np.nan,
        halves=np.sqrt(halves.clip(min=0)),
    )


def _root(square: float) -> float:
    return sqrt(max(square, 0))


def _degrees_of_freedom(products: Floats) -> float:
    """Give Satterthwaite's for the noise, from the products of independent errors."""
    across = np.square(products[np.triu_indices(len(products), 1)]).mean()
    return float(products.diagonal().mean() ** 2 / across) if across else 1.0


def _interval(estimate: float, variance_at_zero: float, slope: float) -> tuple[float, float]:
    """Find the true values from which the estimate is within 1.96 of their own standard errors."""
    # An estimate below zero would leave no such value, or only tiny ones.
    estimate = max(estimate, 0)
    shift = Z95**2 * slope / 2
    reach = _root(shift**2 + Z95**2 * (variance_at_zero + slope * estimate))
    return estimate + shift - reach, estimate + shift + reach
