"""Weighted logistic fits, under all replicate weights at once.

A replicate's fit lies near the full weight's, so a cubic expansion about that one almost gives it.
A step or two with the exact gradient then finish it. Any that do not settle get Newton's method.

Threads wait for each other between numpy's operations, so these are few and long.
"""

from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

from pisalens.analyses.regression.fitting import Basis, inverses, times
from pisalens.design.pooling import Floats
from pisalens.design.weights import Weights

MOST_STEPS, MOST_QUICK_STEPS = 30, 4
SETTLED = 1e-8
"""The error that may be left in a replicate, in log-odds: a millionth of a usual standard error."""
CELLS_AT_ONCE = 2**20


@np.errstate(over="ignore")  # Infinite odds stand for a chance of zero.
def fit_logistic(basis: Basis, outcomes: Floats, weights: Floats | Weights) -> Floats:
    """Coefficients shaped (outcomes, weights, terms); NaN where the outcome is separated."""
    x, weights = basis.columns, Weights.of(weights)
    observed = weights.products(outcomes, x).swapaxes(0, 1)
    full_weight = np.repeat(weights.full[:, None], len(outcomes), axis=1)
    full = _newton(x, full_weight, observed[:, 0], np.zeros((1, len(x))))
    fits = np.repeat(full[:, None], weights.count, axis=1)
    fitted = np.flatnonzero(np.isfinite(full).all(axis=1) & (weights.count > 1))
    stride = max(CELLS_AT_ONCE // max(x.size, weights.count * len(x) ** 2), 1)
    for some in (fitted[at : at + stride] for at in range(0, len(fitted), stride)):
        fits[some], are_settled = _from_nearby(x, weights, observed[some], full[some])
        for own, is_settled in zip(some, are_settled, strict=True):
            if len(left := np.flatnonzero(~is_settled)):
                by_student = weights.by_student.take(left, 1)
                fits[own, left] = _newton(x, by_student, observed[own, left], full[[own]])
    return np.asarray(fits @ basis.to_terms)


def _from_nearby(
    x: Floats, weights: Weights, observed: Floats, starts: Floats
) -> tuple[Floats, NDArray[np.bool_]]:
    """Each outcome's fit under each weight, and whether it has settled. `observed` is X'Wy."""
    step, inverse = _expansion(x, weights, observed, starts)
    fits, last = starts[:, None] + step, np.abs(step).max(axis=-1)
    is_settled = np.zeros(last.shape, bool)
    for _ in range(MOST_QUICK_STEPS):
        if not (are_left := ~is_settled & np.isfinite(last)).any():
            break
        expected = [
            _expected(x, weights, own, np.flatnonzero(is_left))
            for own, is_left in zip(fits, are_left, strict=True)
            if is_left.any()
        ]
        step = times(inverse[are_left], observed[are_left] - np.vstack(expected))
        fits[are_left] += step
        # Steps shrink by a steady factor, so the last two tell the size of the next.
        size, before = np.abs(step).max(axis=1), last[are_left].clip(max=0.1)
        is_settled[are_left] = (size < SETTLED) | (size**2 < SETTLED * before)
        last[are_left] = size
    return fits, is_settled


def _expansion(
    x: Floats, weights: Weights, observed: Floats, starts: Floats
) -> tuple[Floats, Floats]:
    """The step from each start to nearly each weight's fit, and the Hessian's inverse there."""
    chances, scale = 1 / (1 + np.exp(-starts @ x)), weights.full.sum()
    curvatures = chances * (1 - chances)
    gradient = (observed - weights.products(chances, x).swapaxes(0, 1)) / scale
    hessian = np.array([weights.grams(x * root) for root in np.sqrt(curvatures)]) / scale
    # How the Hessian changes with each coefficient. The full weight's serves for all.
    bends = (weights.full / scale * curvatures * (1 - 2 * chances))[:, None] * x
    change = Weights.of(bends.reshape(starts.size, -1)).grams(x).reshape(*starts.shape, -1)
    inverse = inverses(hessian)
    step = times(inverse, gradient)
    for _ in range(2):
        step = times(inverse, gradient - times((step @ change).reshape(hessian.shape), step) / 2)
    return step, inverses(hessian + (step @ change).reshape(hessian.shape)) / scale


def _expected(x: Floats, weights: Weights, fits: Floats, chosen: NDArray[np.intp]) -> Floats:
    """X'Wp under the chosen weights, each at its own fit."""
    sums, are_all = np.zeros((len(chosen), len(x))), len(chosen) == weights.count
    for part, one_in in _one_in(x, fits[chosen]):
        own = weights.by_student[part] if are_all else weights.by_student[part].take(chosen, 1)
        sums += np.dot(np.divide(own, one_in, out=one_in).T, x[:, part].T)
    return sums


def _newton(x: Floats, by_student: Floats, observed: Floats, coefficients: Floats) -> Floats:
    """One fit per column of weights, from one start."""
    scale = by_student.sum(axis=0).max()
    for _ in range(MOST_STEPS):
        gradient, hessian = observed.copy(), np.zeros((*observed.shape, len(x)))
        for part, one_in in _one_in(x, coefficients):
            expected = by_student[part] / one_in
            gradient -= np.dot(x[:, part], expected).T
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
    stride = CELLS_AT_ONCE // max(len(coefficients), len(x))
    for part in (slice(at, at + stride) for at in range(0, x.shape[1], stride)):
        one_in = x[:, part].T @ negated
        np.exp(one_in, out=one_in)
        one_in += 1
        yield part, one_in
