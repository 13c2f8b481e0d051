"""Weighted multinomial logistic fits, under all replicate weights at once."""

from itertools import combinations_with_replacement

import numpy as np

from pisalens.analyses.regression.fitting import Basis, inverses, times
from pisalens.design.pooling import Floats
from pisalens.design.weights import Weights

MOST_STEPS = 60
LONGEST_STEP = 3.0
"""In log-odds. Newton's step overshoots where one of many categories holds most students."""
CELLS_AT_ONCE, CELLS_IN_CACHE = 2**22, 2**18
MOST_QUICK_STEPS = 12
SETTLED = 1e-8
"""After a quick step this short, a far smaller error is left."""


def fit_multinomial(basis: Basis, chosen: Floats, weights: Weights) -> Floats:
    """Coefficients shaped (weights, categories, terms); NaN where the outcome is separated.

    `chosen` is 1 for each student's category, shaped (categories but the reference, students).
    """
    x = basis.columns
    full = _newton(x, chosen, weights.full[None], np.zeros((1, len(chosen), len(x))))
    if np.isnan(full).any():
        return np.full((weights.count, len(chosen), basis.to_terms.shape[1]), np.nan)
    stride = max(CELLS_AT_ONCE // full.size**2, 1)
    parts = (weights.only(slice(at, at + stride)) for at in range(0, weights.count, stride))
    fits = np.concatenate([_from_nearby(x, chosen, part, full[0]) for part in parts])
    left = np.flatnonzero(np.isnan(fits).any(axis=(1, 2)))
    stride = max(CELLS_AT_ONCE // max(chosen.size, full.size**2), 1)
    for own in (left[at : at + stride] for at in range(0, len(left), stride)):
        fits[own] = _newton(x, chosen, weights.by_student.T[own], full)
    return np.asarray(fits @ basis.to_terms)


def chances(log_odds: Floats) -> Floats:
    """From log-odds against the reference, shaped (..., the other categories, students)."""
    # Looking for odds that would overflow is far quicker than capping them all.
    odds = np.exp(log_odds if log_odds.max() <= 600 else np.minimum(log_odds, 600))
    odds /= 1 + (odds.sum(axis=-2, keepdims=True) if odds.shape[-2] > 1 else odds)
    return np.asarray(odds)


def _from_nearby(x: Floats, chosen: Floats, weights: Weights, start: Floats) -> Floats:
    """Each weight's fit by Broyden's method from the full weight's; NaN if it does not settle.

    Only the first Hessian is computed, where all fits share their chances and it costs little.
    """
    chance, scale, (categories, terms) = chances(start @ x), weights.full.sum(), start.shape
    hessian = np.empty((weights.count, categories, terms, categories, terms))
    for one, other in combinations_with_replacement(range(categories), 2):
        size = weights.grams(x * np.sqrt(chance[one] * np.abs((one == other) - chance[other])))
        hessian[:, one, :, other] = hessian[:, other, :, one] = size if one == other else -size
    inverse = inverses(hessian.reshape(weights.count, start.size, -1) / scale) / scale
    observed = weights.products(chosen, x).reshape(weights.count, -1)
    step = times(inverse, observed - weights.products(chance, x).reshape(observed.shape))
    fits, by_weight = start.ravel() + step, np.ascontiguousarray(weights.by_student.T)
    left, stride = np.arange(weights.count), max(CELLS_IN_CACHE // chosen.size, 1)
    for _ in range(MOST_QUICK_STEPS):
        if not len(left := left[np.abs(step[left]).max(axis=1) > SETTLED]):
            break
        for own in (left[at : at + stride] for at in range(0, len(left), stride)):
            expected = chances((fits[own].reshape(-1, terms) @ x).reshape(len(own), categories, -1))
            expected *= by_weight[own, None]
            sums = np.dot(expected.reshape(-1, x.shape[1]), x.T)
            gradient = observed[own] - sums.reshape(len(own), -1)
            last, plain = step[own], times(inverse[own], gradient)
            along = last / np.vecdot(last, last - plain)[:, None]
            inverse[own] += plain[:, :, None] * (along[:, None] @ inverse[own])
            step[own] = times(inverse[own], gradient)
        fits[left] += step[left]
    fits[~(np.abs(step).max(axis=1) <= SETTLED)] = np.nan
    return np.asarray(fits.reshape(-1, categories, terms))


def _newton(x: Floats, chosen: Floats, weights: Floats, start: Floats) -> Floats:
    weights = np.ascontiguousarray(weights / weights.sum(axis=1, keepdims=True))
    fits, (_, categories, terms) = len(weights), start.shape
    coefficients, log_odds = start, start @ x
    for _ in range(MOST_STEPS):
        chance = chances(log_odds)
        gradient = ((chosen - chance) * weights[:, None]) @ x.T
        hessian = np.empty((fits, categories, terms, categories, terms))
        for one, other in combinations_with_replacement(range(categories), 2):
            curvature = weights * chance[:, one] * ((one == other) - chance[:, other])
            hessian[:, one, :, other] = hessian[:, other, :, one] = Weights.of(curvature).grams(x)
        inverse = inverses(hessian.reshape(fits, start.size, start.size))
        step = (inverse @ gradient.reshape(fits, -1, 1)).reshape(gradient.shape)
        change = step @ x
        longest = np.abs(change).max(axis=(1, 2), keepdims=True)
        shortened = LONGEST_STEP / np.maximum(longest, LONGEST_STEP)
        coefficients, log_odds = coefficients + step * shortened, log_odds + change * shortened
        # Convergence is quadratic, so a step this small leaves an error near 1e-9.
        if not (unsettled := longest > 1e-4).any():
            break
    return np.where(unsettled, np.nan, coefficients)
