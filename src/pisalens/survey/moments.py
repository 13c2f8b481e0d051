"""Means and standard deviations."""

from typing import Unpack

import numpy as np

from pisalens.data.loading import Data
from pisalens.survey.pooling import Floats
from pisalens.survey.query import Options, Query, Terms
from pisalens.survey.result import Result
from pisalens.survey.sample import Sample


def mean(data: Data, variable: str, **options: Unpack[Options]) -> Result:
    """The weighted mean of a variable in each country."""
    query = Query.of(data, variable, options)
    found = query.variable(variable)

    def kernel(cell: Sample) -> Terms:
        return {"mean": weighted_means(cell.values(found), cell.weights)}

    return query.run(kernel, [found], "mean", f"{found.title}: mean")


def sd(data: Data, variable: str, **options: Unpack[Options]) -> Result:
    """The standard deviation, which divides by the sum of the weights, as the OECD's does."""
    query = Query.of(data, variable, options)
    found = query.variable(variable)

    def kernel(cell: Sample) -> Terms:
        values = centred(cell.values(found))
        return {"sd": np.sqrt(covariances(values, values, cell.weights).clip(min=0))}

    return query.run(kernel, [found], "sd", f"{found.title}: standard deviation")


def weighted_means(values: Floats, weights: Floats) -> Floats:
    """Shaped (rows of values, rows of weights)."""
    return np.asarray(values @ weights.T / weights.sum(axis=1))


def centred(values: Floats) -> Floats:
    """Shifted to a value of their own, so that squares lose no digits and a constant is exactly 0."""
    return np.asarray(values - values[:, :1])


def covariances(x: Floats, y: Floats, weights: Floats) -> Floats:
    """Of centred values, with plausible values paired by number."""
    means = weighted_means(np.vstack([x, y, x * y]), weights)
    return means[len(x) + len(y) :] - means[: len(x)] * means[len(x) : len(x) + len(y)]
