"""The SVM with an RBF or a cubic kernel, by libsvm's method on the whole kernel matrix.

It takes few steps however alike the students are, but each step searches through all of them.
"""

import numpy as np
from numpy import float32, int32, uint64

from pisalens.analyses.predictors.encoding import Singles
from pisalens.analyses.predictors.models.base import compiled
from pisalens.analyses.predictors.models.kernels import Kernel, Points, Solution, fill
from pisalens.design.pooling import Floats

TOLERANCE = 1e-3
"""libsvm's default."""
_FAR, _LOWEST = float32(1e30), float32(-1e6)


def solve_by_pairs(kernel: Kernel, points: Points, limits: Singles) -> Solution:
    """Fit a machine for each row of `limits`, the students' costs signed by their class."""
    gram = np.empty((limits.shape[1], points.size), float32)
    fill(kernel, points, points, gram)
    # In single precision, the alphas would drift from their residuals over many small steps.
    signs, alphas = np.sign(limits), np.zeros(limits.shape)
    residuals = signs.copy()
    problems = zip(np.minimum(limits, 0), np.maximum(limits, 0), alphas, residuals, strict=True)
    intercepts = np.array([_optimise(gram, *problem) for problem in problems])
    return Solution(alphas.astype(float32), intercepts, signs - residuals + intercepts[:, None])


@compiled()
def _optimise(
    gram: Singles, low: Singles, high: Singles, alpha: Floats, residual: Singles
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
            if floor == _LOWEST:
                break
            # One long step can take every residual below the floor.
            floor, step = _LOWEST, float32(0)
            continue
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
            room_i, room_j = float32(high[i] - alpha[i]), float32(alpha[j] - low[j])
            step = min((top - residual[j]) / curvature, min(room_i, room_j))
            alpha[i] = high[i] if step == room_i else alpha[i] + step
            alpha[j] = low[j] if step == room_j else alpha[j] - step
            for moved in (i, j):
                no_rise[moved] = _FAR * (alpha[moved] >= high[moved])
                no_fall[moved] = _FAR * (alpha[moved] <= low[moved])
    total, free, upper, lower = 0.0, 0, -_FAR, _FAR
    for k in range(count):
        upper, lower = max(upper, residual[k] - no_rise[k]), min(lower, residual[k] + no_fall[k])
        if no_rise[k] + no_fall[k] == 0:
            total, free = total + residual[k], free + 1
    return total / free if free else (max(float(upper), -10.0) + min(float(lower), 10.0)) / 2
