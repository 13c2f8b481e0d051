"""The SVM's compiled solvers. A student with a limit of zero is left out of the fit."""

import numpy as np
from numpy import float32, int32, uint64
from numpy.typing import NDArray

from pisalens.analyses.predictors.models.base import below, compiled, next_random

Singles = NDArray[float32]
TOLERANCE = 1e-3
"""libsvm's default."""
LINEAR_TOLERANCE = 0.02
MOST_EPOCHS = 3000
_FAR = float32(1e30)


@compiled()
def solve_kernel(
    gram: Singles, low: Singles, high: Singles, alpha: Singles, residual: Singles
) -> float:
    """Sequential minimal optimisation with second-order pairs; returns the intercept.

    `alpha` is signed, within `low` and `high`, and `residual` is the label minus `gram @ alpha`;
    both are updated in place. So that the searches for a pair vectorise, each candidate's index
    rides in the low bits of its score, and students at a limit are pushed out of reach instead of
    skipped.
    """
    count = len(alpha)
    index_bits = int32(1)
    while index_bits < count:
        index_bits = int32(2 * index_bits + 1)
    diagonal, no_rise, no_fall = (
        np.empty(count, float32),
        np.empty(count, float32),
        np.empty(count, float32),
    )
    for k in range(count):
        diagonal[k] = gram[k, k]
        no_rise[k], no_fall[k] = _FAR * (alpha[k] >= high[k]), _FAR * (alpha[k] <= low[k])
    i = j = uint64(0)
    step, floor, top = float32(0), float32(-100), float32(0)
    for _ in range(1000 * count):
        best = int32(-1)
        for k in range(uint64(count)):
            residual[k] -= step * (gram[i, k] - gram[j, k])
            score = float32(residual[k] - floor - no_rise[k]).view(int32)
            best = max(best, int32((score & ~index_bits) | int32(k)))
        if best < 0:
            break
        i = uint64(best & index_bits)
        top, best, widest, own = residual[i], int32(-1), int32(0), diagonal[i]
        for k in range(uint64(count)):
            gap = max(top - residual[k] - no_fall[k], float32(0))
            curvature = max(own + diagonal[k] - float32(2) * gram[i, k], float32(1e-6))
            score = float32(gap * gap / curvature).view(int32)
            best = max(best, int32((score & ~index_bits) | int32(k)))
            widest = max(widest, float32(gap).view(int32))
        reach = int32(widest).view(float32)
        if reach < TOLERANCE and top - floor < 0.1:
            break
        floor, step, j = top - reach - float32(TOLERANCE), float32(0), uint64(best & index_bits)
        if reach >= TOLERANCE:
            curvature = max(own + diagonal[j] - float32(2) * gram[i, j], float32(1e-6))
            room_i, room_j = high[i] - alpha[i], alpha[j] - low[j]
            step = min((top - residual[j]) / curvature, min(room_i, room_j))
            alpha[i] = high[i] if step == room_i else alpha[i] + step
            alpha[j] = low[j] if step == room_j else alpha[j] - step
            for k in (i, j):
                no_rise[k], no_fall[k] = _FAR * (alpha[k] >= high[k]), _FAR * (alpha[k] <= low[k])
    total, free, upper, lower = 0.0, 0, -_FAR, _FAR
    for k in range(count):
        upper, lower = max(upper, residual[k] - no_rise[k]), min(lower, residual[k] + no_fall[k])
        if no_rise[k] + no_fall[k] == 0:
            total, free = total + residual[k], free + 1
    return total / free if free else (max(upper, -10.0) + min(lower, 10.0)) / 2


@compiled()
def solve_linear(
    x: Singles, signs: Singles, limits: Singles, alpha: Singles, beta: Singles, state: uint64
) -> None:
    """Dual coordinate descent with shrinking, as in liblinear, on `alpha` and `beta` in place."""
    norms, order, count = np.zeros(len(x), float32), np.empty(len(x), np.uint32), 0
    for i in range(len(x)):
        for k in range(len(beta)):
            norms[i] += x[i, k] * x[i, k]
        order[count] = i
        count += limits[i] > 0
    active, shrink_above, shrink_below = count, _FAR, -_FAR
    for _ in range(MOST_EPOCHS):
        highest, lowest, position = float32(0), float32(0), 0
        for place in range(active):
            state = next_random(state)
            pick = uint64(place) + below(state, active - place)
            order[place], order[pick] = order[pick], order[place]
        while position < active:
            i, margin = order[position], float32(0)
            for k in range(uint64(len(beta))):
                margin += x[i, k] * beta[k]
            slope = signs[i] * margin - float32(1)
            at_zero, at_limit = alpha[i] == 0, alpha[i] == limits[i]
            if (at_zero and slope > shrink_above) or (at_limit and slope < shrink_below):
                active -= 1
                order[position], order[active] = order[active], order[position]
                continue
            position += 1
            if (at_zero and slope >= 0) or (at_limit and slope <= 0):
                continue
            highest, lowest = max(highest, slope), min(lowest, slope)
            new = min(max(alpha[i] - slope / norms[i], float32(0)), limits[i])
            change, alpha[i] = (new - alpha[i]) * signs[i], new
            for k in range(uint64(len(beta))):
                beta[k] += change * x[i, k]
        settled = highest - lowest < LINEAR_TOLERANCE
        if settled and active == count:
            return
        shrink_above = highest if highest > 0 and not settled else _FAR
        shrink_below = lowest if lowest < 0 and not settled else -_FAR
        active = count if settled else active


@compiled()
def add_by_level(
    values: Singles, alphas: Singles, levels: NDArray[np.int64], sums: Singles
) -> None:
    """Add each support student's row of `values`, times their alpha, to each of their levels."""
    for outcome in range(len(alphas)):
        for student in range(len(values)):
            alpha = alphas[outcome, student]
            for block in range(levels.shape[1] if alpha != 0 else 0):
                level = uint64(levels[student, block])
                for k in range(uint64(values.shape[1])):
                    sums[outcome, level, k] += alpha * values[student, k]
