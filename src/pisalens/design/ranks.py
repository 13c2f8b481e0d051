"""Mid-ranks under many weights at once. Compiled, so `mean` never imports this."""

import numpy as np
from numpy.typing import NDArray

from pisalens.compiling import jit
from pisalens.design.pooling import Floats


def ranks(values: Floats, by_student: Floats) -> Floats:
    """Mid-ranks from -0.5 to 0.5, for weights shaped (students, weights), and in that shape."""
    out = np.empty_like(by_student)
    _sweep(
        values.astype(float),
        np.argsort(values),
        by_student,
        by_student,
        out,
        np.zeros((4, out.shape[1])),
    )
    return out


def rank_sums(values: Floats, by_student: Floats, other: Floats) -> tuple[Floats, Floats]:
    """Under each weight, the sum of rank times `other`, and the weighted sum of squared ranks."""
    sums = np.zeros((4, by_student.shape[1]))
    _sweep(values.astype(float), np.argsort(values), by_student, other, np.empty((0, 0)), sums)
    return sums[2], sums[3]


@jit(error_model="numpy")
def _sweep(
    values: Floats,
    order: NDArray[np.intp],
    weights: Floats,
    other: Floats,
    out: Floats,
    sums: Floats,
) -> None:
    """One pass in sorted order, a run of tied students at a time."""
    width = weights.shape[1]
    rank, scale, products, squares = sums[0], sums[1], sums[2], sums[3]
    for student in range(len(order)):
        for w in range(width):
            scale[w] += weights[student, w]
    for w in range(width):
        rank[w], scale[w] = -0.5, 0.5 / scale[w]
    start = 0
    while start < len(order):
        end = start
        while end < len(order) and values[order[end]] == values[order[start]]:
            for w in range(width):
                rank[w] += weights[order[end], w] * scale[w]
            end += 1
        end = max(end, start + 1)
        for student in order[start:end]:
            for w in range(width):
                products[w] += other[student, w] * rank[w]
                squares[w] += weights[student, w] * rank[w] * rank[w]
            if len(out) > 0:
                for w in range(width):
                    out[student, w] = rank[w]
        for student in order[start:end]:
            for w in range(width):
                rank[w] += weights[student, w] * scale[w]
        start = end
