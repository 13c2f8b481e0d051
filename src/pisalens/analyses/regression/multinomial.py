"""Weighted multinomial logistic fits, under all replicate weights at once."""

from itertools import combinations_with_replacement

import numpy as np

from pisalens.analyses.regression.fitting import Basis, inverses
from pisalens.design.pooling import Floats
from pisalens.design.weights import Weights

MOST_STEPS = 60
LONGEST_STEP = 3.0
"""In log-odds. Newton's step overshoots where one of many categories holds most students."""
CELLS_AT_ONCE = 2**22


def fit_multinomial(basis: Basis, chosen: Floats, weights: Floats) -> Floats:
    """Coefficients shaped (weights, categories, terms); NaN where the outcome is separated.

    `chosen` is 1 for each student's category, shaped (categories but the reference, students).
    """
    x = basis.columns
    full = _newton(x, chosen, weights[:1], np.zeros((1, len(chosen), len(x))))
    if np.isnan(full).any():
        return np.full((len(weights), len(chosen), basis.to_terms.shape[1]), np.nan)
    stride = max(CELLS_AT_ONCE // max(chosen.size, full.size**2), 1)
    parts = (weights[start : start + stride] for start in range(0, len(weights), stride))
    return np.concatenate([_newton(x, chosen, part, full) for part in parts]) @ basis.to_terms


def chances(log_odds: Floats) -> Floats:
    """From log-odds against the reference, shaped (..., the other categories, students)."""
    odds = np.exp(np.minimum(log_odds, 600))
    odds /= 1 + odds.sum(axis=-2, keepdims=True)
    return np.asarray(odds)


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
