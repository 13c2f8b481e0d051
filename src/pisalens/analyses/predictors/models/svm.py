"""Support vector machines with scikit-learn's RBF, cubic and linear kernels."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from math import comb

import numpy as np
from numpy.typing import NDArray

from pisalens.analyses.predictors.encoding import CodedStudents, Codes, Singles
from pisalens.analyses.predictors.models import Setting
from pisalens.analyses.predictors.models.base import Fitted, Labels, Scores, class_weights, compiled
from pisalens.analyses.predictors.models.coordinates import solve_by_coordinates
from pisalens.analyses.predictors.models.kernels import (
    TILE,
    Kernel,
    Points,
    Room,
    Solution,
    add_products,
    fill,
)
from pisalens.analyses.predictors.models.linear_svm import fit_linear
from pisalens.analyses.predictors.models.pairs import solve_by_pairs
from pisalens.lanes import aligned, load, padded, store

ROWS_AT_ONCE = 256
MOST_KINDS = 0.8
"""Students are merged only if that leaves at most this share of them."""
FEW_STUDENTS = 1000
"""Up to so many, solving by pairs is the quicker way."""


@dataclass(frozen=True)
class KernelMachine(Fitted):
    kernel: Kernel
    support: CodedStudents
    points: Points
    """The support again, as the kernel takes them."""
    alphas: Singles
    intercepts: NDArray[np.float64]
    own_scores: Scores
    """Of the support students, including those left out of a fit; the solver has them anyway."""

    def one(self, outcome: int) -> "KernelMachine":
        row = slice(outcome, outcome + 1)
        return replace(
            self,
            alphas=self.alphas[row],
            intercepts=self.intercepts[row],
            own_scores=self.own_scores[row],
        )

    def scores(self, students: CodedStudents) -> Scores:
        points, rows = Points.of(students), np.flatnonzero(self.alphas.any(axis=0))
        sums = aligned((len(self.alphas), points.size), np.float32)
        add_products(
            self.kernel,
            self.points,
            rows,
            self.alphas.take(rows, axis=1),
            points,
            sums,
            Room.of(points, len(sums)),
        )
        return np.asarray(sums[:, : len(students)] + self.intercepts[:, None])

    def held_out_scores(self, students: CodedStudents, fold: NDArray[np.integer]) -> Scores:
        scores = self.own_scores if students is self.support else self.scores(students)
        return scores[fold, np.arange(len(fold))]

    def altered_scores(self, students: CodedStudents) -> Scores:
        """A block enters the kernel only through two levels, so sums per level suffice."""
        encoding, support = students.encoding, self.support
        if len(support.encoding.blocks) != len(encoding.blocks):
            support = support.by_column()
        alter = self._altered_rbf if self.kernel.is_rbf else self._altered_cubic
        altered = np.empty((len(self.alphas), encoding.level_starts[-1], len(students)))
        for block, values in enumerate(alter(students, support)):
            altered[:, encoding.level_starts[block] : encoding.level_starts[block + 1]] = values
        altered += self.intercepts[:, None, None]
        return altered.transpose(0, 2, 1)

    def _altered_rbf(self, students: CodedStudents, support: CodedStudents) -> Iterator[Scores]:
        """Give each block's scores, shaped (outcomes, levels, students), without the intercept."""
        parts = [self._by_level(part, support) for part in self._parts(students)]
        sums = np.concatenate(parts, axis=-1)[..., : len(students)]
        for levels, products, codes in self._blocks(students):
            distances = np.diag(products) + np.diag(products)[:, None] - 2 * products
            yield np.exp(-distances) @ (sums[:, levels] * np.exp(distances)[:, codes])

    def _altered_cubic(self, students: CodedStudents, support: CodedStudents) -> Iterator[Scores]:
        """Expand (z - old + new)^3 in the new level's term, and then in the old one's."""
        parts = []
        for start in range(0, len(students), ROWS_AT_ONCE):
            x = np.float32(self.kernel.gamma) * students.x[start : start + ROWS_AT_ONCE]
            z = support.x @ np.pad(x, ((0, padded(len(x), TILE) - len(x)), (0, 0))).T
            parts.append([self._by_level(power, support) for power in (z, z * z, z * z * z)])
        plain = self._by_level(np.ones((len(support), TILE), np.float32), support)[..., :1]
        moments = [plain, *np.concatenate(parts, axis=-1)[..., : len(students)]]
        for levels, products, codes in self._blocks(students):
            old = [((-products) ** power)[:, codes] for power in range(4)]
            terms = (
                comb(3, n)
                * products ** (3 - n)
                @ sum(comb(n, k) * moments[k][:, levels] * old[n - k] for k in range(n + 1))
                for n in range(4)
            )
            yield np.asarray(sum(terms))

    def _blocks(self, students: CodedStudents) -> Iterator[tuple[slice, Scores, Codes]]:
        """Give each block's levels, their scaled products, and the students' own."""
        encoding = students.encoding
        for block, start, codes in zip(
            encoding.blocks, encoding.level_starts, students.codes.T, strict=False
        ):
            products = self.kernel.gamma * (block @ block.T).astype(float)
            yield slice(start, start + len(block)), products, codes

    def _parts(self, students: CodedStudents) -> Iterator[Singles]:
        """Give the kernel, shaped (support, students), for a few students at a time."""
        points, tiles = Points.of(students), ROWS_AT_ONCE // TILE
        for first in range(0, points.size // TILE, tiles):
            some = Points(points.bits[first : first + tiles], points.numbers[first : first + tiles])
            values = aligned((len(self.support), some.size), np.float32)
            fill(self.kernel, self.points, some, values)
            yield values

    def _by_level(self, values: Singles, support: CodedStudents) -> Singles:
        """Sum alpha times values shaped (support, students) over the support with each level."""
        shape = len(self.alphas), support.encoding.level_starts[-1], values.shape[1]
        sums = aligned(shape, np.float32)
        _add_by_level(
            values, self.alphas, support.own_levels, aligned((shape[1], TILE), np.float32), sums
        )
        return sums


@compiled(allocates=False)
def _add_by_level(
    values: Singles, alphas: Singles, levels: NDArray[np.int64], own: Singles, sums: Singles
) -> None:
    """Add each support student's row of `values`, times their alpha, to each of their levels."""
    # One tile's sums are made in `own`, which stays in the processor's nearest cache.
    for first in range(0, values.shape[1], TILE):
        for outcome in range(len(alphas)):
            own[:] = 0
            for student in range(len(values)):
                alpha = alphas[outcome, student]
                added = alpha * load(values, (student, first), TILE)
                for block in range(levels.shape[1] if alpha != 0 else 0):
                    row = TILE * levels[student, block]
                    store(own, row, load(own, row, TILE) + added)
            for level in range(sums.shape[1]):
                store(sums, (outcome, level, first), load(own, TILE * level, TILE))


@dataclass(frozen=True)
class SupportVectorMachine:
    most_students: int
    """The work grows with the square of this."""

    def fit(
        self,
        settings: Sequence[Setting],
        students: CodedStudents,
        labels: Labels,
        included: Labels,
        rng: np.random.Generator,
    ) -> list[Fitted]:
        gamma = _usual_gamma(students)
        students, labels, weights = _merge_alike(students, labels, class_weights(labels, included))
        if len(students) > self.most_students:
            rows, chance = _subsample(weights.mean(axis=0), self.most_students, rng)
            # Scaled to the smaller sample, so that C means what it would for those students alone.
            share = len(rows) / len(students)
            students, labels = students.take(rows), labels[:, rows]
            weights = class_weights(labels, share * weights[:, rows] / chance)
        paths: dict[str, list[float]] = {}
        for setting in settings:
            paths.setdefault(setting["kernel"], []).append(setting["C"])
        fits: dict[str, Iterator[Fitted]] = {}
        if "linear" in paths:
            fits["linear"] = iter(fit_linear(students, labels, weights, paths.pop("linear")))
        if paths:
            points, signed = Points.of(students), np.where(labels, weights, -weights)
        for name, path in paths.items():
            kernel = Kernel(name == "rbf", gamma)
            limits = np.ascontiguousarray(np.vstack([c * signed for c in path]), np.float32)
            solution = _solve(kernel, points, limits, rng)
            by_setting = zip(*(np.split(part, len(path)) for part in solution), strict=True)
            fits[name] = iter([KernelMachine(kernel, students, points, *own) for own in by_setting])
        return [next(fits[setting["kernel"]]) for setting in settings]


def _usual_gamma(students: CodedStudents) -> float:
    """Give scikit-learn's: 1 over the number of columns times the variance of their values."""
    levels = students.encoding.levels.astype(float)
    shares = np.bincount(students.own_levels.ravel(), minlength=len(levels)) / len(students)
    mean, mean_square = ((shares @ values).mean() for values in (levels, levels**2))
    return float(1 / (levels.shape[1] * max(mean_square - mean**2, 1e-12)))


def _solve(kernel: Kernel, points: Points, limits: Singles, rng: np.random.Generator) -> Solution:
    if limits.shape[1] <= FEW_STUDENTS:
        return solve_by_pairs(kernel, points, limits)
    solution, unsettled = solve_by_coordinates(kernel, points, limits, rng)
    if len(unsettled):
        again = solve_by_pairs(kernel, points, limits[unsettled])
        solution.alphas[unsettled], solution.scores[unsettled] = again.alphas, again.scores
        solution.intercepts[unsettled] = again.intercepts
    return solution


def _merge_alike(
    students: CodedStudents, labels: Labels, weights: NDArray[np.float64]
) -> tuple[CodedStudents, Labels, NDArray[np.float64]]:
    """Students with the same answers and class as one, with their summed weight: the same problem.

    With few variables, that shrinks the kernel matrix many times over.
    """
    answers = np.ascontiguousarray(students.codes).view(f"V{students.codes.shape[1]}")[:, 0]
    _, first, pattern = np.unique(answers, return_index=True, return_inverse=True)
    if len(first) > MOST_KINDS * len(students):
        return students, labels, weights
    kinds, kind = np.unique(2 * pattern + labels, return_inverse=True)
    if len(kinds) > MOST_KINDS * len(students):
        return students, labels, weights
    summed = np.array(
        [np.bincount(*pair, len(kinds)) for pair in zip(kind, weights, strict=True)], float
    )
    return students.take(first[kinds // 2]), np.tile(kinds % 2 == 1, (len(labels), 1)), summed


def _subsample(
    priority: NDArray[np.float64], size: int, rng: np.random.Generator
) -> tuple[NDArray[np.int64], NDArray[np.float64]]:
    """About `size` rows, favouring the rarer class, and the chance that each had."""
    chance = priority * size / priority.sum()
    for _ in range(5):
        open_share = (size - (chance >= 1).sum()) / chance[chance < 1].sum()
        chance = np.where(chance < 1, chance * open_share, 1).clip(max=1)
    order = rng.permutation(len(chance))
    drawn = np.diff(np.floor(chance[order].cumsum() + rng.random()), prepend=0) > 0
    rows = np.sort(order[drawn])
    return rows, chance[rows]
