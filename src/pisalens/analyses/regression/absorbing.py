"""Least squares with an effect for each school, which never builds the schools' columns."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from pisalens.analyses.regression.fitting import COLLINEAR, Basis, inverses
from pisalens.design.pooling import Floats
from pisalens.design.weighted import centred, variances
from pisalens.design.weights import Weights


@dataclass(frozen=True)
class AbsorbedFit:
    coefficients: Floats
    """Shaped (outcomes, weights, terms)."""
    r2: Floats
    """The share of the variance that the terms and the schools explain, by outcome and weight."""
    r2_within: Floats
    """The share of the variance within schools that the terms explain."""


class Groups:
    """The schools, or other groups, whose effects are absorbed."""

    def __init__(self, codes: NDArray[np.generic], weights: Weights) -> None:
        distinct, self._of_student = np.unique(codes, return_inverse=True)
        self.count, self._weights = len(distinct), weights
        self._totals = self._sums(np.ones(len(codes)))

    def deviations(self, values: Floats) -> Floats:
        """Each row less its groups' means under the full weight; just 0 if that is all it has."""
        weight, values = self._weights.full, centred(values)
        sums = np.array([np.bincount(self._of_student, row * weight) for row in values], float)
        within = values - _ratio(sums, self._totals[:, 0])[:, self._of_student]
        within[within**2 @ weight <= COLLINEAR**2 * (values**2 @ weight)] = 0
        return np.asarray(within)

    def fit(self, basis: Basis, outcomes: Floats) -> AbsorbedFit:
        """The basis is that of the design's `deviations`.

        A replicate may move a group's means, so their part is taken from its cross-products.
        """
        x, y, weights = basis.columns, self.deviations(outcomes), self._weights
        total = self._totals.sum(axis=0)
        # Shaped (weights, rows, groups), and scaled so that a product of two is the means' part.
        x_means, y_means = (
            np.array([_ratio(self._sums(row), np.sqrt(self._totals)) for row in rows])
            .transpose(2, 0, 1)
            .copy()
            for rows in (x, y)
        )
        gram = weights.grams(x) - x_means @ x_means.mT
        moments = weights.products(x, y) - x_means @ y_means.mT
        on_basis = inverses(gram / total[:, None, None]) @ moments / total[:, None, None]
        within = weights.sums(y**2) - (y_means**2).sum(axis=2).T
        unexplained = within - (on_basis * moments).sum(axis=1).T
        variance = variances(outcomes, weights)
        return AbsorbedFit(
            on_basis.transpose(2, 0, 1) @ basis.to_terms,
            1 - unexplained / total / variance,
            1 - unexplained / within,
        )

    def _sums(self, values: Floats) -> Floats:
        """The weighted sums, shaped (groups, weights)."""
        from scipy.sparse import csc_array

        members = csc_array((values, self._of_student, np.arange(len(values) + 1)))
        return np.asarray(members @ self._weights.by_student)


def _ratio(sums: Floats, totals: Floats) -> Floats:
    """A group that has no weight, as when a replicate drops it, counts for nothing."""
    return np.asarray(sums / np.where(totals > 0, totals, np.inf))
