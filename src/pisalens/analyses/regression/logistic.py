"""Weighted logistic fits, under all replicate weights at once.

A replicate's fit lies near the full weight's, so a cubic expansion about that one almost gives it.
A step or two with the exact gradient then finish it. Any that do not settle get Newton's method.
"""

from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

from pisalens.analyses.regression.fitting import Basis, inverses, times
from pisalens.design.pooling import Floats
from pisalens.design.weights import Weights, in_parts

MOST_STEPS, MOST_QUICK_STEPS = 30, 4
SETTLED = 1e-9
"""The error that may be left, in log-odds."""


def fit_logistic(basis: Basis, outcomes: Floats, weights: Floats | Weights) -> Floats:
    """Coefficients shaped (outcomes, weights, terms); NaN where the outcome is separated."""
    x, weights = basis.columns, Weights.of(weights)
    observed = weights.products(outcomes, x).swapaxes(0, 1)
    full_weight = np.repeat(weights.full[:, None], len(outcomes), axis=1)
    full = _newton(x, full_weight, observed[:, 0], np.zeros((1, len(x))))
    fits = np.repeat(full[:, None], weights.count, axis=1)
    for own, sums, start in zip(fits, observed, full, strict=True):
        if weights.count > 1 and np.isfinite(start).all():
            own[:], is_settled = _from_nearby(x, weights, sums, start)
            if len(left := np.flatnonzero(~is_settled)):
                own[left] = _newton(x, weights.by_student.take(left, 1), sums[left], start[None])
    return np.asarray(fits @ basis.to_terms)


def _from_nearby(
    x: Floats, weights: Weights, observed: Floats, start: Floats
) -> tuple[Floats, NDArray[np.bool_]]:
    """Each weight's fit, and whether it has settled. `observed` is X'Wy, shaped (fits, terms)."""
    chance, scale = 1 / (1 + np.exp(-start @ x)), weights.full.sum()
    curvature = chance * (1 - chance)
    gradient = (observed - weights.sums(x * chance).T) / scale
    hessian = weights.grams(x * np.sqrt(curvature)) / scale
    # How the Hessian changes with each coefficient. The full weight's serves for all.
    change = Weights.of(x * (weights.full * curvature * (1 - 2 * chance) / scale)).grams(x)
    inverse, change = inverses(hessian), change.reshape(len(x), -1)
    step = times(inverse, gradient)
    for _ in range(2):
        step = times(inverse, gradient - times((step @ change).reshape(hessian.shape), step) / 2)
    inverse = inverses(hessian + (step @ change).reshape(hessian.shape))
    coefficients, last = start + step, np.abs(step).max(axis=1)
    is_settled = np.zeros(len(step), bool)
    for _ in range(MOST_QUICK_STEPS):
        if not len(left := np.flatnonzero(~is_settled & np.isfinite(last))):
            break
        own = weights.by_student if len(left) == len(step) else weights.by_student.take(left, 1)
        gradient = observed[left]
        for part, one_in in _one_in(x, coefficients[left]):
            gradient -= (x[:, part] @ np.divide(own[part], one_in, out=one_in)).T
        step_left = times(inverse[left], gradient / scale)
        coefficients[left] += step_left
        # Steps shrink by a steady factor, so the last two tell the size of the next.
        size = np.abs(step_left).max(axis=1)
        is_settled[left] = (size < SETTLED) | (size**2 < SETTLED * last[left].clip(max=0.1))
        last[left] = size
    return coefficients, is_settled


def _newton(x: Floats, by_student: Floats, observed: Floats, coefficients: Floats) -> Floats:
    """One fit per column of weights, from one start."""
    scale = by_student.sum(axis=0).max()
    for _ in range(MOST_STEPS):
        gradient, hessian = observed.copy(), np.zeros((*observed.shape, len(x)))
        for part, one_in in _one_in(x, coefficients):
            expected = by_student[part] / one_in
            gradient -= (x[:, part] @ expected).T
            hessian += Weights(expected - expected / one_in).grams(x[:, part])
        step = times(inverses(hessian / scale), gradient / scale)
        coefficients = coefficients + step
        # Convergence is quadratic, so a step this small leaves an error near 1e-10.
        unsettled = np.abs(step).max(axis=1) > 2e-5
        if not unsettled.any():
            break
    return np.where(unsettled[:, None], np.nan, coefficients)


def _one_in(x: Floats, coefficients: Floats) -> Iterator[tuple[slice, Floats]]:
    """One over each chance, shaped (students, fits), for some students at a time."""
    negated = np.ascontiguousarray(-coefficients.T)
    for part in in_parts(x.shape[1], len(x) ** 2):
        one_in = x[:, part].T @ negated
        with np.errstate(over="ignore"):  # An infinity stands for a chance of zero.
            np.exp(one_in, out=one_in)
        one_in += 1
        yield part, one_in
