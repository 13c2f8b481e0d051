"""The SVM's kernels, computed where they are needed and never stored.

Most columns hold only 0 and 1. As bits, 32 of them multiply in one step, which is as quick as
fetching the product from a matrix of all pairs of students.
"""

from typing import NamedTuple, TypeVar

import numpy as np
from numpy import float32, uint32, uint64
from numpy.typing import NDArray

from pisalens.analyses.predictors.encoding import CodedStudents, Singles
from pisalens.analyses.predictors.models.base import compiled, decay
from pisalens.design.pooling import Floats, Positions
from pisalens.lanes import Lanes, aligned, count_bits, load, padded, spread, store, widened

TILE = 64
"""So many students are taken at once."""
Number = TypeVar("Number", uint32, float32)


class Kernel(NamedTuple):
    is_rbf: bool
    """If not, it is cubic."""
    gamma: float

    def mean_diagonal(self, points: "Points", rows: Positions) -> float:
        lengths = points.numbers[:, -1].ravel()[rows]
        return 1.0 if self.is_rbf else float(((self.gamma * lengths) ** 3).mean())


class Points(NamedTuple):
    """Students as a kernel takes them, in whole tiles: each array is (tiles, columns, `TILE`)."""

    bits: NDArray[uint32]
    numbers: Singles
    """The columns that are no bits, and last each student's squared length."""

    @classmethod
    def of(cls, students: CodedStudents) -> "Points":
        x, is_bit = students.x, students.encoding.is_binary_column
        bits = np.zeros((len(x), padded(int(is_bit.sum()), 32)), bool)
        bits[:, : is_bit.sum()] = (x > 0).compress(is_bit, axis=1)
        numbers = np.column_stack([x[:, ~is_bit], np.einsum("sc,sc->s", x, x)])
        return cls(_tiled(np.packbits(bits, axis=1).view(uint32)), _tiled(numbers))

    @property
    def size(self) -> int:
        """The number of students, with the padding."""
        return len(self.numbers) * TILE


class Solution(NamedTuple):
    """Each has a row for every machine."""

    alphas: Singles
    intercepts: Floats
    scores: Floats


def _tiled(values: NDArray[Number]) -> NDArray[Number]:
    tiles = aligned((padded(len(values), TILE) // TILE, values.shape[1], TILE), values.dtype)
    tile, place = np.divmod(np.arange(len(values)), TILE)
    tiles[tile, :, place] = values
    return tiles


@compiled(allocates=False)
def take(points: Points, rows: Positions, tile: Points) -> None:
    """Copy a few students into one tile."""
    for place, row in enumerate(rows):
        for word in range(points.bits.shape[1]):
            tile.bits[0, word, place] = points.bits[row // TILE, word, row % TILE]
        for column in range(points.numbers.shape[1]):
            tile.numbers[0, column, place] = points.numbers[row // TILE, column, row % TILE]


@compiled(allocates=False)
def fill(kernel: Kernel, left: Points, right: Points, values: Singles) -> None:
    """Compute the kernel between the left students and the right ones."""
    for row in range(len(values)):
        for tile in range(len(right.numbers)):
            store(values, (row, TILE * tile), _value(kernel, left, row, right, tile))


class Room(NamedTuple):
    """Where `add_products` works."""

    values: Singles
    places: NDArray[uint64]
    counts: Positions
    """Most factors are zero, so each machine lists the places of its others, and counts them."""

    @classmethod
    def of(cls, machines: int) -> "Room":
        places, counts = np.empty((machines, TILE), uint64), np.empty(machines, np.intp)
        return cls(aligned((TILE, TILE), float32), places, counts)


@compiled(allocates=False)
def add_products(
    kernel: Kernel,
    left: Points,
    rows: Positions,
    factors: Singles,
    right: Points,
    sums: Singles,
    room: Room,
) -> None:
    """Add `factors`, shaped (machines, rows), times those rows of the kernel to `sums`."""
    values, places, counts = room
    for first in range(0, len(rows), TILE):
        some = rows[first : first + TILE]
        for machine in range(len(sums)):
            counts[machine] = 0
            for place in range(len(some)):
                places[machine, counts[machine]] = place
                counts[machine] += factors[machine, first + place] != 0
        for tile in range(len(right.numbers)):
            for place in range(len(some)):
                store(values, TILE * place, _value(kernel, left, some[place], right, tile))
            for machine in range(len(sums)):
                total = load(sums, (machine, TILE * tile), TILE)
                for listed in range(counts[machine]):
                    own = places[machine, listed]
                    factor = factors[machine, uint64(first) + own]
                    total += factor * load(values, uint64(TILE) * own, TILE)
                store(sums, (machine, TILE * tile), total)


@compiled(inline="always")
def _value(kernel: Kernel, left: Points, row: int, right: Points, tile: int) -> Lanes:
    own, place = uint64(row) // uint64(TILE), uint64(row) % uint64(TILE)
    shared, last = spread(uint32(0), TILE), uint64(right.numbers.shape[1] - 1)
    for word in range(right.bits.shape[1]):
        shared += count_bits(load(right.bits, (tile, word, 0), TILE) & left.bits[own, word, place])
    product = widened(shared, float32)
    for column in range(last):
        product += load(right.numbers, (tile, column, 0), TILE) * left.numbers[own, column, place]
    if kernel.is_rbf:
        lengths = load(right.numbers, (tile, last, 0), TILE) + left.numbers[own, last, place]
        return decay(kernel.gamma * (lengths - 2 * product))
    scaled = kernel.gamma * product
    return scaled * scaled * scaled
