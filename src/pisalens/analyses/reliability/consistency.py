"""Alpha and its companions. Each takes the items' covariances, shaped (..., items, items)."""

import numpy as np
from numpy.typing import NDArray

from pisalens.design.pooling import Floats, Replication, pool
from pisalens.design.weights import Weights

CLEAR = 3
"""So many standard errors make an item reversed, as many items and countries are tried at once."""


def item_covariances(answers: Floats, weights: Weights) -> Floats:
    """Shaped (weights, items, items), each among those who answered both items.

    `answers` is shaped (items, respondents), with NaN where there is none.
    """
    is_known = ~np.isnan(answers)
    # From one of its own values, a constant item is exactly 0.
    first = answers[np.arange(len(answers)), is_known.argmax(axis=1)]
    values, known = np.nan_to_num(answers - first[:, None]), is_known.astype(float)

    if is_known.all():
        totals = weights.totals[:, None, None]
        means = weights.sums(values).T[..., None] / totals
    else:
        totals = weights.grams(known)
        means = weights.products(values, known) / totals
    return np.asarray(weights.grams(values) / totals - means * means.swapaxes(1, 2))


def alpha(covariances: Floats) -> Floats:
    own = np.trace(covariances, axis1=-2, axis2=-1)
    return _alpha(covariances.shape[-1], own, covariances.sum(axis=(-2, -1)))


def alphas_without(covariances: Floats) -> Floats:
    """Alpha without each item in turn, with the items on the first axis."""
    own, _, rest = _item_and_rest(covariances)
    return _alpha(len(own) - 1, own.sum(axis=0) - own, rest)


def item_totals(covariances: Floats) -> Floats:
    """Each item's correlation with the sum of the others, with the items on the first axis."""
    own, together, rest = _item_and_rest(covariances)
    return np.asarray(together / np.sqrt(own * rest))


def reversed_items(covariances: Floats, replication: Replication) -> NDArray[np.bool_]:
    """Which items clearly run against most of the others, from draws (PVs, weights, items, items).

    The first principal component tells the two directions apart. An item-total correlation
    cannot, because the total cancels where half of the items are reversed.
    """
    full = covariances[:, 0].mean(axis=0)
    spread = np.sqrt(np.diagonal(full))
    loadings = np.linalg.eigh(np.nan_to_num(full / np.outer(spread, spread)))[1][:, -1]
    signs = np.sign(loadings) * (spread > 0)
    value, variance = pool(item_totals(covariances * np.outer(signs, signs)), replication)
    clear = signs * (value > CLEAR * np.sqrt(variance))
    # Where the two directions are equally common, the first clear item sets the scale's.
    direction = np.sign(clear.sum()) or clear[clear.astype(bool).argmax()]
    return np.asarray(clear * direction < 0)


def _alpha(count: int, own_variances: Floats, variance_of_sum: Floats) -> Floats:
    return np.asarray(count / (count - 1) * (1 - own_variances / variance_of_sum))


def _item_and_rest(covariances: Floats) -> tuple[Floats, Floats, Floats]:
    """Each item's variance, its covariance with the others' sum, and that sum's variance."""
    own = np.moveaxis(np.diagonal(covariances, axis1=-2, axis2=-1), -1, 0)
    together = np.moveaxis(covariances.sum(axis=-1), -1, 0) - own
    return own, together, covariances.sum(axis=(-2, -1)) - own - 2 * together
