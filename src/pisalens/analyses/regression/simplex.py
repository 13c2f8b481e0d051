"""The compiled core of quantile regression: from one plane through some students to the best.

A best plane passes through as many students as there are terms: its corners. Each step lets go of
one corner, and turns the plane about the others for as long as the loss falls, as Barrodale and
Roberts do. New weights leave a plane valid, so each replicate starts from the full weight's.
"""

import numpy as np
from numpy.typing import NDArray

from pisalens.compiling import jit
from pisalens.design.pooling import Floats

FLAT = 1e-11
"""A loss that falls no faster than this, under weights that sum to 1, is at its least."""
PARALLEL = 1e-9


@jit()
def descend_each(
    x: Floats,
    residuals: Floats,
    weights: Floats,
    share: float,
    pulls: Floats,
    corners: NDArray[np.intp],
    edges: Floats,
) -> NDArray[np.bool_]:
    """As `descend`, from one plane, for each row of `weights`, `pulls` and `corners`."""
    is_solved = np.empty(len(weights), np.bool_)
    for fit in range(len(weights)):
        is_solved[fit] = descend(
            x, residuals.copy(), weights[fit], share, pulls[fit], corners[fit], edges.copy()
        )
    return is_solved


@jit(fastmath=True, error_model="numpy")
def descend(
    x: Floats,
    residuals: Floats,
    weight: Floats,
    share: float,
    pull: Floats,
    corners: NDArray[np.intp],
    edges: Floats,
) -> bool:
    """Move the `corners` to the best plane's, and tell whether there is one.

    `x` is shaped (terms, students). `pull` is the sum of weight x (share - is below) x terms over
    all but the corners, and may count more students, who are taken to stay on their side. Row j of
    `edges` raises the plane by 1 at corner j and by 0 at the others. All but `x` and `weight` are
    overwritten.
    """
    terms, students = x.shape
    sides = np.empty(students)
    for i in range(students):
        sides[i] = -1.0 if residuals[i] < 0 else 1.0
    for j in range(terms):
        sides[corners[j]] = 0.0
    rates, distances, crossers = np.empty(students), np.empty(students), np.empty(students, np.intp)
    for _ in range(1000 + 200 * terms):
        corner, sign, slope = _steepest(pull, edges, weight, corners, share)
        if corner < 0:
            return True
        rates[:] = 0.0
        for k in range(terms):
            along = sign * edges[corner, k]
            for i in range(students):
                rates[i] += along * x[k, i]
        count = 0
        for i in range(students):
            if rates[i] * sides[i] > PARALLEL:
                distances[count], crossers[count] = residuals[i] / rates[i], i
                count += 1
        for place in range(count // 2 - 1, -1, -1):
            _sift(distances, crossers, place, count)
        # Each student whom the plane crosses makes the loss fall more slowly.
        met, distance = -1, 0.0
        while slope < 0:
            if count == 0:
                return False
            met, distance = crossers[0], distances[0]
            count -= 1
            distances[0], crossers[0] = distances[count], crossers[count]
            _sift(distances, crossers, 0, count)
            slope += weight[met] * abs(rates[met])
            _change_side(x, weight, share, pull, sides, met, -sides[met])
        _change_side(x, weight, share, pull, sides, met, 0.0)
        _change_side(x, weight, share, pull, sides, corners[corner], -sign)
        corners[corner] = met
        for i in range(students):
            residuals[i] -= distance * rates[i]
        _exchange(edges, x, corner, met)
    return False


@jit(fastmath=True, error_model="numpy")
def _steepest(
    pull: Floats, edges: Floats, weight: Floats, corners: NDArray[np.intp], share: float
) -> tuple[int, float, float]:
    """The corner to let go of (-1 for none), the way to move there, and the slope of the loss."""
    best = -FLAT
    corner, sign, slope = -1, 0.0, 0.0
    for j in range(len(pull)):
        gain = length = 0.0
        for k in range(len(pull)):
            gain += pull[k] * edges[j, k]
            length += edges[j, k] * edges[j, k]
        own = weight[corners[j]]
        up, down = own * (1 - share) - gain, own * share + gain
        lower = up if up < down else down
        if lower < best * np.sqrt(length):
            best = lower / np.sqrt(length)
            corner, sign, slope = j, 1.0 if up < down else -1.0, lower
    return corner, sign, slope


@jit(fastmath=True, error_model="numpy")
def _change_side(
    x: Floats, weight: Floats, share: float, pull: Floats, sides: Floats, student: int, side: float
) -> None:
    """Put a student above the plane (1), below it (-1) or among its corners (0)."""
    before = sides[student]
    change = abs(side) * (share - (side < 0)) - abs(before) * (share - (before < 0))
    for k in range(len(pull)):
        pull[k] += change * weight[student] * x[k, student]
    sides[student] = side


@jit(fastmath=True, error_model="numpy")
def _exchange(edges: Floats, x: Floats, corner: int, student: int) -> None:
    """Bring the edges up to date, once a student has taken a corner's place."""
    terms = len(edges)
    heights = np.zeros(terms)
    for j in range(terms):
        for k in range(terms):
            heights[j] += edges[j, k] * x[k, student]
    for k in range(terms):
        edges[corner, k] /= heights[corner]
    for j in range(terms):
        for k in range(terms if j != corner else 0):
            edges[j, k] -= heights[j] * edges[corner, k]


@jit()
def _sift(keys: Floats, items: NDArray[np.intp], place: int, count: int) -> None:
    """Sink an entry to its place in a heap. Few students are crossed, so a sort would be waste."""
    key, item = keys[place], items[place]
    while 2 * place + 1 < count:
        child = 2 * place + 1
        if child + 1 < count and keys[child + 1] < keys[child]:
            child += 1
        if keys[child] >= key:
            break
        keys[place], items[place] = keys[child], items[child]
        place = child
    keys[place], items[place] = key, item
