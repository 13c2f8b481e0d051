"""The SVM with an RBF or a cubic kernel, by coordinate descent on its dual.

Each step solves for one student's alpha. The machines of all settings and outcomes visit the
students in the same order, so a student's row of the kernel is computed once for all of them.

The intercept makes the alphas sum to zero, which no step of one alpha could keep. So their sum is
only penalised, and after each epoch the intercept takes over that pull: the method of multipliers.
"""

from typing import NamedTuple

import numpy as np
from numpy import float32

from pisalens.analyses.predictors.encoding import Singles
from pisalens.analyses.predictors.models.base import compiled
from pisalens.analyses.predictors.models.kernels import (
    TILE,
    Kernel,
    Points,
    Room,
    Solution,
    add_products,
    fill,
    take,
)
from pisalens.design.pooling import Floats, Positions
from pisalens.lanes import aligned, load, store

SETTLED = 0.015
"""By how much the scores may have moved in the last epoch, as a root mean square."""
SLACK = 0.015
"""A student whose score misses its mark by less takes no step."""
MOST_EPOCHS = 40
CENTRE_STUDENTS = 128
STIFFNESS = 0.04
"""The penalty on the sum of the alphas, as a share of the students' variance in the kernel."""


class _Machines(NamedTuple):
    """A student's score is their sum, less their shift times the total, plus the offset."""

    limits: Singles
    alphas: Singles
    sums: Singles
    """Of the kernel times the alphas."""
    totals: Floats
    """Of the alphas."""
    offsets: Floats
    shifts: Singles
    """Taken from both sides of the kernel, they move its origin among the students and add the
    penalty. That changes no solution, and lengthens the steps."""

    def scores(self, machines: Positions) -> Floats:
        shifted = self.sums[machines] - np.outer(self.totals[machines], self.shifts)
        return np.asarray(shifted[:, : self.limits.shape[1]] + self.offsets[machines, None])


class _Tile(NamedTuple):
    """The few students who are being solved."""

    rows: Positions
    gram: Singles
    misses: Singles
    changes: Singles
    """Of their alphas, shaped (machines, students)."""
    room: Room

    @classmethod
    def of(cls, points: Points, machines: int) -> "_Tile":
        return cls(
            np.zeros(TILE, np.intp),
            aligned((TILE, TILE), float32),
            aligned(TILE, float32),
            aligned((machines, TILE), float32),
            Room.of(points, machines),
        )


def solve_by_coordinates(
    kernel: Kernel, points: Points, limits: Singles, rng: np.random.Generator
) -> tuple[Solution, Positions]:
    """Fit a machine for each row of `limits`, the students' costs signed by their class.

    A student with a limit of zero is left out of that fit. Also give the machines that did not
    settle, as happens where few variables make many students nearly alike.
    """
    count = limits.shape[1]
    centre, means = rng.permutation(count)[:CENTRE_STUDENTS], aligned((1, points.size), float32)
    add_products(
        kernel,
        points,
        centre,
        np.ones((1, len(centre)), float32),
        points,
        means,
        Room.of(points, 1),
    )
    means /= len(centre)
    middle = float(means[0, centre].mean())
    stiffness = STIFFNESS * max(kernel.mean_diagonal(points, centre) - middle, 1e-3)
    half = (middle + stiffness) / 2
    sums, (totals, offsets) = (
        aligned((len(limits), points.size), float32),
        np.zeros((2, len(limits))),
    )
    state = _Machines(limits, np.zeros_like(limits), sums, totals, offsets, means[0] - half)
    tile = _Tile.of(points, len(limits))
    machines, scores = np.arange(len(limits)), np.zeros(limits.shape)
    for _ in range(MOST_EPOCHS):
        _epoch(kernel, points, state, machines, rng.permutation(count), tile)
        before, scores[machines] = scores[machines], state.scores(machines)
        pulls = stiffness * totals[machines]
        is_open = np.square(scores[machines] - before).mean(axis=1) + pulls**2 >= SETTLED**2
        if not len(machines := machines[is_open]):
            break
        offsets[machines] += pulls[is_open]
    # Back to the kernel's own origin.
    state.alphas[:, centre] -= totals[:, None] / len(centre)
    return Solution(state.alphas, offsets + half * totals, scores), machines


@compiled(allocates=False)
def _epoch(
    kernel: Kernel,
    points: Points,
    state: _Machines,
    machines: Positions,
    order: Positions,
    tile: _Tile,
) -> None:
    """Visit the students. Those whose alphas would move are solved a tile at a time."""
    rows, count = tile.rows, 0
    for position, student in enumerate(order):
        moves = False
        for machine in machines:
            limit, alpha = state.limits[machine, student], state.alphas[machine, student]
            miss = _miss(state, machine, student)
            moves |= (miss > SLACK) & (alpha < max(limit, 0)) | (miss < -SLACK) & (
                alpha > min(limit, 0)
            )
        rows[count] = student
        count += moves
        if count == TILE or position == len(order) - 1:
            _solve_tile(kernel, points, state, machines, rows[:count], tile)
            add_products(kernel, points, rows[:count], tile.changes, points, state.sums, tile.room)
            count = 0


@compiled(inline="always")
def _miss(state: _Machines, machine: int, student: int) -> float:
    """Tell how far a student's score is from the margin on their side."""
    score = state.sums[machine, student] - state.shifts[student] * state.totals[machine]
    return (1.0 if state.limits[machine, student] > 0 else -1.0) - score - state.offsets[machine]


@compiled(allocates=False)
def _solve_tile(
    kernel: Kernel,
    points: Points,
    state: _Machines,
    machines: Positions,
    rows: Positions,
    tile: _Tile,
) -> None:
    """Take a step for each of a few students in turn."""
    gram, misses, changes = tile.gram, tile.misses, tile.changes
    take(points, rows, tile.room.points)
    fill(kernel, tile.room.points, tile.room.points, gram)
    for one in range(len(rows)):
        misses[one] = state.shifts[rows[one]]
    for one in range(len(rows)):
        store(gram, (one, 0), load(gram, (one, 0), TILE) - load(misses, 0, TILE) - misses[one])
    changes[:] = 0
    for machine in machines:
        for place, row in enumerate(rows):
            misses[place] = _miss(state, machine, row)
        for place, row in enumerate(rows):
            limit, alpha = state.limits[machine, row], state.alphas[machine, row]
            step = misses[place] / gram[place, place] if abs(misses[place]) > SLACK else float32(0)
            new = min(max(alpha + step, min(limit, float32(0))), max(limit, float32(0)))
            if new != alpha:
                change = changes[machine, place] = new - alpha
                state.alphas[machine, row] = new
                state.totals[machine] += change
                state.offsets[machine] -= change * state.shifts[row]
                store(misses, 0, load(misses, 0, TILE) - change * load(gram, (place, 0), TILE))
