"""Mid-ranks under many weights at once. Compiled, so `mean` never imports this."""

import numpy as np
from numpy.typing import NDArray

from pisalens.compiling import jit
from pisalens.design.pooling import Floats, Positions
from pisalens.design.weights import Weights
from pisalens.prefetching import prefetch

AHEAD = 12
"""A student's rows are fetched so many students early, as a pool's do not fit in the cache."""


class MidRanks:
    """Ranks from -0.5 to 0.5, which are taken anew under each weight."""

    def __init__(self, weights: Weights) -> None:
        self._weights, self._totals = weights, weights.totals
        self._sets = np.ascontiguousarray(weights.sets, float)

    def fill(self, values: Floats, products: Floats) -> Floats:
        """Fill (students, weights) with rank times weight; give the weighted sum of squares."""
        return self._swept(values, products, True)[1]

    def sums(self, values: Floats, other: Floats) -> tuple[Floats, Floats]:
        """Under each weight, the sum of rank times `other`, and the weighted sum of squares."""
        return self._swept(values, np.ascontiguousarray(other, float), False)

    def _swept(self, values: Floats, other: Floats, fills: bool) -> tuple[Floats, Floats]:
        order = np.argsort(values)
        ordered = values[order]
        ends_run = np.append(ordered[1:] != ordered[:-1], True)
        set_of = self._weights.sets_at(order).astype(np.intp, copy=False)
        found: tuple[Floats, Floats]
        found = _sweep(order, ends_run, set_of, self._sets, self._totals, other, fills)
        return found


def rank_sums(values: Floats, by_student: Floats, other: Floats) -> tuple[Floats, Floats]:
    """As `MidRanks.sums`, for weights shaped (students, weights)."""
    return MidRanks(Weights(by_student)).sums(values, other)


@jit(error_model="numpy")
def _sweep(
    order: Positions,
    ends_run: NDArray[np.bool_],
    set_of: Positions,
    sets: Floats,
    totals: Floats,
    other: Floats,
    fills: bool,
) -> tuple[Floats, Floats]:
    """One pass in sorted order, a run of tied students at a time. It reads or `fills` `other`."""
    width, start = len(totals), 0
    rank, half = np.full(width, -0.5), 0.5 / totals
    run, run_other = np.zeros(width), np.zeros(width)
    products, squares = np.zeros(width), np.zeros(width)
    for place in range(len(order)):
        later = min(place + AHEAD, len(order) - 1)
        for w in range(0, width, 8):
            prefetch(sets, set_of[later] * width + w)
            prefetch(other, order[later] * width + w)
        own, student = set_of[place], order[place]
        if start == place and ends_run[place] and not fills:
            # Most students tie with nobody, and one loop over their weights takes half the time.
            for w in range(width):
                step = sets[own, w] * half[w]
                middle = rank[w] + step
                products[w] += other[student, w] * middle
                squares[w] += sets[own, w] * middle * middle
                rank[w] = middle + step
            start += 1
            continue
        for w in range(width):
            run[w] += sets[own, w]
        if not fills:
            for w in range(width):
                run_other[w] += other[student, w]
        if not ends_run[place]:
            continue
        for tied in range(start, place + 1 if fills else 0):
            own, student = set_of[tied], order[tied]
            for w in range(width):
                other[student, w] = sets[own, w] * (rank[w] + run[w] * half[w])
        for w in range(width):
            step = run[w] * half[w]
            middle = rank[w] + step
            products[w] += run_other[w] * middle
            squares[w] += run[w] * middle * middle
            rank[w], run[w], run_other[w] = middle + step, 0, 0
        start = place + 1
    return products, squares
