"""The text files of 2000 to 2012."""

from collections import Counter
from collections.abc import Iterator, Sequence
from functools import cached_property

import numpy as np
import polars as pl
from numpy.typing import NDArray

from pisalens.data.archives import File
from pisalens.data.readers.control_file import ControlFile, Field
from pisalens.data.readers.keeping import Keeper
from pisalens.data.readers.slow_source import SlowSource
from pisalens.data.readers.source import truncated
from pisalens.data.stamps import digest
from pisalens.errors import InputError
from pisalens.progress import progress

BATCH_BYTES = 2**25
CHECKED_RECORDS = 2000
SCREENED_BYTES = 2**17
SPACE, POINT, NINE = b" .9"
Grid = NDArray[np.uint8]
"""Characters, shaped (records, places)."""
Marks = NDArray[np.bool_]


class FixedWidthSource(SlowSource):
    def __init__(self, file: File, control: ControlFile) -> None:
        super().__init__(Keeper(file))
        self._control, self._layout = control, digest(control.fields)
        self._index([field.variable for field in control.fields])

    def read(self, columns: Sequence[str], *, keep_codes: bool = False) -> pl.DataFrame:
        return self._kept(columns, self._read)

    def head(self, columns: Sequence[str]) -> pl.DataFrame:
        return self._first_rows[list(columns)]

    @cached_property
    def _first_rows(self) -> pl.DataFrame:
        grid = _padded(first_records(self.file)[:5], self._control.width)
        return self._parse(grid, self._control.fields)

    def _read(self, columns: Sequence[str]) -> pl.DataFrame:
        """Parses the records batch by batch, so that the whole file is never in memory."""
        wanted = set(columns)
        fields = [field for field in self._control.fields if field.variable.name in wanted]
        parts: list[pl.DataFrame] = []
        with self._reading(), progress(f"Reading {self.name}", self.size) as advance:
            for lines in self._batches():
                grid = self._grid(lines, sum(part.height for part in parts))
                if not parts:  # The wrong control file may happen to fit the few fields in use.
                    self._parse(grid[:CHECKED_RECORDS], self._control.fields)
                # A record that has shifted may show it only in fields that are not in use.
                if (are_odd := _look_odd(grid, self._control)).any():
                    self._parse(grid[are_odd], self._control.fields)
                parts.append(self._parse(grid, fields))
                advance(len(lines))
        return pl.concat(parts).select(columns)

    def _batches(self) -> Iterator[bytearray]:
        """Whole lines, many at a time."""
        pending = bytearray()
        for chunk in self.file.chunks():
            pending += chunk
            if len(pending) >= BATCH_BYTES:
                end = pending.rfind(b"\n") + 1
                lines, pending = pending, pending[end:]
                del lines[end:]
                yield lines
        last = pending[pending.rfind(b"\n") + 1 :].strip(b"\x1a\r")
        if last.strip() and len(last) < self._control.width:
            raise truncated(self.name, "its last record is cut short")
        yield pending

    def _grid(self, lines: bytearray, records_before: int) -> Grid:
        width = self._control.width
        if (grid := _even_grid(lines, width)) is not None:
            return grid
        records = _records(bytes(lines))
        if usual := self._usual_length:
            # Trimming the blanks at a record's end never splits a number.
            within_numbers = _number_places(self._control)[1]
            for number, record in enumerate(records, records_before + 1):
                is_split = len(record) < width and within_numbers[len(record)]
                if is_split or (len(record) > usual and record[usual:].strip(b" \t\x1a")):
                    cause = f"record {number:,} has {len(record):,} characters, not {usual:,}"
                    raise truncated(self.name, cause)
        return _padded(records, width)

    @cached_property
    def _usual_length(self) -> int | None:
        """That of nearly all the first records, if they are written out in full."""
        lengths = Counter(map(len, first_records(self.file)))
        full = (n for n in lengths if n >= self._control.width)
        return next((n for n in full if lengths[n] >= 0.9 * lengths.total()), None)

    def _parse(self, grid: Grid, fields: Sequence[Field]) -> pl.DataFrame:
        cells = pl.DataFrame([_cells(grid, field) for field in fields])
        try:
            return cells.select(map(_value, fields))
        except pl.exceptions.PolarsError as error:
            raise InputError(
                f"{self.name} does not fit the columns in {self._control.name} "
                f"({str(error).splitlines()[0]}). Use the control file of the same cycle and "
                "release."
            ) from error


def first_records(file: File) -> list[bytes]:
    return _records(file.start(2**16))[:-1] or _records(file.start(2**16))


def _records(content: bytes) -> list[bytes]:
    return [line for line in content.splitlines() if line.strip(b" \t\x1a")]


def _even_grid(lines: bytearray, width: int) -> Grid | None:
    """Lines that are equally long, as the OECD's are, need not be split one by one."""
    length = lines.find(b"\n") + 1
    text = length - (2 if lines[:length].endswith(b"\r\n") else 1)
    if text >= width and len(lines) % length == 0:
        grid = np.frombuffer(lines, np.uint8).reshape(-1, length)
        end_alike = (grid[:, text:] == grid[0, text:]).all()
        # A blank line, or one that holds another line's end, is no single record.
        are_records = (grid[:, :width].max(axis=1) > SPACE) & (grid[:, :text].min(axis=1) >= SPACE)
        if end_alike and are_records.all():
            return grid
    return None


def _number_places(control: ControlFile) -> tuple[Marks, Marks]:
    """Which places of a record hold a number, and which of those are not its first."""
    held, later = np.zeros((2, control.width), bool)
    for field in control.fields:
        if not field.is_text:
            held[field.start : field.start + field.width] = True
            later[field.start + 1 : field.start + field.width] = True
    return held, later


def _look_odd(grid: Grid, control: ControlFile) -> Marks:
    """Which records have a letter in any number, or a blank or a sign after its start.

    This takes a small part of the time that parsing all fields does.
    """
    held, later = _number_places(control)
    are_odd, height = np.zeros(len(grid), bool), SCREENED_BYTES // control.width + 1
    for start in range(0, len(grid), height):
        block = grid[start : start + height, : control.width]
        marks = (block > NINE) & held
        marks[:, 1:] |= (block[:, 1:] < POINT) & (block[:, :-1] != SPACE) & later[1:]
        are_odd[start : start + height] = marks.any(axis=1)
    return are_odd


def _padded(records: list[bytes], width: int) -> Grid:
    padded = b"".join(record[:width].ljust(width) for record in records)
    return np.frombuffer(padded, np.uint8).reshape(-1, width)


def _cells(grid: Grid, field: Field) -> pl.Series:
    cells = grid[:, field.start : field.start + field.width]
    fixed = np.ascontiguousarray(cells).view(f"S{field.width}")[:, 0]
    if field.is_text and cells.max(initial=0) >= 128:
        return pl.Series(field.variable.name, np.char.decode(fixed, "cp1252"))
    return pl.Series(field.variable.name, fixed, pl.Binary)


def _value(field: Field) -> pl.Expr:
    text = pl.col(field.variable.name).cast(pl.String).str.strip_chars()
    if field.is_text:
        return text
    number = pl.when((text != "") & (text != ".")).then(text).cast(pl.Float64)
    if not field.decimals:
        return number
    # Decimals are implied only where a value has no point of its own, and never in a missing code.
    literal = text.str.contains(".", literal=True)
    for low, high in field.variable.missing:
        literal |= number.is_between(low, high)
    return pl.when(literal).then(number).otherwise(number / 10**field.decimals)
