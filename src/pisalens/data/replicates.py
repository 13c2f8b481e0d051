"""Replicate factors for samples that come without replicate weights."""

from functools import cache

import numpy as np
from numpy.typing import NDArray

BUILT_REPLICATES = 252
"""More than most countries have schools. One less is a prime that Paley's construction takes."""
FAY = 0.5


def fay_factor(replicates: int, fay: float = FAY) -> float:
    return 1 / (replicates * (1 - fay) ** 2)


def school_factors(
    strata: NDArray[np.integer], replicates: int = BUILT_REPLICATES
) -> NDArray[np.float64]:
    """Fay factors, replicates by schools, for schools drawn within the given strata.

    Each school moves by a Hadamard column, centred within its stratum. With fewer schools than
    replicates, that gives the textbook variance of a stratified cluster sample exactly; with more,
    columns are reused with fixed random signs, which keeps the variance unbiased.
    """
    strata = _merge_lone_schools(strata)
    position = np.argsort(np.argsort(strata, kind="stable"))
    signs = np.random.default_rng(0).choice([-1.0, 1.0], len(strata))
    moves = _hadamard_columns(replicates - 1)[:, position % (replicates - 1)] * signs
    for stratum in np.unique(strata):
        block = moves[:, strata == stratum]
        count = block.shape[1]
        centred = block - block.mean(axis=1, keepdims=True)
        moves[:, strata == stratum] = centred * np.sqrt(count / max(count - 1, 1))
    return 1 + (1 - FAY) * moves


def jackknife_factors(
    zone: NDArray[np.floating], half: NDArray[np.floating], zones: int, both_halves: bool
) -> NDArray[np.float64]:
    """Factors, replicates by students: one zone's half is doubled and its other half dropped."""
    moves = (zone == np.arange(1, zones + 1)[:, None]) * (2.0 * half - 1)
    return 1 + (np.vstack([moves, -moves]) if both_halves else moves)


def _merge_lone_schools(strata: NDArray[np.integer]) -> NDArray[np.integer]:
    """A stratum of one school shows no variance, so it joins its neighbour."""
    _, index, counts = np.unique(strata, return_inverse=True, return_counts=True)
    merged = np.empty(len(counts), dtype=np.int64)
    current = held = 0
    for stratum, count in enumerate(counts):
        merged[stratum], held = current, held + count
        if held > 1:
            current, held = current + 1, 0
    if held and current:
        merged[-1] = current - 1
    return merged[index]


@cache
def _hadamard_columns(prime: int) -> NDArray[np.float64]:
    """The balanced columns of Paley's Hadamard matrix of order `prime + 1`."""
    character = -np.ones(prime)
    character[np.arange(1, prime) ** 2 % prime] = 1
    offsets = np.subtract.outer(np.arange(prime), np.arange(prime)) % prime
    return np.vstack([np.ones(prime), character[offsets]])
