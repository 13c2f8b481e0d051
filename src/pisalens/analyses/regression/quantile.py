"""Weighted quantile regression under every plausible value and replicate weight.

A replicate's plane lies near the full weight's, so it is sought among the students near that one,
and then checked against the rest (Portnoy and Koenker, 1997). The result is exact.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy.linalg import qr

from pisalens.analyses.regression.fitting import Basis, inverses
from pisalens.analyses.regression.simplex import descend
from pisalens.design.pooling import Floats
from pisalens.design.weights import Weights

NUDGE = 1e-8
"""In standard deviations: how far outcomes are moved at random, so that no two tie on a plane."""
NEAR = 4
"""The first try takes this many students, times the root of students x terms."""


@dataclass(frozen=True)
class _Problem:
    x: Floats
    """Shaped (terms, students)."""
    y: Floats
    by_student: Floats
    """Shaped (students, weights). Each weight sums to 1."""
    share: float


def fit_quantiles(
    basis: Basis, outcomes: Floats, weights: Floats, shares: Sequence[float]
) -> Floats:
    """Coefficients shaped (outcomes, weights, shares, terms); NaN where a weight has no fit."""
    x = np.ascontiguousarray(basis.columns)
    by_student = np.ascontiguousarray(weights.T / weights.sum(axis=1))
    # A replicate that drops a whole category would leave its coefficient where it was.
    is_posed = np.isfinite(inverses(Weights(by_student).grams(x))[:, 0, 0])
    nudges = np.random.default_rng(0).uniform(-NUDGE, NUDGE, x.shape[1])
    found = np.full((len(outcomes), len(weights), len(shares), len(x)), np.nan)
    for number, outcome in enumerate(outcomes):
        residuals = outcome - (x @ (outcome * by_student[:, 0])) @ x
        nudged = residuals / (outcome.std() or 1) + nudges
        for place, share in enumerate(shares):
            corners, is_solved = _solve(_Problem(x, nudged, by_student, share), is_posed)
            found[number, is_solved, place] = _planes(x, outcome, corners[is_solved])
    return np.asarray(found @ basis.to_terms)


def _solve(
    problem: _Problem, is_posed: NDArray[np.bool_]
) -> tuple[NDArray[np.intp], NDArray[np.bool_]]:
    """The corners of each weight's best plane, and which weights have one."""
    terms, students = problem.x.shape
    first = np.zeros(1, np.intp)
    (start,), is_solved = _from_plane(problem, _first_corners(problem), first, students)
    corners = np.tile(start, (len(is_posed), 1))
    if not is_solved[0]:
        return corners, np.zeros_like(is_posed)
    left, near = np.flatnonzero(is_posed[1:]) + 1, int(NEAR * np.sqrt(students * terms))
    is_solved = np.arange(len(is_posed)) == 0
    while len(left):
        corners[left], is_solved[left] = _from_plane(problem, start, left, min(near, students))
        left, near = left[~is_solved[left]] if near < students else left[:0], 3 * near
    return corners, is_solved


def _first_corners(problem: _Problem) -> NDArray[np.intp]:
    """Students near the quantile of the least-squares residuals, whose terms span a plane."""
    distances = np.abs(problem.y - np.quantile(problem.y, problem.share))
    closeness = (problem.by_student[:, 0] > 0) / (distances + 0.05)
    _, order = qr(problem.x * closeness, mode="r", pivoting=True, check_finite=False)
    return np.asarray(order[: len(problem.x)], np.intp)


def _from_plane(
    problem: _Problem, start: NDArray[np.intp], fits: NDArray[np.intp], near: int
) -> tuple[NDArray[np.intp], NDArray[np.bool_]]:
    """Solve for some of the weights, crossing only the `near` students nearest to a plane."""
    x, y, share = problem.x, problem.y, problem.share
    edges = np.linalg.inv(x[:, start])
    residuals = y - (y[start] @ edges) @ x
    pulls = share - (residuals < 0)
    pulls[start] = 0
    pull = ((x * pulls) @ problem.by_student).T[fits]
    # A plane moves most at students whose terms are unusual.
    distances = np.abs(residuals) / (np.linalg.norm(x, axis=0) + NUDGE)
    distances[start] = -1
    kept = np.sort(np.argpartition(distances, near - 1)[:near])
    own_x, own_weights = x.take(kept, axis=1), problem.by_student[kept].T[fits]
    own_residuals, places = residuals[kept], np.tile(np.searchsorted(kept, start), (len(fits), 1))
    is_solved = np.array(
        [
            descend(own_x, own_residuals.copy(), weight.copy(), share, own.copy(), at, edges.copy())
            for weight, own, at in zip(own_weights, pull, places, strict=True)
        ]
    )
    corners, far_sides = kept[places], np.sign(residuals)
    far_sides[kept] = 0
    has_crossed = (_planes(x, y, corners) @ (x * far_sides) > y * far_sides).any(axis=1)
    return corners, is_solved & ~has_crossed


def _planes(x: Floats, y: Floats, corners: NDArray[np.intp]) -> Floats:
    """The coefficients of the plane through each row of corners."""
    return np.asarray(np.linalg.solve(x.T[corners], y[corners][..., None])[..., 0])
