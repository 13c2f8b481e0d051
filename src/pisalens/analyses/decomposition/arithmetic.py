"""Oaxaca and Blinder's decomposition, with the coefficients of one model for both sides."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from pisalens.analyses.decomposition.predictors import Block
from pisalens.analyses.regression.fitting import Basis, check_size, fit_linear
from pisalens.design.pooling import Floats
from pisalens.design.weighted import weighted_means

GAP, EXPLAINED, UNEXPLAINED = "gap", "explained", "unexplained"
PART = f"{EXPLAINED}: "
"""It starts the term of one variable's part."""
ENTANGLED = "collinear with other variables, or with the two sides"
SATURATED = "no more students than terms"
Parts = dict[str, Floats | str]
"""Each term's draws, or else the reason why it has none."""


@dataclass(frozen=True)
class Side:
    """The respondents on one side of a gap."""

    matrix: Floats
    """Shaped (columns, respondents)."""
    outcomes: Floats
    """Shaped (plausible values or 1, respondents)."""
    weights: Floats
    """Shaped (full weight then replicates, respondents); or the full weight alone."""

    def take(self, kept: NDArray[np.bool_]) -> "Side":
        return Side(self.matrix[:, kept], self.outcomes[:, kept], self.weights[:, kept])


def decomposed(one: Side, other: Side, blocks: Sequence[Block], *, detail: bool) -> Parts:
    """The gap of one side over the other, and its parts. `detail` adds each category's part."""
    outcomes = _side_by_side(one.outcomes, other.outcomes)
    weights = _side_by_side(one.weights, other.weights)
    matrix = np.hstack([one.matrix, other.matrix])
    check_size(matrix)
    check_size(outcomes)
    is_one = np.arange(matrix.shape[1]) < one.matrix.shape[1]
    design = np.vstack([matrix, np.ones(len(is_one)), is_one])
    gap = weighted_means(one.outcomes, one.weights) - weighted_means(other.outcomes, other.weights)
    apart = weighted_means(one.matrix, one.weights) - weighted_means(other.matrix, other.weights)
    basis = Basis.of(design, weights[0])
    slopes = _coefficients(basis, design, outcomes, weights)[..., : len(matrix)]
    # Otherwise rounding would make a constant seem to differ between the sides.
    apart[np.abs(apart) < 1e-12 * basis.norms[: len(matrix), None]] = 0

    def part(contrast: Floats) -> Floats | str:
        """The slopes' sum under a contrast, which is shaped (columns, weights)."""
        if np.count_nonzero(weights[0]) <= len(basis.columns):
            return SATURATED
        if not basis.determines(np.vstack([contrast[:, :1], np.zeros((2, 1))])):
            return ENTANGLED
        return np.asarray(np.einsum("mrk,kr->mr", slopes, contrast))

    explained = part(apart)
    parts: Parts = {GAP: gap, EXPLAINED: explained}
    parts[UNEXPLAINED] = explained if isinstance(explained, str) else gap - explained
    names = [name for block in blocks for name in block.columns]
    for block in blocks:
        is_own = np.isin(names, block.columns)[:, None]
        parts[PART + block.name] = part(apart * is_own)
        if detail and block.is_categorical:
            shares = weighted_means(matrix, weights) * is_own
            for place in np.flatnonzero(is_own):
                # A category is measured from the mean of all, so that none is the reference.
                from_mean = (np.arange(len(names)) == place)[:, None] - shares
                parts[PART + names[place]] = part(apart[place] * from_mean)
    return parts


def joined(under_each_pv: Sequence[Parts]) -> Parts:
    """One set of draws from those under each plausible value."""
    found: Parts = {}
    for term in under_each_pv[0]:
        parts = [own.get(term, "undefined") for own in under_each_pv]
        reason = next((part for part in parts if isinstance(part, str)), None)
        found[term] = reason or np.concatenate(parts)
    return found


def condensed(side: Side) -> Side:
    """A few rows with the side's weight, means and covariances, which is all that a fit uses.

    They hold under the full weight, for the mean of the plausible values.
    """
    values, weight = np.vstack([side.matrix, side.outcomes.mean(axis=0)]), side.weights[0]
    means = weighted_means(values, weight[None])
    root = np.linalg.qr(((values - means) * np.sqrt(weight / weight.sum())).T, mode="r")
    steps = np.transpose(root) * np.sqrt(len(root))
    rows = means + np.hstack([steps, -steps])
    return Side(rows[:-1], rows[-1:], np.full((1, rows.shape[1]), weight.sum() / rows.shape[1]))


def _coefficients(basis: Basis, design: Floats, outcomes: Floats, weights: Floats) -> Floats:
    """Shaped (outcomes, weights, columns). With collinear columns, one of the many that fit."""
    coefficients = fit_linear(basis, outcomes, weights)[0]
    for failed in np.flatnonzero(np.isnan(coefficients).any(axis=(0, 2))):
        # A jackknife replicate can drop a rare category, which then explains nothing.
        if (own := weights[failed]).any():
            refit = fit_linear(Basis.of(design, own), outcomes, own[None])[0]
            coefficients[:, failed] = refit[:, 0]
    return coefficients


def _side_by_side(one: Floats, other: Floats) -> Floats:
    """Both sides' columns. A side with a single row holds it under every row of the other."""
    rows = max(len(one), len(other))
    return np.hstack([np.broadcast_to(own, (rows, own.shape[1])) for own in (one, other)])
