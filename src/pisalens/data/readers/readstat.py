"""SPSS, SAS and Stata files, through polars-readstat."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager, nullcontext
from functools import cached_property, partial
from typing import TYPE_CHECKING, TypedDict

import polars as pl
from polars_readstat import ScanReadstat, scan_readstat
from xxhash import xxh3_128

from pisalens.data.archives import File
from pisalens.data.readers.described import Described, decode_tables, encode_tables
from pisalens.data.readers.keeping import Keeper
from pisalens.data.readers.slow_source import SlowSource
from pisalens.data.readers.source import truncated
from pisalens.data.readers.spss_codes import with_codes_undeclared
from pisalens.errors import InputError
from pisalens.language.variable import Code, Variable

if TYPE_CHECKING:
    from pisalens.data.readers.sav_columns import SavRows

HEADER_BYTES = 2**24
"""More than the dictionary and first rows of any PISA .sav file."""
SMALLEST_KEPT_FILE = 2**16
"""Even a school file's dictionary takes a while to parse, and a download has dozens."""
LARGE_SAV = 2**27
"""From this size on, `sav_columns` reads the rows. Below it, loading numba would cost the gain."""
BATCH_ROWS = 16_384
UNKNOWN = b"\xff" * 4
"""An SPSS header's number of rows, where it is -1."""


class _Entry(TypedDict, total=False):
    """What polars-readstat tells of one variable. The keys differ from format to format."""

    name: str
    label: str | None
    type: str
    value_labels: dict[str, str] | None
    missing_doubles: list[float] | None
    missing_range: bool
    """Whether the first two of `missing_doubles` are the ends of a range."""


class ReadstatSource(SlowSource):
    def __init__(self, file: File) -> None:
        super().__init__(Keeper(file, SMALLEST_KEPT_FILE))
        with self._reading():
            # A file that is never used must not be read through for the sake of its hash.
            if self._keeper.is_at_hand:
                described = self._keeper.described("variables", self._describe)
            else:
                described = self._describe()
        (table,) = decode_tables(described)
        self._rows, self._layout = table.rows, xxh3_128(described).hexdigest()
        self._index(table.variables)

    def read(self, columns: Sequence[str], *, keep_codes: bool = False) -> pl.DataFrame:
        read = partial(self._read, keep_codes=keep_codes)
        if keep_codes:
            return self._kept(columns, read, ahead=None, kind="with codes")
        return self._kept(columns, read)

    def head(self, columns: Sequence[str]) -> pl.DataFrame:
        if self._keeper.is_at_hand:
            return self._kept(columns, self._head, ahead=None, kind="head")
        return self._head(columns)

    def batches(self, columns: Sequence[str], *, keep_codes: bool) -> Iterator[pl.DataFrame]:
        if self._can_pick(columns):
            yield from self._picked(columns, BATCH_ROWS, keep_codes)
            return
        rows = 0
        with self._scan(columns, keep_codes, batch_size=2048) as scan:
            for batch in scan.collect_batches(chunk_size=BATCH_ROWS):
                rows += batch.height
                yield batch
        self._check_rows(rows)

    @cached_property
    def _start(self) -> bytes | None:
        """A zipped .sav shows what it holds in its first bytes, and may never need unpacking."""
        peek = self.file.is_packed and self.file.suffix == ".sav"
        return self.file.start(HEADER_BYTES) if peek else None

    @cached_property
    def _reader(self) -> ScanReadstat:
        """Kept, because a wide dictionary takes longer to parse than the first rows."""
        return ScanReadstat(self._header_path(), data=self._start, preserve_order=True)

    def _header_path(self) -> str:
        """The library tells the format by the suffix, also of bytes that it is handed."""
        return self.file.stem + self.file.suffix if self._start else str(self.file.path())

    def _describe(self) -> bytes:
        metadata = self._reader.metadata
        variables = [*map(_variable, metadata.get("variables") or metadata["columns"])]
        return encode_tables([Described("", variables, metadata.get("row_count") or 0)])

    def _read(self, columns: Sequence[str], *, keep_codes: bool) -> pl.DataFrame:
        if self._can_pick(columns):
            (frame,) = self._picked(columns, self._rows, keep_codes)
            return frame
        with self._scan(columns, keep_codes) as scan:
            frame = scan.collect()
        self._check_rows(frame.height)
        return frame

    @cached_property
    def _sav_rows(self) -> "SavRows | None":
        if self.file.suffix != ".sav" or self.file.path().stat().st_size < LARGE_SAV:
            return None
        from pisalens.data.readers.sav_columns import SavRows

        with self._reading():
            return SavRows.of(self.file.path(), self._reader)

    def _can_pick(self, columns: Sequence[str]) -> bool:
        places = self._sav_rows.places if self._sav_rows else {}
        return bool(places) and all(self.variables[column].name in places for column in columns)

    def _picked(
        self, columns: Sequence[str], height: int, keep_codes: bool
    ) -> Iterator[pl.DataFrame]:
        assert self._sav_rows
        variables = [self.variables[column] for column in columns]
        with self._reading():
            path = self.file.path()
            for batch in self._sav_rows.batches(path, variables, height, keep_codes=keep_codes):
                yield pl.DataFrame(dict(zip(columns, batch, strict=True)))

    def _head(self, columns: Sequence[str]) -> pl.DataFrame:
        with self._reading():
            reader = self._reader if self._start or not self.file.is_packed else None
            scan = scan_readstat(self._header_path(), reader=reader, preserve_order=True)
            return scan.select(self._select(columns)).head(5).collect()

    @contextmanager
    def _scan(
        self, columns: Sequence[str], keep_codes: bool, batch_size: int | None = None
    ) -> Iterator[pl.LazyFrame]:
        has_codes = keep_codes and any(self.variables[column].missing for column in columns)
        opened = with_codes_undeclared if has_codes else nullcontext
        with self._reading(), opened(self.file.path()) as path:
            reader = None if has_codes or batch_size or self.file.is_packed else self._reader
            scan = scan_readstat(path, reader=reader, preserve_order=True, batch_size=batch_size)
            yield scan.select(self._select(columns))

    def _check_rows(self, rows: int) -> None:
        if (
            not rows
            and self.file.suffix in (".sav", ".zsav")
            and self.file.start(84)[80:] == UNKNOWN
        ):
            raise InputError(
                f"{self.name} does not say how many rows it holds, as some programs leave that "
                "out. Open it in SPSS, PSPP or R, and save it again."
            )
        # A truncated SAS file reads short without an error.
        if rows < self._rows:
            raise truncated(self.name, f"it holds {rows:,} of its {self._rows:,} rows")


def _variable(entry: _Entry) -> Variable:
    codes = entry.get("missing_doubles") or []
    ranges = [(min(codes[:2]), max(codes[:2]))] if entry.get("missing_range") else []
    is_text = str(entry.get("type")).startswith(("Str", "Char"))
    labels = entry.get("value_labels") or {}
    return Variable(
        name=entry["name"],
        label=entry.get("label") or "",
        value_labels={_code(code, is_text): text for code, text in labels.items()},
        missing=(*ranges, *((code, code) for code in codes[2 * len(ranges) :])),
    )


def _code(text: str, is_text: bool) -> Code:
    try:
        return text if is_text else float(text)
    except ValueError:  # Stata labels its special missing values, such as .a
        return text
