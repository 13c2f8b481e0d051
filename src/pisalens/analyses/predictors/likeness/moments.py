"""The weighted covariances from which a country's model is solved, under many weights at once."""

from typing import NamedTuple

import numpy as np
from scipy.sparse import csc_array

from pisalens.analyses.predictors.likeness.answers import Rows
from pisalens.design.pooling import Floats


class Moments(NamedTuple):
    """Each is given under every weight, along the first axis."""

    means: Floats
    """The columns' means."""
    among_answers: Floats
    """The columns' covariances."""
    with_score: Floats
    """Their covariances with the standardised score, shaped (weights, columns, PVs)."""


def shares_of(weights: Floats) -> Floats:
    """Scale each row of weights to sum to 1, and turn them to (students, weights)."""
    return np.ascontiguousarray((weights / weights.sum(axis=1, keepdims=True)).T)


def standard_scores(score: Floats, shares: Floats) -> Floats:
    """Standardise one plausible value anew under each weight, shaped (students, weights)."""
    deviations = score[:, None] - score @ shares
    spread = np.sqrt(np.einsum("sw,sw,sw->w", deviations, deviations, shares))
    return np.asarray(deviations / np.maximum(spread, 1e-12))


def moments(rows: Rows, scores: Floats, shares: Floats) -> Moments:
    transposed = rows.matrix().T
    means = (transposed @ shares).T
    covariances = _mean_products(rows, shares)
    for own, mean in zip(covariances, means, strict=True):
        own -= np.outer(mean, mean)
    with_score = [(transposed @ (standard_scores(score, shares) * shares)).T for score in scores]
    return Moments(means, covariances, np.stack(with_score, axis=-1))


def _mean_products(rows: Rows, shares: Floats) -> Floats:
    """A student adds to one cell for each pair of questions, far fewer than pairs of columns."""
    (students, questions), width, weights = rows.columns.shape, rows.starts[-1], shares.shape[1]
    products = np.empty((weights, width, width))
    for question, (start, end) in enumerate(zip(rows.starts, rows.starts[1:], strict=False)):
        # This question is crossed with itself and the later ones; symmetry gives the rest.
        later, height = width - start, end - start
        columns, values = rows.columns[:, question:] - start, rows.values[:, question:]
        cells = columns[:, :1] * later + columns
        ends = np.arange(students + 1) * (questions - question)
        added = csc_array(
            ((values[:, :1] * values).ravel(), cells.ravel(), ends), (height * later, students)
        )
        block = (added @ shares).T.reshape(weights, height, later)
        products[:, start:end, start:] = block
        products[:, start:, start:end] = block.transpose(0, 2, 1)
    return products
