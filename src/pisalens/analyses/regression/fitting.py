"""Weighted linear and logistic fits, under all replicate weights at once."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache

import numpy as np
from numpy.typing import NDArray

from pisalens.design.pooling import Floats
from pisalens.design.weighted import centred, covariances
from pisalens.errors import InputError

COLLINEAR, NEGLIGIBLE = 1e-7, 1e-6
MOST_STEPS = 30
PRODUCTS_AT_ONCE, STUDENTS_AT_ONCE = 2**21, 1024


@dataclass(frozen=True)
class Basis:
    """A design matrix made orthonormal under the full weight, which keeps every fit well posed."""

    columns: Floats
    """Shaped (rank, students)."""
    to_terms: Floats
    """Shaped (rank, terms): turns coefficients on the basis into those of the terms."""
    identified: NDArray[np.bool_]
    """False for each term that some others can stand in for."""
    dependencies: Floats
    """Shaped (terms less rank, terms): orthonormal mixes of the scaled terms that are 0 for all."""
    norms: Floats
    """What each term was divided by for that."""

    @classmethod
    def of(cls, design: Floats, weight: Floats) -> "Basis":
        """From a design shaped (terms, students)."""
        weighted = design * np.sqrt(weight / weight.sum())
        norms = np.linalg.norm(weighted, axis=1)
        norms[norms == 0] = 1
        _, singular, axes = np.linalg.svd(np.linalg.qr(weighted.T / norms, mode="r"))
        rank = int((singular > COLLINEAR * singular[0]).sum())
        to_terms = axes[:rank] / singular[:rank, None] / norms
        identified = (np.abs(axes[rank:]) < NEGLIGIBLE).all(axis=0)
        return cls(to_terms @ design, to_terms, identified, axes[rank:], norms)

    def stand_ins(self, term: int) -> NDArray[np.intp]:
        """The other terms that are collinear with one."""
        shared = np.flatnonzero(np.abs(self.dependencies[:, term] @ self.dependencies) > NEGLIGIBLE)
        return shared[shared != term]

    def determines(self, change: Floats) -> bool:
        """Whether the fit tells what follows from a change in the design, of the design's shape."""
        scaled = change / self.norms[:, None]
        return bool((np.abs(self.dependencies @ scaled) <= NEGLIGIBLE * np.abs(scaled).max()).all())


def check_size(matrix: Floats) -> None:
    if not np.isfinite(np.square(matrix).sum()):
        raise InputError("The formula's terms are too large to compute with. Divide them first.")


def fit_linear(basis: Basis, outcomes: Floats, weights: Floats) -> tuple[Floats, Floats]:
    """Coefficients shaped (outcomes, weights, terms), and R² shaped (outcomes, weights)."""
    x, by_student = basis.columns, weights.T
    totals = np.ones(len(by_student)) @ by_student
    # Fitting only what the full weight leaves unexplained loses no digits in the residual sums.
    start = outcomes @ (x * weights[0]).T / totals[0]
    residuals = outcomes - start @ x
    gram, moments = (
        np.zeros((len(weights), len(x), len(x))),
        np.zeros((len(outcomes), len(x), len(weights))),
    )
    for part in _parts(x, len(outcomes)):
        gram += _gram(x[:, part], by_student[part])
        products = (residuals[:, None, part] * x[:, part]).reshape(-1, len(by_student[part]))
        moments += (products @ by_student[part]).reshape(moments.shape)
    moments = (moments / totals).transpose(0, 2, 1)
    steps = np.einsum("rij,mrj->mri", inverses(gram / totals[:, None, None]), moments)
    unexplained = residuals**2 @ by_student / totals - (steps * moments).sum(axis=-1)
    total = covariances(centred(outcomes), centred(outcomes), weights)
    return (start[:, None] + steps) @ basis.to_terms, 1 - unexplained / total


def weighted_grams(x: Floats, by_student: Floats) -> Floats:
    """X'WX shaped (weights, terms, terms), from weights shaped (students, weights)."""
    return np.asarray(sum(_gram(x[:, part], by_student[part]) for part in _parts(x, 1)))


def term_direction(basis: Basis, term: int, weights: Floats) -> Floats:
    """What gives one term's coefficient under each weight, shaped like the weights.

    The coefficient for any outcome is the sum of direction x weight x outcome over the students.
    """
    x, by_student = basis.columns, weights.T
    totals = np.ones(len(by_student)) @ by_student
    gram = weighted_grams(x, by_student)
    on_basis = inverses(gram / totals[:, None, None]) @ basis.to_terms[:, term] / totals[:, None]
    return np.asarray((x.T @ on_basis.T).T)


def fit_logistic(basis: Basis, outcomes: Floats, weights: Floats) -> Floats:
    """Coefficients shaped (outcomes, weights, terms); NaN where the outcome is separated."""
    x, by_student = basis.columns, np.ascontiguousarray(weights.T)
    observed = np.array([(x * outcome) @ by_student for outcome in outcomes]).transpose(0, 2, 1)
    full_weight = np.repeat(by_student[:, :1], len(outcomes), axis=1)
    full = _newton(x, full_weight, observed[:, 0], np.zeros((1, len(x))))
    fits = [
        _newton(x, by_student, sums, start[None])
        for sums, start in zip(observed, full, strict=True)
    ]
    return np.asarray(np.array(fits) @ basis.to_terms)


def _newton(x: Floats, by_student: Floats, observed: Floats, coefficients: Floats) -> Floats:
    """One fit per column of weights, from one start. `observed` is X'Wy, shaped (fits, terms)."""
    scale, by_term = by_student[:, 0].sum(), np.ascontiguousarray(x.T)
    for _ in range(MOST_STEPS):
        gradient, hessian = observed.copy(), np.zeros((*observed.shape, len(x)))
        negated = np.ascontiguousarray(-coefficients.T)
        for part in _parts(x, 1):
            chance = by_term[part] @ negated
            np.exp(chance, out=chance)
            chance += 1
            np.reciprocal(chance, out=chance)
            expected = by_student[part] * chance
            gradient -= (x[:, part] @ expected).T
            expected *= np.subtract(1, chance, out=chance)
            hessian += _gram(x[:, part], expected)
        step = np.einsum("rij,rj->ri", inverses(hessian / scale), gradient / scale)
        coefficients = coefficients + step
        # Convergence is quadratic, so a step this small leaves an error near 1e-10.
        unsettled = np.abs(step).max(axis=1) > 2e-5
        if not unsettled.any():
            break
    return np.where(unsettled[:, None], np.nan, coefficients)


def _parts(x: Floats, outcomes: int) -> Iterator[slice]:
    """So few students at a time that the work on them stays in the processor's cache."""
    stride = int(
        np.clip(PRODUCTS_AT_ONCE // (len(x) * max(len(x), outcomes)), 64, STUDENTS_AT_ONCE)
    )
    return (slice(start, start + stride) for start in range(0, x.shape[1], stride))


def _gram(x: Floats, by_student: Floats) -> Floats:
    """X'WX for each column of weights."""
    rows, columns, mirrored = _triangle(len(x))
    return np.asarray((x[rows] * x[columns]) @ by_student)[mirrored].transpose(2, 0, 1)


@cache
def _triangle(size: int) -> tuple[NDArray[np.intp], ...]:
    """The upper triangle's rows and columns, and each cell's position in it."""
    rows, columns = np.triu_indices(size)
    mirrored = np.empty((size, size), np.intp)
    mirrored[rows, columns] = mirrored[columns, rows] = np.arange(len(rows))
    return rows, columns, mirrored


def inverses(grams: Floats) -> Floats:
    """NaN for those that are singular, as when a replicate drops a whole category."""
    identity = np.eye(grams.shape[1])
    usable = np.asarray(np.isfinite(grams).all(axis=(1, 2), keepdims=True))
    usable &= np.linalg.eigvalsh(np.where(usable, grams, identity))[:, :1, None] > 1e-11
    return np.where(usable, np.linalg.inv(np.where(usable, grams, identity)), np.nan)
