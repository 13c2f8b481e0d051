"""Weighted linear fits, under all replicate weights at once."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from pisalens.design.pooling import Floats
from pisalens.design.weighted import variances
from pisalens.design.weights import Weights
from pisalens.errors import InputError

COLLINEAR, NEGLIGIBLE = 1e-7, 1e-6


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


def fit_linear(basis: Basis, outcomes: Floats, weights: Floats | Weights) -> tuple[Floats, Floats]:
    """Coefficients shaped (outcomes, weights, terms), and R² shaped (outcomes, weights)."""
    x, weights = basis.columns, Weights.of(weights)
    totals = weights.totals
    # Fitting only what the full weight leaves unexplained loses no digits in the residual sums.
    start = outcomes @ (x * weights.full).T / totals[0]
    residuals = outcomes - start @ x
    moments = weights.products(residuals, x).swapaxes(0, 1) / totals[:, None]
    steps = np.einsum("rij,mrj->mri", inverses(weights.grams(x) / totals[:, None, None]), moments)
    unexplained = weights.sums(residuals**2) / totals - (steps * moments).sum(axis=-1)
    return (start[:, None] + steps) @ basis.to_terms, 1 - unexplained / variances(outcomes, weights)


def term_direction(basis: Basis, term: int, weights: Floats | Weights) -> Floats:
    """What gives one term's coefficient under each weight, shaped (weights, students).

    The coefficient for any outcome is the sum of direction x weight x outcome over the students.
    """
    x, weights = basis.columns, Weights.of(weights)
    totals = weights.totals[:, None]
    on_basis = inverses(weights.grams(x) / totals[:, None]) @ basis.to_terms[:, term] / totals
    return np.asarray((x.T @ on_basis.T).T)


def inverses(grams: Floats) -> Floats:
    """NaN for those that are singular, as when a replicate drops a whole category."""
    identity = np.eye(grams.shape[-1])
    usable = np.asarray(np.isfinite(grams).all(axis=(-2, -1), keepdims=True))
    usable &= np.linalg.eigvalsh(np.where(usable, grams, identity))[..., :1, None] > 1e-11
    return np.where(usable, np.linalg.inv(np.where(usable, grams, identity)), np.nan)


def times(matrices: Floats, vectors: Floats) -> Floats:
    """Each matrix times its own vector."""
    return np.asarray(matrices @ vectors[..., None])[..., 0]
