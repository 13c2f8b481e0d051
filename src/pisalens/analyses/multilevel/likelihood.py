"""The pseudo-likelihood of a two-level model, and Newton's method on many of them at once.

With random columns Z, a school's outcomes have the covariance s (I + Z G Z'). Given G, the
coefficients and the residual variance s have closed forms, so only G is searched for, as L L'. The
free cells of the lower triangle L are the `parameters`. A variance of zero is then an ordinary
minimum of the deviance, and needs no bounds.

In the subscripts, f is a fit, j a school, a to d are random effects, and k and l parameters.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from pisalens.design.pooling import Floats

MOST_STEPS = 200
SETTLED = 1e-10
"""Once a step promises less than this, taking it leaves an error of about the same size."""
ROUNDING = 1e-12
ENOUGH = 0.01
"""The share of its promise that a step must keep. Else L could swing to -L and back for ever."""
FLAT = 1e-7
LARGEST = 1e4
"""A fit that goes beyond this is heading for a residual variance of zero."""
LEAST_START = 0.05
Free = NDArray[np.bool_]
"""Which cells of L are parameters."""


@dataclass(frozen=True)
class SchoolSums:
    """All that some fits need of the data. V stands for the fixed columns and then the outcome."""

    weights: Floats
    """The schools', shaped (fits, schools)."""
    students: Floats
    """For each fit, the sum of the students' overall weights."""
    zz: Floats
    """Shaped (fits, effects, effects, schools)."""
    zv: Floats
    """Shaped (fits, effects, columns of V, schools)."""
    vv: Floats
    """Summed over the schools, and shaped (fits, columns of V, columns of V)."""

    def take(self, fits: NDArray[np.intp]) -> "SchoolSums":
        if len(fits) == len(self.weights):
            return self
        return SchoolSums(*(array[fits] for array in vars(self).values()))


class Profile:
    """The deviance and its derivatives at some parameters, with all else at its best."""

    def __init__(self, sums: SchoolSums, free: Free, parameters: Floats) -> None:
        self.sums, self.free = sums, free
        self.root = root = lower_triangle(free, parameters)
        count, effects, columns, _ = sums.zv.shape
        inner = _sandwiched(root.transpose(0, 2, 1), sums.zz) + np.eye(effects)[..., None]
        log_determinants = _invert(inner)
        # A school's inverse covariance is I - Z K Z', and this is K.
        self.shrinkage = _sandwiched(root, inner)
        shrunk = _times(self.shrinkage, sums.zv)
        shrunk *= sums.weights[:, None, None]
        moments = sums.vv - (sums.zv @ shrunk.transpose(0, 1, 3, 2)).sum(axis=1)
        self.bread = np.linalg.inv(moments[:, :-1, :-1])
        self.coefficients = (self.bread @ moments[:, :-1, -1:])[..., 0]
        to_residual = np.hstack([-self.coefficients, np.ones((count, 1))])
        self.squares = (moments[:, -1] * to_residual).sum(axis=1)
        self.variance = self.squares / sums.students
        self.deviance = sums.students * np.log(self.variance)
        self.deviance += np.einsum("fj,fj->f", sums.weights, log_determinants)

        # Each of these is Z' (inverse covariance) times something: Z, and the residuals.
        passed = np.eye(effects)[..., None] - _times(sums.zz, self.shrinkage)
        self.precision = _times(passed, sums.zz)
        self.residual_sums = to_residual[:, None, None] @ sums.zv
        self.pull = _times(passed, self.residual_sums)[:, :, 0]
        self.pull_products = self.pull[:, :, None] * self.pull[:, None]
        weighted = self.pull * sums.weights[:, None]
        # How the normal equations move with each cell of G, shaped (fits, a, b, fixed columns).
        mixed = passed[:, :, :, None] * weighted[:, None, None]
        crossed = (mixed @ sums.zv[:, None, :, :-1].transpose(0, 1, 2, 4, 3)).sum(axis=2)
        self.cross = self.directions @ crossed.reshape(count, effects**2, columns - 1)

    @cached_property
    def directions(self) -> Floats:
        """How G moves with each parameter, shaped (fits, parameters, cells of G)."""
        half = _units(self.free) @ self.root.transpose(0, 2, 1)[:, None]
        return np.asarray(half + half.transpose(0, 1, 3, 2)).reshape(*half.shape[:2], -1)

    @cached_property
    def falls(self) -> Floats:
        """How fast the residual sum of squares falls with each parameter."""
        return self._along(self._total(self.pull_products))

    @cached_property
    def _by_cell(self) -> Floats:
        """The deviance's derivative by each cell of G."""
        products = self._total(self.pull_products) / self.variance[:, None, None]
        return self._total(self.precision) - products

    @cached_property
    def gradient(self) -> Floats:
        return self._along(self._by_cell)

    @property
    def hessian(self) -> Floats:
        count, effects, _, schools = self.precision.shape
        variance, flat = self.variance[:, None, None], (count, effects**2, schools)
        left = self.pull_products * (2 / variance[..., None]) - self.precision
        left *= self.sums.weights[:, None, None]
        pairs = left.reshape(flat) @ self.precision.reshape(flat).transpose(0, 2, 1)
        # From (a, c, b, d) to (a, b) by (c, d).
        by_cells = pairs.reshape(count, *[effects] * 4).transpose(0, 1, 3, 2, 4)
        hessian = self.directions @ by_cells.reshape(count, effects**2, -1)
        hessian = hessian @ self.directions.transpose(0, 2, 1)
        hessian -= 2 * self.cross @ self.bread @ self.cross.transpose(0, 2, 1) / variance
        falls = self.falls[:, :, None] * self.falls[:, None]
        hessian -= falls / (variance * self.squares[:, None, None])
        # G is curved in L.
        rows, columns = np.nonzero(self.free)
        same_column = columns[:, None] == columns
        return np.asarray(hessian + 2 * self._by_cell[:, rows[:, None], rows] * same_column)

    def _total(self, by_school: Floats) -> Floats:
        return np.asarray(by_school @ self.sums.weights[:, None, :, None])[..., 0]

    def _along(self, by_cell: Floats) -> Floats:
        return np.asarray(self.directions @ by_cell.reshape(len(by_cell), -1, 1))[..., 0]


@dataclass(frozen=True)
class Solutions:
    """A row for each fit, which is NaN if it did not converge."""

    parameters: Floats
    coefficients: Floats
    variance: Floats
    """That of the residuals."""


def maximise(sums: SchoolSums, free: Free, start: Floats, usable: NDArray[np.bool_]) -> Solutions:
    """Fit each of the `usable` sets of sums, from one start."""
    count, fixed = len(usable), sums.vv.shape[1] - 1
    found = Solutions(
        np.full((count, len(start)), np.nan),
        np.full((count, fixed), np.nan),
        np.full(count, np.nan),
    )
    # The gradient vanishes at a variance of zero, whether or not that is the minimum.
    is_diagonal = np.eye(len(free), dtype=bool)[free]
    start = np.where(is_diagonal & (np.abs(start) < LEAST_START), LEAST_START, start)
    best, lowest = np.tile(start, (count, 1)), np.full(count, np.inf)
    steps, promises, active = np.zeros_like(best), np.zeros(count), np.flatnonzero(usable)
    for _ in range(MOST_STEPS):
        if not len(active):
            break
        trial = best[active] + steps[active]
        profile = Profile(sums.take(active), free, trial)
        step, is_settled = _newton_step(profile, trial)
        bound = lowest[active] - ENOUGH * promises[active] + ROUNDING * profile.sums.students
        is_better = profile.deviance <= bound
        moved = active[is_better]
        best[moved], lowest[moved] = trial[is_better], profile.deviance[is_better]
        steps[active] = np.where(is_better[:, None], step, steps[active] / 3)
        promise = -(step * profile.gradient).sum(axis=1)
        promises[active] = np.where(is_better, promise, promises[active] / 3)

        # The last step is so short that what depends on it moves in a straight line.
        is_done = is_better & is_settled
        shifts = (step[:, None] @ profile.cross @ profile.bread)[:, 0]
        fall = (step * profile.falls).sum(axis=1) / profile.sums.students
        found.parameters[active[is_done]] = (trial + step)[is_done]
        found.coefficients[active[is_done]] = (profile.coefficients - shifts)[is_done]
        found.variance[active[is_done]] = (profile.variance - fall)[is_done]
        is_lost = ~np.isfinite(lowest[active]) | (np.abs(best[active]).max(axis=1) > LARGEST)
        active = active[~(is_done | is_lost)]
    return found


def lower_triangle(free: Free, parameters: Floats) -> Floats:
    """L for each row of parameters."""
    root = np.zeros((*parameters.shape[:-1], *free.shape))
    root[..., free] = parameters
    return root


def _newton_step(profile: Profile, parameters: Floats) -> tuple[Floats, NDArray[np.bool_]]:
    """A step downhill for each fit, and whether it is the last that is needed."""
    curvatures, axes = np.linalg.eigh(np.nan_to_num(profile.hessian, posinf=0, neginf=0))
    slopes = (profile.gradient[:, None] @ axes)[:, 0]
    lengths = np.abs(slopes) / np.abs(curvatures).clip(min=FLAT)
    # On a ridge the slope may be nil, and yet either side leads down.
    lengths = np.where(curvatures < -FLAT, lengths.clip(min=LEAST_START), lengths)
    is_settled = ((lengths * np.abs(slopes)).sum(axis=1) < SETTLED) & (curvatures[:, 0] >= -FLAT)
    # The quadratic holds only nearby.
    lengths = np.minimum(lengths, 0.1 + 0.6 * np.abs(parameters).max(axis=1, keepdims=True))
    return (axes @ np.copysign(lengths, -slopes)[..., None])[..., 0], is_settled


def _units(free: Free) -> Floats:
    """For each parameter, the L in which it is 1 and the others are 0."""
    return lower_triangle(free, np.eye(int(free.sum())))


def _times(left: Floats, right: Floats) -> Floats:
    """Each school's product of two small matrices."""
    if left.shape[2] == 1:
        return left * right
    return np.asarray(np.einsum("fabj,fbcj->facj", left, right))


def _sandwiched(outer: Floats, middle: Floats) -> Floats:
    """Each school's `outer @ middle @ outer.T`."""
    count, size, _, schools = middle.shape
    if size == 1:
        return middle * outer[..., None] ** 2
    both = (outer[:, :, None, :, None] * outer[:, None, :, None]).reshape(count, size**2, -1)
    return np.asarray(both @ middle.reshape(count, -1, schools)).reshape(middle.shape)


def _invert(matrices: Floats) -> Floats:
    """Invert each school's positive definite matrix in place, and give its log determinant.

    For matrices this small, eliminating across all schools at once is far faster than LAPACK.
    """
    size, log_determinants = matrices.shape[1], np.zeros_like(matrices[:, 0, 0])
    for row in range(size):
        pivot = matrices[:, row, row].copy()
        log_determinants += np.log(pivot)
        matrices[:, row, row] = 1
        matrices[:, row] /= pivot[:, None]
        for other in {*range(size)} - {row}:
            multiple = matrices[:, other, row].copy()
            matrices[:, other, row] = 0
            matrices[:, other] -= multiple[:, None] * matrices[:, row]
    return log_determinants
