"""A few columns of a large SPSS file, without decoding the thousand others.

This knows only what survey files consist of: compressed rows of plain numbers and short texts. For
anything else, a damaged file included, it raises `UnusualError`, and polars-readstat takes over.
"""

import struct
import sys
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import accumulate
from pathlib import Path
from typing import BinaryIO

import numpy as np
import polars as pl

from pisalens.data.readers.sav_stream import LONGEST_STEP, Words, pick
from pisalens.language.variable import Ranges

CELLS_AT_ONCE = 2**23
WORDS_AT_ONCE = 2**16
HEADER = struct.Struct("<4s60x3i8xd")
"""The signature, the layout's code, the cells in a row, the compression, and the codes' bias."""
SPACES, SYSTEM_MISSING = 254, 255
BLANK = int.from_bytes(b" " * 8)
LARGEST_NUMBER = 1e308
"""Beyond it lie SPSS's own markers, such as that of a missing value."""
MOST_CELLS_OF_TEXT = 31


class UnusualError(Exception):
    pass


@dataclass(frozen=True)
class SavColumn:
    name: str
    start: int
    """Its first cell in a row."""
    cells: int
    is_text: bool
    missing: Ranges
    """The codes to give as null."""


@dataclass(frozen=True)
class SavRows:
    """Where a file's rows lie."""

    path: Path
    start: int
    count: int
    cells: int

    def read(self, columns: Sequence[SavColumn]) -> pl.DataFrame:
        ordered = sorted(columns, key=lambda column: column.start)
        firsts = list(accumulate((column.cells for column in ordered), initial=0))
        wanted = [column.start + cell for column in ordered for cell in range(column.cells)]
        frames = [
            pl.DataFrame(
                [
                    (_texts if column.is_text else _numbers)(column, cells[first:end])
                    for column, first, end in zip(ordered, firsts, firsts[1:], strict=False)
                ]
            )
            for cells in self._batches(wanted)
        ]
        return pl.concat(frames, rechunk=False)[[column.name for column in columns]]

    def _batches(self, wanted: list[int]) -> Iterator[Words]:
        """The wanted cells, shaped (cells, rows). The last cell shows that its row is whole."""
        if wanted[-1] != self.cells - 1:
            wanted = [*wanted, self.cells - 1]
        cycle = np.array([*wanted, wanted[0] + self.cells], np.intp)
        place = np.array([0, 0, wanted[0], 0], np.intp)
        buffer = np.empty(WORDS_AT_ONCE + LONGEST_STEP, np.uint64)
        words, height = buffer[:0], CELLS_AT_ONCE // len(wanted) + 1
        with self.path.open("rb") as stream:
            meanings = self._meanings(stream.read(HEADER.size))
            stream.seek(self.start)
            for first in range(0, self.count, height):
                out = np.empty((len(wanted), min(height, self.count - first)), np.uint64)
                place[0] = 0
                while True:
                    if (used := pick(words, meanings, cycle, place, out)) < 0:
                        raise UnusualError
                    words = words[used:]
                    if place[0] == out.shape[1]:
                        break
                    words = _refilled(buffer, words, stream)
                yield out

    def _meanings(self, header: bytes) -> Words:
        signature, layout, cells, compression, bias = HEADER.unpack(header)
        is_usual = (signature, cells, compression) == (b"$FL2", self.cells, 1)
        if not (is_usual and layout in (2, 3) and self.count > 0 and sys.byteorder == "little"):
            raise UnusualError
        numbers = np.arange(256.0) - bias
        numbers[SYSTEM_MISSING] = np.nan
        meanings = numbers.view(np.uint64)
        meanings[SPACES] = BLANK
        return meanings


def _refilled(buffer: Words, left: Words, stream: BinaryIO) -> Words:
    """The words that are left, and as many more as the buffer takes."""
    buffer[: len(left)] = left
    if not (added := stream.readinto(buffer[len(left) :]) // 8):  # type: ignore[attr-defined]
        raise UnusualError
    return buffer[: len(left) + added]


def _numbers(column: SavColumn, cells: Words) -> pl.Series:
    values = cells[0].view(np.float64)
    low, high = np.fmin.reduce(values), np.fmax.reduce(values)
    if (cells == BLANK).any():
        raise UnusualError
    for start, end in (*column.missing, (-np.inf, -LARGEST_NUMBER), (LARGEST_NUMBER, np.inf)):
        if start <= high and end >= low:
            values[(values >= start) & (values <= end)] = np.nan
    return pl.Series(column.name, values, nan_to_null=bool(np.isnan(values).any()))


def _texts(column: SavColumn, cells: Words) -> pl.Series:
    letters = np.ascontiguousarray(cells.T).view(np.uint8)
    if column.cells > MOST_CELLS_OF_TEXT or letters.min() < ord(" ") or letters.max() > ord("~"):
        raise UnusualError
    texts = pl.Series(column.name, letters.view(f"S{letters.shape[1]}")[:, 0], pl.Binary)
    return texts.cast(pl.String).str.strip_chars_end(" ")
