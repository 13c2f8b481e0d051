"""Quantiles under many weights at once, with nothing to compile."""

from collections.abc import Sequence
from functools import cached_property
from math import isqrt

import numpy as np

from pisalens.design.pooling import ROUNDING, Floats, Positions
from pisalens.design.weights import Weights

MOST_BLOCKS = 255
"""So many are counted in one byte."""
CELLS_AT_ONCE = 2**16
NEAR = 3
"""A replicate seldom moves a quantile past so many students, times the root of their number."""


def quantiles(values: Floats, weights: Floats | Weights, shares: Sequence[float]) -> Floats:
    """The least value that each share of the weight is at or below: (shares, values, weights)."""
    weights, order = Weights.of(weights), values.argsort(axis=1)
    if len(shares) == 1 and (near := _nearby(values, order, weights, *shares)) is not None:
        return near[None]
    ranked = Ranked(values, weights, order)
    found = np.array([ranked.value_reaching(share * ranked.totals) for share in shares])
    return np.where(ranked.totals > 0, found, np.nan)


def _nearby(values: Floats, order: Positions, weights: Weights, share: float) -> Floats | None:
    """One quantile, sought near the full weight's. It is None if a replicate's lies further off."""
    students = values.shape[1]
    if (width := 2 * NEAR * isqrt(students)) > students / 2 or weights.count == 1:
        return None
    reached = weights.full[order].cumsum(axis=1)
    centres = (reached < share * reached[:, -1:]).sum(axis=1)
    starts = (centres - width // 2).clip(0, students - width)
    is_before = np.zeros((len(values) + 1, students), bool)
    for marks, own, start in zip(is_before, order, starts, strict=False):
        marks[own[:start]] = True
    is_before[-1] = True
    sums = weights.sums(is_before)
    before, targets = sums[:-1], share * sums[-1] * ROUNDING
    near = np.take_along_axis(order, starts[:, None] + np.arange(width), axis=1)
    ranked = Ranked(values, weights, near)
    if not ((before < targets) & (targets / ROUNDING <= before + ranked.totals)).all():
        return None
    return ranked.value_reaching((targets - before) / ROUNDING)


class Ranked:
    """The students in the order of each row of values, and how their weights add up along it.

    Only whole blocks of students are added up. A question is then answered within one block.
    Whatever is asked or answered is shaped (rows of values, weights).
    """

    def __init__(self, values: Floats, weights: Weights, order: Positions | None = None) -> None:
        """`order` may list just some of the students, from the lowest value up."""
        self._values, self._order = values, values.argsort(axis=1) if order is None else order
        rows, students = self._order.shape
        self._sets = np.ascontiguousarray(weights.sets)
        self._length = length = max(isqrt(students) // 2, -(-students // MOST_BLOCKS))
        places = np.arange(-(-students // length) * length).reshape(-1, length)
        # The last student fills up the last block, and counts just once.
        self._counts = (places < students).astype(float)
        self._set_of = weights.sets_at(self._order.take(places, axis=1, mode="clip"))
        self._rows = np.arange(rows)[:, None]
        self._before = np.zeros((rows, len(places) + 1, weights.count))
        np.cumsum(self._block_totals(), axis=1, out=self._before[:, 1:])

    @property
    def totals(self) -> Floats:
        return self._before[:, -1]

    def value_reaching(self, targets: Floats) -> Floats:
        """The least value that has so much weight at or below it."""
        targets = targets * ROUNDING
        is_short = self._before[:, 1:-1] < targets[:, None]
        blocks = is_short.view(np.uint8).sum(axis=1, dtype=np.uint8).astype(np.intp)
        left = targets - self._before_blocks(blocks)
        within = (self._weights_in(blocks).cumsum(axis=2) < left[..., None]).sum(axis=2)
        places = np.minimum(blocks * self._length + within, self._order.shape[1] - 1)
        return np.asarray(self._values[self._rows, self._order[self._rows, places]], float)

    def weight_below(self, bounds: Floats, *, or_at: bool = False) -> Floats:
        """The weight of the students below some values."""
        each = zip(self._ordered, bounds, strict=True)
        places = np.array([own.searchsorted(at, "right" if or_at else "left") for own, at in each])
        blocks = np.minimum(places // self._length, len(self._counts) - 1)
        is_below = np.arange(self._length) < (places - blocks * self._length)[..., None]
        within = (self._weights_in(blocks) * is_below).sum(axis=2)
        return np.asarray(self._before_blocks(blocks) + within)

    @cached_property
    def _ordered(self) -> Floats:
        return np.take_along_axis(self._values, self._order, axis=1)

    def _before_blocks(self, blocks: Positions) -> Floats:
        return self._before[self._rows, blocks, np.arange(blocks.shape[1])]

    def _weights_in(self, blocks: Positions) -> Floats:
        """For each row and weight, that weight of each student in one block."""
        count = self._sets.shape[1]
        cells = self._set_of[self._rows, blocks] * count + np.arange(count)[:, None]
        return self._sets.take(cells) * self._counts[blocks]

    def _block_totals(self) -> Floats:
        rows, blocks, length = self._set_of.shape
        set_of, counts = self._set_of.reshape(-1, length), np.tile(self._counts, (rows, 1))
        totals = np.empty((len(set_of), 1, self._sets.shape[1]))
        stride = max(CELLS_AT_ONCE // (length * self._sets.shape[1]), 1)
        for start in range(0, len(set_of), stride):
            part = slice(start, start + stride)
            totals[part] = counts[part, None] @ self._sets.take(set_of[part], axis=0)
        return totals.reshape(rows, blocks, -1)
