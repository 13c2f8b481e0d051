"""From a two-level model's fits to the terms of its table, with what is doubtful named."""

from itertools import combinations

import numpy as np
from numpy.typing import NDArray

from pisalens.analyses.multilevel.fitting import Fits
from pisalens.analyses.multilevel.formula import RandomEffects
from pisalens.design.pooling import Floats, full_weight_alone
from pisalens.engine.query import Measured

BETWEEN, WITHIN, ICC = "var(school)", "var(residual)", "icc"
EXPLAINED_BETWEEN, EXPLAINED_WITHIN = "explained(school)", "explained(residual)"
AT_ZERO, SINGULAR = "variance at zero", "the schools' effects correlate perfectly"
NO_REPLICATE_FIT = "no fit in some replicates"


def variance_names(effects: RandomEffects) -> list[str]:
    """The terms that `variance_terms` gives."""
    return [*_cells(effects), WITHIN, ICC]


def variance_terms(fits: Fits, effects: RandomEffects) -> dict[str, Measured]:
    """The variance components and the ICC."""
    is_zero = np.diagonal(fits.between, axis1=2, axis2=3) == 0
    singular = _where(SINGULAR, fits.is_singular & ~is_zero.any(axis=2))
    terms = {}
    for name, (row, column) in _cells(effects).items():
        own = _near_zero(fits.between[..., row, column], is_zero[..., row] | is_zero[..., column])
        is_in_block = effects.blocks.count(effects.blocks[row]) > 1
        flags = own.flags + (singular if is_in_block else ()) + failures(fits)
        terms[name] = Measured(own.draws, flags)
    terms[WITHIN] = Measured(fits.within, failures(fits))
    icc = _near_zero(fits.icc, fits.between_at_mean == 0)
    terms[ICC] = Measured(icc.draws, icc.flags + singular + failures(fits))
    return terms


def explained_terms(fits: Fits, empty: Fits) -> dict[str, Measured | str]:
    """By what percentage the predictors lower each variance of the empty model."""
    left, whole = fits.between[..., 0, 0], empty.between[..., 0, 0]
    failed = failures(fits) or failures(empty)
    between = _near_zero(100 * (1 - left / whole), left == 0)
    return {
        EXPLAINED_BETWEEN: "no variance between schools to explain"
        if (whole[:, 0] == 0).any()
        else Measured(between.draws, between.flags + failed),
        EXPLAINED_WITHIN: Measured(100 * (1 - fits.within / empty.within), failed),
    }


def failures(fits: Fits) -> tuple[str, ...]:
    """The flag for fits that failed under a replicate, which leaves no standard error."""
    return (NO_REPLICATE_FIT,) if np.isnan(fits.within).any() else ()


def _cells(effects: RandomEffects) -> dict[str, tuple[int, int]]:
    """The terms in the schools' covariance matrix, with their places there."""
    names, blocks = effects.names, effects.blocks
    cells = {f"var({name})" if n else BETWEEN: (n, n) for n, name in enumerate(names)}
    pairs = combinations(range(len(names)), 2)
    return cells | {
        f"cov({names[a]}, {names[b]})": (a, b) for a, b in pairs if blocks[a] == blocks[b]
    }


def _near_zero(draws: Floats, is_zero: NDArray[np.bool_]) -> Measured:
    """A term that rests on a variance which may be at zero.

    Fits that are held at zero hardly move with the weights. Their spread would claim a certainty
    that is not there, so such an estimate has no standard error.
    """
    if is_zero[:, 0].all():
        draws = full_weight_alone(draws)
    return Measured(draws, _where(AT_ZERO, is_zero))


def _where(flag: str, applies: NDArray[np.bool_]) -> tuple[str, ...]:
    if applies[:, 0].all():
        return (flag,)
    if applies[:, 0].any():
        return (f"{flag} under some plausible values",)
    return (f"{flag} in some replicates",) if applies.any() else ()
