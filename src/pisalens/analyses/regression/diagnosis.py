"""Why a coefficient has no estimate, in words that name the terms to blame."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from pisalens.analyses.regression.fitting import NEGLIGIBLE, Basis
from pisalens.design.pooling import Floats
from pisalens.errors import listing
from pisalens.language.model_matrix import INTERCEPT

COLLINEAR = "collinear or empty term"
SEPARATED = "the outcome is separated, so the fit does not converge"
NOT_CONVERGED = "the fit does not converge"
MOST_NAMED = 4
MOST_CONSTRAINT_CELLS = 5_000_000
"""Past this size, finding the terms that separate would take far longer than the fit."""


def collinearity(basis: Basis, term: int, names: Sequence[str]) -> str:
    """The reason why a term is not identified."""
    if not len(others := basis.stand_ins(term)):
        return f"{COLLINEAR}: it is 0 for everyone"
    return f"{COLLINEAR}: it cannot be told from {listing((names[i] for i in others), MOST_NAMED)}"


def separation(matrix: Floats, categories: NDArray[np.intp], names: Sequence[str]) -> str:
    """The reason why a logistic fit of some categories, numbered from 0, has no finite solution.

    The outcome is separated if some coefficients never rank another category above a student's
    own (Albert and Anderson, 1984). A linear program finds the smallest such, which has few terms.
    """
    from scipy.optimize import linprog

    _, categories = np.unique(categories, return_inverse=True)
    if (count := categories.max() + 1) == 1:
        return f"{SEPARATED}: it is the same for everyone"
    if matrix.size * (count - 1) ** 2 > MOST_CONSTRAINT_CELLS:
        return SEPARATED
    ranges = np.ptp(matrix, axis=1)
    x, unit = matrix.T / np.where(ranges > 0, ranges, 1), np.eye(count)[:, 1:]
    margins = np.concatenate(
        [
            (unit[categories] - unit[(categories + shift) % count])[:, :, None] * x[:, None]
            for shift in range(1, count)
        ]
    ).reshape(-1, (count - 1) * len(names))
    # A coefficient is the difference of two parts that are not negative.
    both = np.hstack([margins, -margins])
    costs = np.tile([NEGLIGIBLE if name == INTERCEPT else 1 for name in names], 2 * (count - 1))
    found = linprog(costs, -both, np.zeros(len(both)), both.mean(axis=0)[None], [1])
    if not found.success:
        return NOT_CONVERGED
    sizes = np.abs(np.subtract(*found.x.reshape(2, count - 1, -1))).max(axis=0)
    is_used = sizes > NEGLIGIBLE * sizes.max()
    blamed = [name for name, used in zip(names, is_used, strict=True) if used and name != INTERCEPT]
    return f"{SEPARATED}: some outcomes follow with certainty from {listing(blamed, MOST_NAMED)}"
