"""Students as level codes, and the numbers that the models see."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

MOST_LEVELS = 64
"""A forest holds a set of levels in one machine word."""
MOST_SCORES = 8_000_000
"""How many scores of students at altered levels are held at once."""
MISSING = 255
Singles = NDArray[np.float32]
Codes = NDArray[np.uint8]


@dataclass(frozen=True)
class Encoding:
    """Blocks of columns that change together, each through a short list of levels.

    A category's block is its one-hot columns. A number's block is one column, scaled to 0..1.
    Where no answer is a level, it is the block's last, and the block's last column indicates it.
    A number then stands at its median.
    """

    blocks: tuple[Singles, ...]
    """For each block, its columns' values at each level."""
    with_no_answer: tuple[int, ...] = ()
    """The blocks that have a level for no answer, in rising order."""

    @cached_property
    def level_starts(self) -> NDArray[np.int64]:
        return np.cumsum([0, *(block.shape[0] for block in self.blocks)])

    @cached_property
    def column_starts(self) -> NDArray[np.int64]:
        return np.cumsum([0, *(block.shape[1] for block in self.blocks)])

    @cached_property
    def block_of_level(self) -> NDArray[np.int64]:
        return np.repeat(np.arange(len(self.blocks)), np.diff(self.level_starts))

    @cached_property
    def block_of_column(self) -> NDArray[np.int64]:
        return np.repeat(np.arange(len(self.blocks)), np.diff(self.column_starts))

    @cached_property
    def levels(self) -> Singles:
        """Shaped (levels, columns): each level's values, and zero outside its block."""
        levels = np.zeros((self.level_starts[-1], self.column_starts[-1]), np.float32)
        for block, row, column in zip(
            self.blocks, self.level_starts, self.column_starts, strict=False
        ):
            levels[row : row + block.shape[0], column : column + block.shape[1]] = block
        return levels

    @cached_property
    def no_answer_levels(self) -> NDArray[np.int64]:
        return self.level_starts[1:].take(self.with_no_answer) - 1

    @cached_property
    def no_answer_columns(self) -> NDArray[np.int64]:
        """The indicators of no answer. Every other column is about an answer."""
        return self.column_starts[1:].take(self.with_no_answer) - 1

    @cached_property
    def is_answer_level(self) -> NDArray[np.bool_]:
        return ~np.isin(np.arange(self.level_starts[-1]), self.no_answer_levels)

    @cached_property
    def is_answer_column(self) -> NDArray[np.bool_]:
        return ~np.isin(np.arange(self.column_starts[-1]), self.no_answer_columns)

    @cached_property
    def answer_entries(self) -> tuple[NDArray[np.int64], Singles]:
        """Beside the mark of no answer, a level sets at most one column: which, and to what."""
        columns, values = [], []
        for position, (block, first) in enumerate(
            zip(self.blocks, self.column_starts, strict=False)
        ):
            answers = block[:, :-1] if position in self.with_no_answer else block
            columns.append(first + answers.argmax(axis=1))
            values.append(answers.max(axis=1))
        return np.concatenate(columns), np.concatenate(values)

    def terms(self, coefficients: NDArray[np.floating]) -> NDArray[np.floating]:
        """Give `levels @ coefficients`, without the work on all its zeros."""
        columns, values = self.answer_entries
        terms = values[:, None] * coefficients[columns]
        terms[self.no_answer_levels] += coefficients[self.no_answer_columns]
        return terms

    @cached_property
    def is_binary_column(self) -> NDArray[np.bool_]:
        return np.concatenate([((each == 0) | (each == 1)).all(axis=0) for each in self.blocks])

    def is_number(self, block: int) -> bool:
        return self.blocks[block].shape[1] - (block in self.with_no_answer) == 1

    def only(self, blocks: Sequence[int]) -> "Encoding":
        return Encoding(
            tuple(self.blocks[block] for block in blocks),
            tuple(place for place, block in enumerate(blocks) if block in self.with_no_answer),
        )


@dataclass(frozen=True)
class CodedStudents:
    codes: Codes
    """Shaped (students, blocks): the level within each block."""
    encoding: Encoding

    def __len__(self) -> int:
        return len(self.codes)

    @cached_property
    def own_levels(self) -> NDArray[np.int64]:
        return np.add(self.codes, self.encoding.level_starts[:-1], order="C")

    @cached_property
    def answered(self) -> NDArray[np.bool_]:
        """Shaped (students, blocks). A gap that was filled counts as an answer."""
        return self.encoding.is_answer_level[self.own_levels]

    @cached_property
    def x(self) -> Singles:
        """The model's input, shaped (students, columns)."""
        encoding, own = self.encoding, self.own_levels
        columns, values = encoding.answer_entries
        x = np.zeros((len(self), encoding.column_starts[-1]), np.float32)
        x.reshape(-1)[columns.take(own) + x.shape[1] * np.arange(len(x))[:, None]] = values.take(
            own
        )
        x[:, encoding.no_answer_columns] = ~self.answered.take(encoding.with_no_answer, axis=1)
        return x

    def take(self, rows: NDArray[np.integer] | NDArray[np.bool_]) -> "CodedStudents":
        return CodedStudents(self.codes[rows], self.encoding)

    def only(self, blocks: Sequence[int]) -> "CodedStudents":
        kept = self.encoding.only(blocks)
        return CodedStudents(np.ascontiguousarray(self.codes[:, blocks]), kept)

    def by_column(self) -> "CodedStudents":
        """Give the same input, with each one-hot column as a block of its own."""
        blocks: list[Singles] = []
        codes: list[NDArray[np.generic]] = []
        for position, block in enumerate(self.encoding.blocks):
            levels, indicators = self.codes[:, position], block.T
            if self.encoding.is_number(position):
                blocks.append(block[:, :1])
                codes.append(levels)
                indicators = indicators[1:]
            blocks += [np.array([[0], [1]], np.float32)] * len(indicators)
            codes += [column[levels] for column in indicators]
        return CodedStudents(np.column_stack(codes).astype(np.uint8), Encoding(tuple(blocks)))


def fill_gaps(
    codes: Codes, encoding: Encoding, source: NDArray[np.integer] | slice, median: bool
) -> Codes:
    """Replace missing values by the mode of the `source` rows, or for a number by its median.

    Where no answer is a level, no value is missing, and the codes stay as they are.
    """
    filled = codes.copy()
    if not (filled == MISSING).any():
        return filled
    for column, block in zip(filled.T, encoding.blocks, strict=True):
        counts = np.bincount(column[source], minlength=len(block))[: len(block)]
        is_number = median and block.shape[1] == 1
        typical = (
            np.searchsorted(counts.cumsum(), counts.sum() / 2) if is_number else counts.argmax()
        )
        column[column == MISSING] = typical
    return filled
