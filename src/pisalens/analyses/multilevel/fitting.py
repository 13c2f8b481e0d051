"""A two-level model's fits, for every plausible value of its outcome and under every weight."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np
from numpy.typing import NDArray

from pisalens.analyses.multilevel.empty import solve_empty
from pisalens.analyses.multilevel.formula import RandomEffects
from pisalens.analyses.multilevel.level_weights import LevelWeights
from pisalens.analyses.multilevel.likelihood import (
    Free,
    Profile,
    SchoolSums,
    Solutions,
    lower_triangle,
    maximise,
)
from pisalens.analyses.multilevel.sandwich import nudged
from pisalens.analyses.regression.diagnosis import COLLINEAR, NOT_CONVERGED
from pisalens.analyses.regression.fitting import Basis, check_size
from pisalens.design.pooling import Floats

Errors = Literal["replicates", "sandwich"]
NEGLIGIBLE = 1e-9
"""A smaller share of a variance is rounding."""
FIRST_GUESS = 0.5
SUMS_AT_ONCE = 2**22


class NoFit(Exception):
    """The students of a group cannot support the model. Its text is the flag that says why."""


@dataclass(frozen=True)
class Fits:
    """Each array starts with the axes (plausible values, weights), and is NaN without a fit."""

    coefficients: Floats
    """NaN also for a term that a replicate leaves without students."""
    bases: tuple[Basis, ...]
    """One for each model matrix. They tell which terms others can stand in for."""
    between: Floats
    """The covariance matrix of the schools' effects, with the intercept first."""
    between_at_mean: Floats
    """The variance between schools for the average student. With slopes, it differs by student."""
    within: Floats
    is_singular: NDArray[np.bool_]
    """Whether a variance is zero, or some effects determine another."""

    @property
    def icc(self) -> Floats:
        """The percentage of the variance that lies between schools."""
        return 100 * self.between_at_mean / (self.between_at_mean + self.within)

    @classmethod
    def joined(cls, parts: Sequence["Fits"]) -> "Fits":
        """The fits for several plausible values of the predictors, as one."""
        return cls(
            np.concatenate([part.coefficients for part in parts]),
            tuple(basis for part in parts for basis in part.bases),
            np.concatenate([part.between for part in parts]),
            np.concatenate([part.between_at_mean for part in parts]),
            np.concatenate([part.within for part in parts]),
            np.concatenate([part.is_singular for part in parts]),
        )


@dataclass(frozen=True)
class _Columns:
    """A model's columns, each shaped (columns, students), on scales that keep it well posed."""

    fixed: Floats
    random: Floats
    outcomes: Floats


def fit_empty(outcomes: Floats, levels: LevelWeights, errors: Errors = "replicates") -> Fits:
    """The model without predictors, which splits a variance between and within schools."""
    check_size(outcomes)
    matrix = np.ones((1, outcomes.shape[1]))
    if errors == "sandwich" or not (found := solve_empty(outcomes, levels)):
        return fit(outcomes, matrix, RandomEffects(), levels, errors)
    between, within = found.parameters[..., 0] ** 2 * found.variance, found.variance
    bases, is_singular = (Basis.of(matrix, matrix[0]),), np.zeros(within.shape, bool)
    return Fits(found.coefficients, bases, between[..., None, None], between, within, is_singular)


def fit(
    outcomes: Floats, matrix: Floats, effects: RandomEffects, levels: LevelWeights, errors: Errors
) -> Fits:
    """Fit each row of `outcomes` on a model matrix that is shaped (terms, students)."""
    check_size(matrix)
    check_size(outcomes)
    if np.count_nonzero(levels.schools[0]) < 2:
        raise NoFit("fewer than 2 schools")
    weight = levels.overall[:, 0] / levels.overall[:, 0].sum()
    slopes = matrix[list(effects.slopes)]
    if not all(_vary_within_schools(own[None], levels, weight) for own in outcomes):
        raise NoFit("the outcome does not vary within schools")
    if len(slopes) and not _vary_within_schools(slopes, levels, weight):
        raise NoFit("a term with a random slope does not vary within schools")
    if not (matrix * weight).any():
        raise NoFit(COLLINEAR)

    # Fitting only what least squares leaves unexplained loses no digits in the sums of squares.
    basis = Basis.of(matrix, weight)
    least_squares = outcomes @ (basis.columns * weight).T
    residuals = outcomes - least_squares @ basis.columns
    if (residuals**2 @ weight <= NEGLIGIBLE**2 * (outcomes**2 @ weight)).any():
        raise NoFit("the terms determine the outcome")
    random = np.vstack([np.ones(len(weight)), slopes])
    together = np.equal.outer(effects.blocks, effects.blocks)
    to_unit = np.linalg.inv(np.linalg.cholesky((random * weight) @ random.T * together))
    columns, free = _Columns(basis.columns, to_unit @ random, residuals), np.tril(together)

    solve = _with_sandwich if errors == "sandwich" else _with_replicates
    found, lost = solve(columns, free, levels)
    if np.isnan(found.variance[:, 0]).any():
        raise NoFit(NOT_CONVERGED)
    coefficients = (least_squares[:, None] + found.coefficients) @ basis.to_terms
    to_terms = basis.to_terms / np.linalg.norm(basis.to_terms, axis=0).clip(min=1e-300)
    coefficients[:, np.linalg.norm(lost @ to_terms, axis=1) > 1e-6] = np.nan
    root = lower_triangle(free, np.where(found.parameters**2 < NEGLIGIBLE, 0, found.parameters))
    is_singular = (np.diagonal(root, axis1=2, axis2=3) == 0).any(axis=2)
    root = to_unit.T @ root
    between = root @ root.swapaxes(2, 3) * found.variance[..., None, None]
    means = levels.means(random)
    at_mean = between @ means @ means
    return Fits(coefficients, (basis,), between, at_mean, found.variance, is_singular)


def _vary_within_schools(values: Floats, levels: LevelWeights, weight: Floats) -> bool:
    """Whether each row does so, in a way that the others do not."""
    within = levels.within_schools(values) / np.sqrt(values**2 @ weight).clip(min=1e-300)[:, None]
    return bool(np.linalg.eigvalsh((within * weight) @ within.T)[0] > 1e-14)


def _with_replicates(
    columns: _Columns, free: Free, levels: LevelWeights
) -> tuple[Solutions, Floats]:
    """The solutions by outcome and weight, and what each weight cannot tell of the fixed part."""
    size = len(free) * (len(columns.fixed) + len(columns.outcomes)) * len(levels.sizes)
    stride = max(SUMS_AT_ONCE // max(size, len(columns.fixed) ** 2), 1)
    start, parts, lost = None, [], []
    for first in range(0, len(levels.schools), stride):
        own = levels.part(slice(first, first + stride))
        moments, usable = _Moments(columns, own), np.count_nonzero(own.schools, axis=1) > 1
        if start is None:
            start = _first_fit(next(moments.by_outcome()).take(np.array([0])), free)
        found = [maximise(sums, free, start, usable) for sums in moments.by_outcome()]
        parts.append(_stacked(found))
        lost.append(moments.lost)
    arrays = zip(*(vars(part).values() for part in parts), strict=True)
    return Solutions(*(np.concatenate(each, axis=1) for each in arrays)), np.concatenate(lost)


def _with_sandwich(columns: _Columns, free: Free, levels: LevelWeights) -> tuple[Solutions, Floats]:
    """As `_with_replicates`, with a nudged fit for each school in place of the replicates."""
    levels, found = levels.part(slice(1)), []
    for sums, outcome in zip(_Moments(columns, levels).by_outcome(), columns.outcomes, strict=True):
        parameters = _first_fit(sums, free)
        profile = Profile(sums, free, parameters[None])
        found.append(nudged(profile, parameters, columns.fixed, outcome, levels))
    return _stacked(found), np.zeros((1 + len(levels.sizes), 1, len(columns.fixed)))


def _first_fit(sums: SchoolSums, free: Free) -> Floats:
    """The parameters of one fit, with no earlier one to start from."""
    guess = FIRST_GUESS * np.eye(len(free))[free]
    (parameters,) = maximise(sums, free, guess, np.array([True])).parameters
    if np.isnan(parameters).any():
        raise NoFit(NOT_CONVERGED)
    return np.asarray(parameters)


def _stacked(parts: Sequence[Solutions]) -> Solutions:
    return Solutions(*map(np.array, zip(*(vars(part).values() for part in parts), strict=True)))


class _Moments:
    """The weighted cross-products of a model's columns, for all outcomes in one pass."""

    def __init__(self, columns: _Columns, levels: LevelWeights) -> None:
        self._levels, self._fixed = levels, len(columns.fixed)
        both = np.vstack([columns.fixed, columns.outcomes])
        every = np.vstack([columns.random, both])
        by_school = np.stack([levels.sums(every * own) for own in columns.random], axis=1)
        self._zz, self._zv = np.split(by_school, [len(columns.random)], axis=2)
        self._xv = np.stack([(both * own @ levels.overall).T for own in columns.fixed], axis=1)
        self._squares = columns.outcomes**2 @ levels.overall
        self._students = levels.schools @ levels.sizes
        # A jackknife may drop the only school of a category. Pinning that direction at zero
        # leaves the fit, and every other term, as it should be.
        sizes, axes = np.linalg.eigh(self._xv[..., : self._fixed])
        is_lost = sizes <= NEGLIGIBLE * self._students[:, None]
        self.lost: Floats = (axes * is_lost[:, None]) @ axes.transpose(0, 2, 1)
        self._xv[..., : self._fixed] += self.lost

    def by_outcome(self) -> Iterator[SchoolSums]:
        zz, fixed = np.ascontiguousarray(self._zz), range(self._fixed)
        for number, squares in enumerate(self._squares):
            kept = [*fixed, self._fixed + number]
            last = np.column_stack([self._xv[..., kept[-1]], squares])
            vv = np.concatenate([self._xv[..., kept], last[:, None]], axis=1)
            zv = self._zv.take(kept, axis=2)
            yield SchoolSums(self._levels.schools, self._students, zz, zv, vv)
