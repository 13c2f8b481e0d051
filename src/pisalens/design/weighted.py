"""Weighted moments under many weights at once. An array of weights is (weights, students)."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from pisalens.design.pooling import Floats
from pisalens.design.weights import Weights


def weighted_means(values: NDArray[Any], weights: Floats | Weights) -> Floats:
    """The mean of each row under each weight, shaped (rows of values, weights)."""
    ones = np.ones((1, values.shape[1]), values.dtype)
    sums = Weights.of(weights).sums(np.concatenate([values, ones]))
    return np.asarray(sums[:-1] / sums[-1])


def centred(values: Floats) -> Floats:
    """Each row less its first value, so squares lose no digits and a constant is exactly 0."""
    return np.asarray(values - values[:, :1])


def variances(values: Floats, weights: Floats | Weights) -> Floats:
    """The variance of each row, which divides by the sum of the weights."""
    values = centred(values)
    means = weighted_means(np.concatenate([values, values * values]), weights)
    return means[len(values) :] - means[: len(values)] ** 2


def covariances(x: Floats, y: Floats, weights: Floats | Weights) -> Floats:
    """The covariances of centred values, with plausible values paired by number."""
    means = weighted_means(np.concatenate([x, y, x * y]), weights)
    return means[len(x) + len(y) :] - means[: len(x)] * means[len(x) : len(x) + len(y)]
