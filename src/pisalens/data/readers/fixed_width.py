"""The text files of 2000 to 2012."""

import io
from collections.abc import Iterator, Sequence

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


class FixedWidthSource(SlowSource):
    def __init__(self, file: File, control: ControlFile) -> None:
        super().__init__(Keeper(file))
        self._control, self._layout = control, digest(control.fields)
        self._index([field.variable for field in control.fields])

    def read(self, columns: Sequence[str], *, keep_codes: bool = False) -> pl.DataFrame:
        return self._kept(columns, self._read)

    def head(self, columns: Sequence[str]) -> pl.DataFrame:
        return self._parse(first_records(self.file)[:5], self._control.fields).select(columns)

    def _read(self, columns: Sequence[str]) -> pl.DataFrame:
        """Parses the records batch by batch, so that the whole file is never in memory."""
        wanted = set(columns)
        fields = [field for field in self._control.fields if field.variable.name in wanted]
        parts: list[pl.DataFrame] = []
        with self._reading(), progress(f"Reading {self.name}", self.size) as advance:
            for records in self._batches():
                if not parts:  # The wrong control file may happen to fit the few fields in use.
                    self._parse(records[:CHECKED_RECORDS], self._control.fields)
                parts.append(self._parse(records, fields))
                advance(sum(map(len, records)))
        return pl.concat(parts).select(columns)

    def _batches(self) -> Iterator[list[bytes]]:
        pending = io.BytesIO()
        for chunk in self.file.chunks():
            pending.write(chunk)
            if pending.tell() >= BATCH_BYTES:
                whole, _, rest = pending.getvalue().rpartition(b"\n")
                pending = io.BytesIO()
                pending.write(rest)
                yield _records(whole)
        ending = pending.getvalue()
        last = ending.rpartition(b"\n")[2].strip(b"\x1a\r")
        if last.strip() and len(last) < self._control.width:
            raise truncated(self.name, "its last record is cut short")
        yield _records(ending)

    def _parse(self, records: list[bytes], fields: Sequence[Field]) -> pl.DataFrame:
        width = self._control.width
        padded = b"".join(record[:width].ljust(width) for record in records)
        grid = np.frombuffer(padded, np.uint8).reshape(-1, width)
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


def _cells(grid: NDArray[np.uint8], field: Field) -> pl.Series:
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
