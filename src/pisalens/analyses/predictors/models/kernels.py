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
    for row in range(0, len(values), 4):
        for tile in range(len(right.numbers)):
            for place, found in enumerate(_four_rows(kernel, left, row, right, tile)):
                if row + place < len(values):
                    store(values, (row + place, TILE * tile), found)


class Room(NamedTuple):
    """Where `add_products` works."""

    points: Points
    """One tile of students."""
    values: Singles
    places: NDArray[uint64]
    counts: Positions
    """Most factors are zero, so each machine lists the places of its others, and counts them."""

    @classmethod
    def of(cls, points: Points, machines: int) -> "Room":
        tile = Points(*(aligned((1, *part.shape[1:]), part.dtype) for part in points))
        places, counts = np.empty((machines, TILE), uint64), np.empty(machines, np.intp)
        return cls(tile, aligned((TILE, TILE), float32), places, counts)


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
    taken, values, places, counts = room
    for first in range(0, len(rows), TILE):
        some = rows[first : first + TILE]
        take(left, some, taken)
        for machine in range(len(sums)):
            counts[machine] = 0
            for place in range(len(some)):
                places[machine, counts[machine]] = place
                counts[machine] += factors[machine, first + place] != 0
        for tile in range(len(right.numbers)):
            for row in range(0, len(some), 4):
                a, b, c, d = _four_rows(kernel, taken, row, right, tile)
                store(values, TILE * row, a)
                store(values, TILE * (row + 1), b)
                store(values, TILE * (row + 2), c)
                store(values, TILE * (row + 3), d)
            for machine in range(len(sums)):
                total = load(sums, (machine, TILE * tile), TILE)
                for listed in range(counts[machine]):
                    own = places[machine, listed]
                    factor = factors[machine, uint64(first) + own]
                    total += factor * load(values, uint64(TILE) * own, TILE)
                store(sums, (machine, TILE * tile), total)


@compiled(inline="always")
def _four_rows(
    kernel: Kernel, left: Points, row: int, right: Points, tile: int
) -> tuple[Lanes, Lanes, Lanes, Lanes]:
    """Give the kernel between a tile and four left students: fewer leave the core idle."""
    own, place = uint64(row) // uint64(TILE), row % TILE
    a = b = c = d = spread(uint32(0), TILE)
    for word in range(uint64(right.bits.shape[1])):
        bits, mine = load(right.bits, (tile, word, 0), TILE), left.bits[own, word, place:]
        a += count_bits(bits & mine[0])
        b += count_bits(bits & mine[1])
        c += count_bits(bits & mine[2])
        d += count_bits(bits & mine[3])
    e, f, g, h = widened(a, float32), widened(b, float32), widened(c, float32), widened(d, float32)
    last = uint64(right.numbers.shape[1] - 1)
    for column in range(last):
        numbers = load(right.numbers, (tile, column, 0), TILE)
        factors = left.numbers[own, column, place:]
        e += numbers * factors[0]
        f += numbers * factors[1]
        g += numbers * factors[2]
        h += numbers * factors[3]
    theirs, lengths = load(right.numbers, (tile, last, 0), TILE), left.numbers[own, last, place:]
    return (
        _value(kernel, e, theirs + lengths[0]),
        _value(kernel, f, theirs + lengths[1]),
        _value(kernel, g, theirs + lengths[2]),
        _value(kernel, h, theirs + lengths[3]),
    )


@compiled(inline="always")
def _value(kernel: Kernel, product: Lanes, lengths: Lanes) -> Lanes:
    """Give the kernel from two students' product and the sum of their squared lengths."""
    if kernel.is_rbf:
        return decay(kernel.gamma * (lengths - 2 * product))
    scaled = kernel.gamma * product
    return scaled * scaled * scaled
