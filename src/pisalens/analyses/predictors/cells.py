"""The points of the what-if curves: single answers, or ranges of a number with many values."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from pisalens.analyses.predictors.encoding import MISSING, Codes, Encoding, Singles

MOST_POINTS, COVERED = 12, 0.9
"""A number is cut into ranges unless its commonest values hold this share of the answers."""
FEWEST_RANGES, MOST_RANGES, STUDENTS_PER_RANGE = 3, 12, 250


@dataclass(frozen=True)
class Cells:
    """Runs of neighbouring levels. Together they cover all the levels of an encoding."""

    encoding: Encoding
    starts: NDArray[np.int64]
    """Each cell's first level."""
    counts: Singles
    """How many students have each level."""

    @classmethod
    def of(cls, codes: Sequence[Codes], encoding: Encoding) -> "Cells":
        """Cut the levels, given the students' codes under each plausible value."""
        starts, counts = [], []
        for position, block in enumerate(encoding.blocks):
            held = sum(np.bincount(own[:, position], minlength=MISSING + 1) for own in codes)
            counts.append(np.asarray(held)[: len(block)] / len(codes))
            answers = len(block) - (position in encoding.with_no_answer)
            first = np.arange(answers)
            if encoding.is_number(position):
                first = _range_starts(counts[-1][:answers])
            starts.append(np.r_[first, answers : len(block)] + encoding.level_starts[position])
        return cls(encoding, np.concatenate(starts), np.concatenate(counts, dtype=np.float32))

    def __len__(self) -> int:
        return len(self.starts)

    @cached_property
    def of_level(self) -> NDArray[np.intp]:
        return np.searchsorted(self.starts, np.arange(len(self.counts)), side="right") - 1

    def of_block(self, block: int) -> slice:
        first, end = np.searchsorted(self.starts, self.encoding.level_starts[block : block + 2])
        return slice(int(first), int(end))

    def members(self, codes: Codes, block: int) -> NDArray[np.bool_]:
        """Tell, from one block's codes, who is in each of its cells: (students, cells)."""
        cells, levels = self.of_block(block), self.encoding.level_starts[block : block + 2]
        cell_of_code = np.full(MISSING + 1, -1)
        cell_of_code[: levels[1] - levels[0]] = self.of_level[levels[0] : levels[1]]
        return np.asarray(np.arange(cells.start, cells.stop)[:, None] == cell_of_code[codes]).T

    def means(self, at_levels: NDArray[np.floating]) -> NDArray[np.floating]:
        """Average values shaped (..., levels) within each cell, by the levels' students."""
        sums = np.add.reduceat(at_levels * self.counts, self.starts, axis=-1)
        return np.asarray(sums / np.add.reduceat(self.counts, self.starts).clip(min=1e-9))


def _range_starts(counts: NDArray[np.floating]) -> NDArray[np.intp]:
    """Give the first level of each range, which all hold about as many students."""
    if np.sort(counts)[-MOST_POINTS:].sum() >= COVERED * counts.sum():
        return np.arange(len(counts))
    ranges = np.clip(counts.sum() // STUDENTS_PER_RANGE, FEWEST_RANGES, MOST_RANGES)
    middles = (counts.cumsum() - counts / 2) / counts.sum()
    return np.unique((middles * ranges).astype(int), return_index=True)[1]
