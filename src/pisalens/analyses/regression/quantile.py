"""Weighted quantile regression under every plausible value and replicate weight.

A replicate's plane lies near the full weight's, so it is sought among the students near that one,
and then checked against the rest (Portnoy and Koenker, 1997). The result is exact.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from pisalens.analyses.regression.fitting import Basis, inverses
from pisalens.analyses.regression.simplex import descend_each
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
    lengths: Floats
    """Of each student's terms, and never quite 0."""


def fit_quantiles(
    basis: Basis, outcomes: Floats, weights: Floats, shares: Sequence[float]
) -> Floats:
    """Coefficients shaped (outcomes, weights, shares, terms); NaN where a weight has no fit."""
    x = np.ascontiguousarray(basis.columns)
    by_student = np.ascontiguousarray(weights.T / weights.sum(axis=1))
    # A replicate that drops a whole category would leave its coefficient where it was.
    is_posed = np.isfinite(inverses(Weights(by_student).grams(x))[:, 0, 0])
    lengths = np.linalg.norm(x, axis=0) + NUDGE
    nudges = np.random.default_rng(0).uniform(-NUDGE, NUDGE, x.shape[1])
    found = np.full((len(outcomes), len(weights), len(shares), len(x)), np.nan)
    for number, outcome in enumerate(outcomes):
        residuals = outcome - (x @ (outcome * by_student[:, 0])) @ x
        nudged = residuals / (outcome.std() or 1) + nudges
        for place, share in enumerate(shares):
            corners, is_solved = _solve(_Problem(x, nudged, by_student, share, lengths), is_posed)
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
    apart, corners = problem.x * closeness, []
    for _ in problem.x:
        # Each next corner lies farthest from what those before it span.
        squares = np.einsum("ti,ti->i", apart, apart)
        corners.append(corner := squares.argmax())
        apart -= np.outer(apart[:, corner] / squares[corner], apart[:, corner] @ apart)
    return np.array(corners)


def _from_plane(
    problem: _Problem, start: NDArray[np.intp], fits: NDArray[np.intp], near: int
) -> tuple[NDArray[np.intp], NDArray[np.bool_]]:
    """Solve for some of the weights, crossing only the `near` students nearest to a plane."""
    x, y, share = problem.x, problem.y, problem.share
    edges = np.linalg.inv(x[:, start])
    residuals = y - (y[start] @ edges) @ x
    pulls = share - (residuals < 0)
    pulls[start] = 0
    # The full weight alone is solved first, and needs no sums under the others.
    weights = problem.by_student if fits.any() else problem.by_student[:, :1]
    pull = np.dot(x * pulls, weights).T[fits]
    # A plane moves most at students whose terms are unusual.
    distances = np.abs(residuals) / problem.lengths
    distances[start] = -1
    kept = np.sort(np.argpartition(distances, near - 1)[:near])
    own_x, own_weights = x.take(kept, axis=1), weights[kept].T[fits]
    own_residuals, places = residuals[kept], np.tile(np.searchsorted(kept, start), (len(fits), 1))
    own_weights, pull = np.ascontiguousarray(own_weights), np.ascontiguousarray(pull)
    is_solved = descend_each(own_x, own_residuals, own_weights, share, pull, places, edges)
    corners = kept[places]
    planes = _planes(x, y, corners)
    # Only those within the largest move of any plane can have been crossed unseen.
    is_exposed = distances <= np.fmax.reduce(np.linalg.norm(planes - y[start] @ edges, axis=1))
    is_exposed[kept] = False
    sides = np.sign(residuals[is_exposed])
    has_crossed = (planes @ (x[:, is_exposed] * sides) > y[is_exposed] * sides).any(axis=1)
    return corners, is_solved & ~has_crossed


def _planes(x: Floats, y: Floats, corners: NDArray[np.intp]) -> Floats:
    """The coefficients of the plane through each row of corners."""
    return np.asarray(np.linalg.solve(x.T[corners], y[corners][..., None])[..., 0])
