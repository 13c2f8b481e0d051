"""Some columns of a large SPSS file, without decoding the thousand others.

polars-readstat reads the dictionary, which tells where each column lies and what it holds.
"""

import struct
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import BinaryIO, NamedTuple

import numpy as np
import polars as pl
from numpy.typing import NDArray
from polars_readstat import ScanReadstat

from pisalens.data.readers.sav_stream import LONGEST_STEP, Words, pick
from pisalens.language.variable import Ranges, Variable

CELLS_AT_ONCE, WORDS_AT_ONCE = 2**17, 2**16
"""Both stay in the processor's cache."""
HEADER = struct.Struct("<4s60x3i8xd")
SPACES, SYSTEM_MISSING = 254, 255
LONGEST_TEXT = 255
"""A longer text is stored in pieces."""
LOWEST = np.nextafter(np.finfo(float).min, 0)
MARKERS = ((np.finfo(float).min, LOWEST), (np.finfo(float).max,) * 2)
"""SPSS's own numbers for a missing value, and for the open ends of a range."""


class _Header(NamedTuple):
    signature: bytes
    layout: int
    """2 or 3, if the bytes are in the usual order."""
    cells: int
    compression: int
    bias: float
    """A code stands for its number less this."""


class _Place(NamedTuple):
    cells: range
    """Those of a row that hold a column."""
    letters: int
    """A text's length in bytes, and 0 for a number."""


@dataclass(frozen=True)
class SavRows:
    """Where a file's rows lie, and its columns in each."""

    header: _Header
    start: int
    count: int
    encoding: str
    places: dict[str, _Place]
    """Only of the columns that can be read here: plain numbers and short texts, but no dates."""

    @classmethod
    def of(cls, path: Path, reader: ScanReadstat) -> "SavRows | None":
        """None unless the file is stored as SPSS and the publishers store theirs by default."""
        metadata, types = reader.metadata, reader.schema
        with path.open("rb") as stream:
            header = _Header(*HEADER.unpack(stream.read(HEADER.size)))
        places, end = {}, 0
        for entry in metadata["variables"]:
            cells = range(end, end := end + entry["storage_width_segments"])
            is_plain = types[entry["name"]] in (pl.Float64, pl.String)
            if is_plain and entry["string_len"] <= LONGEST_TEXT and not entry["missing_strings"]:
                places[entry["name"]] = _Place(cells, entry["string_len"])
        count, encoding = metadata["row_count"], metadata["encoding"]
        if (header.signature, header.compression, header.cells) != (b"$FL2", 1, end):
            return None
        if header.layout not in (2, 3) or encoding not in ("UTF-8", "windows-1252") or count < 1:
            return None
        return cls(header, metadata["data_offset"], count, encoding, places)

    def batches(
        self, path: Path, variables: Sequence[Variable], height: int, *, keep_codes: bool
    ) -> Iterator[list[pl.Series]]:
        """The variables' values, in so many rows at a time."""
        wanted = {cell for variable in variables for cell in self.places[variable.name].cells}
        # Only the last cell shows that the last row is whole.
        ordered = sorted(wanted | {self.header.cells - 1})
        with path.open("rb") as stream:
            stream.seek(self.start)
            cursor = _Cursor(stream, self.header, ordered)
            for first in range(0, self.count, height):
                cells = dict(
                    zip(ordered, cursor.take(min(height, self.count - first)), strict=True)
                )
                yield [self._column(variable, cells, keep_codes) for variable in variables]
            # Damage that shifts the cells shows only here, or as an early end.
            if cursor.has_more():
                raise ValueError(f"it holds more than its {self.count:,} rows")

    def _column(self, variable: Variable, cells: dict[int, Words], keep_codes: bool) -> pl.Series:
        place = self.places[variable.name]
        if place.letters:
            letters = np.column_stack([cells[cell] for cell in place.cells]).view(np.uint8)
            return _texts(letters[:, : place.letters], self.encoding)
        values = cells[place.cells.start].view(np.float64)
        return _numbers(values, MARKERS if keep_codes else (*MARKERS, *variable.missing))


class _Cursor:
    """Goes through the rows once, and takes the same cells from each."""

    def __init__(self, stream: BinaryIO, header: _Header, wanted: list[int]) -> None:
        self._stream, self._count = stream, len(wanted)
        self._cycle = np.array([*wanted, wanted[0] + header.cells], np.intp)
        self._place = np.array([0, 0, wanted[0], 0], np.intp)
        self._buffer = np.empty(WORDS_AT_ONCE + LONGEST_STEP, np.uint64)
        self._words: Words = self._buffer[:0]
        self._meanings = (np.arange(256.0) - header.bias).view(np.uint64)
        self._meanings[SPACES] = int.from_bytes(b" " * 8)
        self._meanings.view(np.float64)[SYSTEM_MISSING] = np.nan

    def take(self, rows: int) -> list[Words]:
        """Each cell gets an array of its own, so that dropping a column frees its memory."""
        columns: list[Words] = [np.empty(rows, np.uint64) for _ in range(self._count)]
        height = max(CELLS_AT_ONCE // self._count, 64)
        for first in range(0, rows, height):
            parts = np.empty((self._count, min(height, rows - first)), np.uint64)
            if not self._fill(parts):
                raise EOFError("it ends before its last row")
            for column, part in zip(columns, parts, strict=True):
                column[first : first + height] = part
        return columns

    def has_more(self) -> bool:
        """Whether any cell follows the last row that was taken. No more can be taken then."""
        self._place[2] = 0
        return self._fill(np.empty((1, 1), np.uint64))

    def _fill(self, out: Words) -> bool:
        self._place[0] = 0
        while (used := pick(self._words, self._meanings, self._cycle, self._place, out)) >= 0:
            self._words = self._words[used:]
            if self._place[0] == out.shape[1]:
                return True
            if not self._refill():
                break
        return False

    def _refill(self) -> bool:
        left = len(self._words)
        self._buffer[:left] = self._words
        added = self._stream.readinto(self._buffer[left:]) // 8  # type: ignore[attr-defined]
        self._words = self._buffer[: left + added]
        return bool(added)


def _numbers(values: NDArray[np.float64], missing: Ranges) -> pl.Series:
    low, high = np.fmin.reduce(values), np.fmax.reduce(values)
    for start, end in missing:
        if start <= high and end >= low:
            values[(values >= start) & (values <= end)] = np.nan
    return pl.Series(values, nan_to_null=bool(np.isnan(values).any()))


def _texts(letters: NDArray[np.uint8], encoding: str) -> pl.Series:
    """From bytes shaped (rows, letters). A text that was cut short may end in half a letter."""
    stored = pl.Series(np.ascontiguousarray(letters).view(f"S{letters.shape[1]}")[:, 0])
    distinct = stored.unique()
    texts = [text.replace(b"\0", b"").decode(encoding, "ignore").rstrip(" ") for text in distinct]
    return stored.replace_strict(distinct, texts, return_dtype=pl.String)
