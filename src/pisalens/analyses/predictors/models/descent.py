"""L-BFGS for many convex problems at once, each of which stops when it is settled."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from pisalens.analyses.predictors.models.base import compiled
from pisalens.design.pooling import Floats, Positions

REMEMBERED = 10
"""How many of a problem's last steps correct its curvature."""

Evaluate = Callable[[Floats, Positions], tuple[Floats, Floats]]
"""From some problems' coefficients and their numbers, it gives their losses and slopes."""
Precondition = Callable[[Floats, Positions], Floats]
"""It multiplies some problems' slopes by a guess at the inverse of their curvature."""


class Rounding(NamedTuple):
    """How far single precision may put off a loss, and the gain that a step promises."""

    loss: float
    gain: float


class Descent:
    def __init__(
        self, evaluate: Evaluate, precondition: Precondition, start: Floats, rounding: Rounding
    ) -> None:
        """`start` has a row for each problem."""
        self.coefficients = start.copy()
        self._evaluate, self._precondition, self._rounding = evaluate, precondition, rounding
        self._steps, self._changes = np.empty((2, len(start), REMEMBERED, start.shape[1]))
        self._taken = np.zeros(len(start), np.intp)

    def run(self, problems: Positions, most_steps: int, settled: float) -> Positions:
        """Descend until a step would gain less than `settled`. Give the problems that are not."""
        loss, slope = self._evaluate(self.coefficients[problems], problems)
        length, settled = np.ones(len(problems)), max(settled, self._rounding.gain)
        for _ in range(most_steps):
            step = -length[:, None] * self._inverse_times(slope, problems)
            is_open = -np.einsum("pc,pc->p", step, slope) >= settled
            if not is_open.all():
                problems, step = problems[is_open], step[is_open]
                loss, slope, length = loss[is_open], slope[is_open], length[is_open]
            if not len(problems):
                break
            tried = self.coefficients[problems] + step
            new_loss, new_slope = self._evaluate(tried, problems)
            _remember(self._steps, self._changes, self._taken, problems, step, new_slope - slope)
            # A problem whose step overshot stays where it was, and tries a shorter one.
            better = new_loss < loss + self._rounding.loss
            self.coefficients[problems[better]] = tried[better]
            slope[better], loss[better] = new_slope[better], new_loss[better]
            length = np.where(better, 1, length / 4)
        return problems

    def _inverse_times(self, slope: Floats, problems: Positions) -> Floats:
        memory = (self._steps, self._changes, self._taken, problems)
        rest, shares = slope.copy(), np.empty((len(problems), REMEMBERED))
        _take_out(*memory, rest, shares)
        found = self._precondition(rest, problems)
        _put_back(*memory, found, shares)
        return found


@compiled(allocates=False)
def _remember(
    steps: Floats,
    changes: Floats,
    taken: Positions,
    problems: Positions,
    step: Floats,
    change: Floats,
) -> None:
    """Keep each step and its change of slope, scaled so that their product is 1."""
    for row, problem in enumerate(problems):
        curvature = _dot(step[row], change[row])
        if curvature > 1e-9:
            slot, scale = taken[problem] % REMEMBERED, 1 / np.sqrt(curvature)
            for column in range(step.shape[1]):
                steps[problem, slot, column] = scale * step[row, column]
                changes[problem, slot, column] = scale * change[row, column]
            taken[problem] += 1


@compiled(allocates=False)
def _take_out(
    steps: Floats,
    changes: Floats,
    taken: Positions,
    problems: Positions,
    rest: Floats,
    shares: Floats,
) -> None:
    """Take from each slope what the remembered steps explain, the latest first."""
    for row, problem in enumerate(problems):
        for age in range(min(taken[problem], REMEMBERED)):
            slot = (taken[problem] - 1 - age) % REMEMBERED
            share = shares[row, slot] = _dot(steps[problem, slot], rest[row])
            for column in range(rest.shape[1]):
                rest[row, column] -= share * changes[problem, slot, column]


@compiled(allocates=False)
def _put_back(
    steps: Floats,
    changes: Floats,
    taken: Positions,
    problems: Positions,
    found: Floats,
    shares: Floats,
) -> None:
    for row, problem in enumerate(problems):
        for age in range(min(taken[problem], REMEMBERED) - 1, -1, -1):
            slot = (taken[problem] - 1 - age) % REMEMBERED
            share = shares[row, slot] - _dot(changes[problem, slot], found[row])
            for column in range(found.shape[1]):
                found[row, column] += share * steps[problem, slot, column]


@compiled(allocates=False)
def _dot(one: Floats, other: Floats) -> float:
    total = 0.0
    for column in range(len(one)):
        total += one[column] * other[column]
    return total
