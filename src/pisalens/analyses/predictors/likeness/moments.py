"""The weighted covariances from which a country's model is solved, under many weights at once."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from pisalens.analyses.predictors.likeness.answers import Rows
from pisalens.compiling import jit
from pisalens.design.pooling import Floats, Positions
from pisalens.design.weighted import centred
from pisalens.lanes import aligned, load, store

_AT_ONCE = 16
"""Weights."""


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


def moments(rows: Rows, scores: Floats, shares: Floats) -> Moments:
    """The scores, shaped (PVs, students), are standardised anew under each weight."""
    width, pvs = int(rows.starts[-1]), len(scores)
    # The scores and a constant are further columns, so that one pass gives every product.
    further = np.column_stack([centred(scores).T, np.ones(len(shares))])
    places = np.broadcast_to(width + np.arange(pvs + 1), further.shape)
    products = _mean_products(
        np.hstack([rows.columns, places]), np.hstack([rows.values, further]), shares
    )
    means = products[:, -1, :-1].copy()
    for own, mean in zip(products, means, strict=True):
        own[:-1, :-1] -= np.outer(mean, mean)
    spreads = np.sqrt(products.diagonal(axis1=1, axis2=2)[:, None, width:-1].clip(min=1e-24))
    return Moments(
        means[:, :width], products[:, :width, :width], products[:, :width, width:-1] / spreads
    )


def _mean_products(columns: Positions, values: Floats, shares: Floats) -> Floats:
    """Give them shaped (weights, columns, columns). The last column is every student's last."""
    width = int(columns[0, -1]) + 1
    products = np.empty((shares.shape[1], width, width))
    # A student adds to one cell for each pair of their values that are not zero.
    is_kept = values != 0
    places = is_kept.cumsum().reshape(values.shape) - 1
    firsts = np.ascontiguousarray(np.where(is_kept, places, -1).T)
    entries = _Entries(columns[is_kept].astype(np.uint32), values[is_kept], firsts)
    cells, lanes = aligned((width, width, _AT_ONCE), float), aligned((len(shares), _AT_ONCE), float)
    for first in range(0, len(products), _AT_ONCE):
        some = products[first : first + _AT_ONCE]
        cells[:], lanes[:, : len(some)] = 0, shares[:, first : first + _AT_ONCE]
        _add_products(entries, lanes, cells, some)
    return products


class _Entries(NamedTuple):
    """All students' values that are not zero, end to end."""

    columns: NDArray[np.uint32]
    values: Floats
    places: Positions
    """Each question's entry for each student, or -1."""


@jit(fastmath=True, allocates=False)
def _add_products(entries: _Entries, shares: Floats, cells: Floats, products: Floats) -> None:
    columns, values, places = entries
    # One question at a time, whose few rows of cells stay in the processor's nearest cache.
    for question in range(len(places)):
        for student in range(places.shape[1]):
            if places[question, student] >= 0:
                one, last = np.uint64(places[question, student]), places[-1, student]
                weighted, row = load(shares, (student, 0), _AT_ONCE) * values[one], columns[one]
                for other in range(one, np.uint64(last + 1)):
                    cell = (row, columns[other], 0)
                    store(cells, cell, load(cells, cell, _AT_ONCE) + weighted * values[other])
    for row in range(len(cells)):
        for column in range(len(cells)):
            for weight in range(len(products)):
                products[weight, row, column] = cells[min(row, column), max(row, column), weight]
