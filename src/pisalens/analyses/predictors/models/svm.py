"""Support vector machines with scikit-learn's RBF, cubic and linear kernels."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from math import comb

import numpy as np
from numpy.typing import NDArray

from pisalens.analyses.predictors.encoding import CodedStudents, Codes, Singles
from pisalens.analyses.predictors.models import Setting
from pisalens.analyses.predictors.models.base import Fitted, Labels, Linear, Scores, class_weights
from pisalens.analyses.predictors.models.dual import add_by_level, solve_kernel, solve_linear

INTERCEPT_SCALE = 2
"""The linear solver penalises the intercept too; a larger constant column makes that negligible."""
ROWS_AT_ONCE = 256


@dataclass(frozen=True)
class Kernel:
    name: str
    gamma: float
    support: CodedStudents

    def parts(self, x: Singles, out: Singles | None = None) -> Iterator[tuple[slice, Singles]]:
        """Compute the kernel between the support and a few rows of `x` at a time."""
        left, right = self._factors(x)
        buffer = np.empty((ROWS_AT_ONCE, len(self.support)), np.float32)
        for start in range(0, len(x), ROWS_AT_ONCE):
            rows = slice(start, start + ROWS_AT_ONCE)
            part = np.matmul(left[rows], right, out=buffer[: len(x) - start])
            target = part if out is None else out[rows]
            if self.name == "rbf":
                yield rows, np.exp(part, out=target)
            else:
                yield rows, np.multiply(part * part, part, out=target)

    def _factors(self, x: Singles) -> tuple[Singles, Singles]:
        """Two matrices whose product is what goes into the exponential or the cube."""
        support, gamma = self.support.x, np.float32(self.gamma)
        if self.name == "poly":
            return gamma * x, np.ascontiguousarray(support.T)
        left = np.column_stack([2 * x, -(x**2).sum(axis=1), -np.ones(len(x), np.float32)])
        right = np.vstack([support.T, np.ones(len(support), np.float32), (support**2).sum(axis=1)])
        return gamma * left, np.ascontiguousarray(right)


@dataclass(frozen=True)
class KernelMachine(Fitted):
    kernel: Kernel
    alphas: Singles
    intercepts: NDArray[np.float64]
    own_scores: Scores
    """Of the support students, including those left out of a fit; the solver has them anyway."""

    def one(self, outcome: int) -> "KernelMachine":
        row = slice(outcome, outcome + 1)
        return KernelMachine(
            self.kernel, self.alphas[row], self.intercepts[row], self.own_scores[row]
        )

    def scores(self, students: CodedStudents) -> Scores:
        parts = [part @ self.alphas.T for _, part in self.kernel.parts(students.x)]
        return np.asarray(np.vstack(parts).T + self.intercepts[:, None])

    def held_out_scores(self, students: CodedStudents, fold: NDArray[np.integer]) -> Scores:
        scores = self.own_scores if students is self.kernel.support else self.scores(students)
        return scores[fold, np.arange(len(fold))]

    def altered_scores(self, students: CodedStudents) -> Scores:
        """A block enters the kernel only through two levels, so sums per level suffice."""
        encoding, support = students.encoding, self.kernel.support
        if len(support.encoding.blocks) != len(encoding.blocks):
            support = support.by_column()
        alter = self._altered_rbf if self.kernel.name == "rbf" else self._altered_cubic
        altered = np.empty((len(self.alphas), encoding.level_starts[-1], len(students)))
        for block, values in enumerate(alter(students, support)):
            altered[:, encoding.level_starts[block] : encoding.level_starts[block + 1]] = values
        altered += self.intercepts[:, None, None]
        return altered.transpose(0, 2, 1)

    def _altered_rbf(self, students: CodedStudents, support: CodedStudents) -> Iterator[Scores]:
        """Give each block's scores, shaped (outcomes, levels, students), without the intercept."""
        parts = [self._by_level(part, support) for _, part in self.kernel.parts(students.x)]
        sums = np.concatenate(parts, axis=-1)
        for levels, products, codes in self._blocks(students):
            distances = np.diag(products) + np.diag(products)[:, None] - 2 * products
            yield np.exp(-distances) @ (sums[:, levels] * np.exp(distances)[:, codes])

    def _altered_cubic(self, students: CodedStudents, support: CodedStudents) -> Iterator[Scores]:
        """Expand (z - old + new)^3 in the new level's term, and then in the old one's."""
        parts = []
        for start in range(0, len(students), ROWS_AT_ONCE):
            z = (
                np.float32(self.kernel.gamma)
                * students.x[start : start + ROWS_AT_ONCE]
                @ support.x.T
            )
            parts.append([self._by_level(power, support) for power in (z, z * z, z * z * z)])
        plain = self._by_level(np.ones((1, len(support)), np.float32), support)
        moments = [plain, *np.concatenate(parts, axis=-1)]
        for levels, products, codes in self._blocks(students):
            old = -products[:, codes]
            terms = (
                comb(3, n)
                * products ** (3 - n)
                @ sum(comb(n, k) * moments[k][:, levels] * old ** (n - k) for k in range(n + 1))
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

    def _by_level(self, values: Singles, support: CodedStudents) -> Singles:
        """Sum alpha times values shaped (students, support) over the support with each level."""
        shape = len(self.alphas), support.encoding.level_starts[-1], len(values)
        sums = np.zeros(shape, np.float32)
        add_by_level(np.ascontiguousarray(values.T), self.alphas, support.own_levels, sums)
        return sums


@dataclass(frozen=True)
class SupportVectorMachine:
    most_students: int
    """The kernel matrix grows with the square of this."""

    def fit(
        self,
        settings: Sequence[Setting],
        students: CodedStudents,
        labels: Labels,
        included: Labels,
        rng: np.random.Generator,
    ) -> list[Fitted]:
        gamma = 1 / (students.x.shape[1] * max(students.x.var(dtype=float), 1e-12))
        students, labels, weights = _merge_alike(students, labels, class_weights(labels, included))
        if len(students) > self.most_students:
            rows, chance = _subsample(weights.mean(axis=0), self.most_students, rng)
            # Scaled to the smaller sample, so that C means what it would for those students alone.
            share = len(rows) / len(students)
            students, labels = students.take(rows), labels[:, rows]
            weights = class_weights(labels, share * weights[:, rows] / chance)
        # In C order, or the solvers would be compiled again, without vector instructions.
        signs, costs = (np.ascontiguousarray(a, np.float32) for a in (2 * labels - 1, weights))
        fits: dict[tuple[str, float], Fitted] = {}
        gram = np.empty((len(students), len(students)), np.float32)  # Untouched if all are linear.
        for name in dict.fromkeys(setting["kernel"] for setting in settings):
            path = sorted({setting["C"] for setting in settings if setting["kernel"] == name})
            if name == "linear":
                found = _linear_path(students, signs, costs, path, rng)
            else:
                found = _kernel_path(Kernel(name, gamma, students), gram, signs, costs, path)
            fits |= {(name, c): fitted for c, fitted in zip(path, found, strict=True)}
        return [fits[setting["kernel"], setting["C"]] for setting in settings]


def _kernel_path(
    kernel: Kernel, gram: Singles, signs: Singles, weights: Singles, path: list[float]
) -> Iterator[Fitted]:
    for _ in kernel.parts(kernel.support.x, out=gram):
        pass
    alphas, residuals, last = np.zeros_like(signs), signs.copy(), path[0]
    for c in path:
        # The last solution, scaled, is feasible and close.
        limits = c * weights * signs
        alphas = np.where(alphas == last * weights * signs, limits, alphas * (c / last))
        residuals, last = signs - (signs - residuals) * (c / last), c
        low, high = np.minimum(limits, 0), np.maximum(limits, 0)
        problems = zip(low, high, alphas, residuals, strict=True)
        intercepts = np.array([solve_kernel(gram, *problem) for problem in problems])
        yield KernelMachine(kernel, alphas, intercepts, signs - residuals + intercepts[:, None])


def _linear_path(
    students: CodedStudents,
    signs: Singles,
    weights: Singles,
    path: list[float],
    rng: np.random.Generator,
) -> Iterator[Fitted]:
    # Centred, the problem is far better conditioned, and the intercept is small.
    centre, width = students.x.mean(axis=0), students.x.shape[1]
    x = np.zeros((len(students), -(-(width + 1) // 32) * 32), np.float32)
    x[:, :width], x[:, width] = students.x - centre, INTERCEPT_SCALE
    alphas, last = np.zeros_like(signs), path[0]
    for c in path:
        alphas = np.where(alphas == last * weights, c * weights, alphas * (c / last))
        betas, last = (alphas * signs) @ x, c
        for problem in zip(signs, c * weights, alphas, betas, strict=True):
            solve_linear(x, *problem, rng.integers(2**63, dtype=np.uint64))
        coefficients = betas[:, : width + 1].astype(float)
        coefficients[:, -1] = INTERCEPT_SCALE * coefficients[:, -1] - coefficients[:, :-1] @ centre
        yield Linear(coefficients)


def _merge_alike(
    students: CodedStudents, labels: Labels, weights: NDArray[np.float64]
) -> tuple[CodedStudents, Labels, NDArray[np.float64]]:
    """Students with the same answers and class as one, with their summed weight: the same problem.

    With few variables, that shrinks the kernel matrix many times over.
    """
    answers = np.ascontiguousarray(students.codes).view(f"V{students.codes.shape[1]}")[:, 0]
    _, first, pattern = np.unique(answers, return_index=True, return_inverse=True)
    kinds, kind = np.unique(2 * pattern + labels, return_inverse=True)
    if len(kinds) > 0.8 * len(students):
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
