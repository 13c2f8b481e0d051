"""Weighted moments under many weights at once. An array of weights is (weights, students)."""

from collections.abc import Callable
from functools import reduce
from typing import Any

import numpy as np
from numpy.typing import NDArray

from pisalens.design.pooling import Floats
from pisalens.design.weights import Weights

STUDENTS_AT_ONCE = 2**15
"""A pool of countries is taken in parts, so that its squares and products need little room."""


def weighted_means(values: NDArray[Any], weights: Floats | Weights) -> Floats:
    """The mean of each row under each weight, shaped (rows of values, weights)."""
    return _means(lambda part: [values[:, part]], weights)


def centred(values: Floats) -> Floats:
    """Each row less its first value, so squares lose no digits and a constant is exactly 0."""
    return np.asarray(values - values[:, :1])


def variances(values: Floats, weights: Floats | Weights) -> Floats:
    """The variance of each row, which divides by the sum of the weights."""

    def powers(part: slice) -> list[Floats]:
        own = values[:, part] - values[:, :1]
        return [own, own * own]

    means = _means(powers, weights)
    return means[len(values) :] - means[: len(values)] ** 2


def covariances(x: Floats, y: Floats, weights: Floats | Weights) -> Floats:
    """The covariances of centred values, with plausible values paired by number."""
    means = _means(lambda part: [x[:, part], y[:, part], x[:, part] * y[:, part]], weights)
    return means[len(x) + len(y) :] - means[: len(x)] * means[len(x) : len(x) + len(y)]


def _means(rows_of: Callable[[slice], list[NDArray[Any]]], weights: Floats | Weights) -> Floats:
    """The means of the rows that a function gives for any slice of the students."""
    weights, parts = Weights.of(weights), []
    for start in range(0, max(weights.students, 1), STUDENTS_AT_ONCE):
        rows = rows_of(part := slice(start, start + STUDENTS_AT_ONCE))
        ones = np.ones((1, rows[0].shape[1]), rows[0].dtype)
        parts.append(weights.part(part).sums(np.concatenate([*rows, ones])))
    sums = reduce(np.add, parts)
    return np.asarray(sums[:-1] / sums[-1])
