"""Weighted linear and logistic fits, under all replicate weights at once."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from pisalens.survey.moments import centred, covariances
from pisalens.survey.pooling import Floats

COLLINEAR = 1e-7
MOST_STEPS = 30
PRODUCTS_AT_ONCE = 2**22


@dataclass(frozen=True)
class Basis:
    """A design matrix made orthonormal under the full weight, which keeps every fit well posed."""

    columns: Floats
    """Shaped (rank, students)."""
    to_terms: Floats
    """Shaped (rank, terms): turns coefficients on the basis into those of the terms."""
    identified: NDArray[np.bool_]
    """False for each term that some others can stand in for."""

    @classmethod
    def of(cls, design: Floats, weight: Floats) -> "Basis":
        """From a design shaped (terms, students)."""
        weighted = design * np.sqrt(weight / weight.sum())
        norms = np.linalg.norm(weighted, axis=1)
        norms[norms == 0] = 1
        _, singular, axes = np.linalg.svd(np.linalg.qr(weighted.T / norms, mode="r"))
        rank = int((singular > COLLINEAR * singular[0]).sum())
        to_terms = axes[:rank] / singular[:rank, None] / norms
        return cls(to_terms @ design, to_terms, (np.abs(axes[rank:]) < 1e-6).all(axis=0))


def fit_linear(basis: Basis, outcomes: Floats, weights: Floats) -> tuple[Floats, Floats]:
    """Coefficients shaped (outcomes, weights, terms), and R² shaped (outcomes, weights)."""
    x, weights = basis.columns, weights / weights.sum(axis=1, keepdims=True)
    inverse = _inverse(_gram(x, weights))
    # Fitting only what the full weight leaves unexplained loses no digits in the residual sums.
    start = outcomes @ (x * weights[0]).T
    residuals = outcomes - start @ x
    moments = (residuals[:, None] * x).reshape(-1, x.shape[1]) @ weights.T
    moments = moments.reshape(len(outcomes), len(x), -1).transpose(0, 2, 1)
    steps = np.einsum("rij,mrj->mri", inverse, moments)
    unexplained = residuals**2 @ weights.T - (steps * moments).sum(axis=-1)
    total = covariances(centred(outcomes), centred(outcomes), weights)
    return (start[:, None] + steps) @ basis.to_terms, 1 - unexplained / total


def fit_logistic(basis: Basis, outcomes: Floats, weights: Floats) -> Floats:
    """Coefficients shaped (outcomes, weights, terms); NaN where the outcome is separated."""
    x, weights = basis.columns, weights / weights.sum(axis=1, keepdims=True)
    full = _newton(x, outcomes, weights[:1], np.zeros((len(outcomes), len(x))))
    fits = [
        _newton(x, y[None], weights, start[None]) for y, start in zip(outcomes, full, strict=True)
    ]
    return np.asarray(np.array(fits) @ basis.to_terms)


def _newton(x: Floats, outcomes: Floats, weights: Floats, start: Floats) -> Floats:
    """One fit per row of the outcomes or of the weights, whichever has several."""
    coefficients = start
    for _ in range(MOST_STEPS):
        chance = -coefficients @ x
        np.exp(chance, out=chance)
        chance += 1
        np.reciprocal(chance, out=chance)
        expected = weights * chance
        gradient = weights @ (x * outcomes).T if len(outcomes) == 1 else outcomes @ (x * weights).T
        gradient = gradient - expected @ x.T
        expected *= np.subtract(1, chance, out=chance)
        step = np.einsum("rij,rj->ri", _inverse(_gram(x, expected)), gradient)
        coefficients = coefficients + step
        # Convergence is quadratic, so a step this small leaves an error near 1e-10.
        unsettled = np.abs(step).max(axis=1) > 2e-5
        if not unsettled.any():
            break
    return np.where(unsettled[:, None], np.nan, coefficients)


def _gram(x: Floats, weights: Floats) -> Floats:
    """X'WX for each row of weights."""
    rows, columns = np.triu_indices(len(x))
    sums = np.zeros((len(weights), len(rows)))
    stride = max(PRODUCTS_AT_ONCE // len(rows), 1)
    for start in range(0, x.shape[1], stride):
        part = slice(start, start + stride)
        sums += weights[:, part] @ (x[rows, part] * x[columns, part]).T
    gram = np.empty((len(weights), len(x), len(x)))
    gram[:, rows, columns] = gram[:, columns, rows] = sums
    return gram


def _inverse(grams: Floats) -> Floats:
    """NaN for those that are singular, as when a replicate drops a whole category."""
    identity = np.eye(grams.shape[1])
    usable = np.isfinite(grams).all(axis=(1, 2))[:, None, None]
    usable &= np.linalg.eigvalsh(np.where(usable, grams, identity))[:, :1, None] > 1e-11
    return np.where(usable, np.linalg.inv(np.where(usable, grams, identity)), np.nan)
