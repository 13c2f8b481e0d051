"""CSV and Excel files as people save them: any separator, title rows, blank rows."""

import csv
import io
from collections import Counter
from collections.abc import Collection, Sequence
from itertools import islice

import polars as pl

from pisalens.data.archives import File
from pisalens.data.codebook import Variable
from pisalens.data.readers.numbers import decimal_mark, parse_numbers
from pisalens.data.readers.source import Source, reading, truncated
from pisalens.errors import InputError

SEPARATORS = ",;\t|"
SAMPLED_BYTES, SAMPLED_ROWS = 2**22, 200
Rows = list[list[str]]


class DelimitedSource(Source):
    def __init__(self, file: File, expected: Collection[str] = ()) -> None:
        self.name, self.size, self.origin, self._file = file.name, file.size, file.origin, file
        text = file.start(SAMPLED_BYTES).decode("utf-8-sig", errors="replace")
        if "\0" in text:
            raise InputError(f"{self.name} is not UTF-8 text. Save it as CSV UTF-8.")
        if "\r" in text.strip() and "\n" not in text:
            raise InputError(f"{self.name} has old Macintosh line endings. Save it as CSV UTF-8.")
        with reading(self.name):
            self._separator = max(SEPARATORS, key=lambda mark: _fit(_rows(text, mark), expected))
            rows = _rows(text, self._separator)
        self._skip = find_header(rows, expected) + 1
        self._header, self._sample = (rows or [[]])[self._skip - 1], rows[self._skip :]
        self._index([Variable(name.strip()) for name in self._header if name.strip()])
        self._positions = {name.strip().upper(): n for n, name in enumerate(self._header)}

    def read(self, columns: Sequence[str], *, keep_codes: bool = False) -> pl.DataFrame:
        self._check_last_row()
        # One spare column catches rows that are wider than the header.
        width = len(self._header)
        with reading(self.name):
            frame = (
                pl.scan_csv(
                    self._file.path(),
                    has_header=False,
                    separator=self._separator,
                    skip_rows=self._skip,
                    schema={str(position): pl.String for position in range(width + 1)},
                    encoding="utf8-lossy",
                    truncate_ragged_lines=True,
                    missing_columns="insert",
                    extra_columns="ignore",
                    raise_if_empty=False,
                    glob=False,
                )
                .select(
                    *(pl.col(str(self._positions[c])).alias(c) for c in columns),
                    pl.col(str(width)).alias(""),
                )
                .collect()
            )
        if len(wide := (frame.drop_in_place("").str.strip_chars() != "").arg_true()):
            raise InputError(
                f"Line {wide[0] + self._skip + 1} of {self.name} has more cells than its header. "
                f"Quote the values that contain {self._separator!r}."
            )
        return self._typed(frame)

    def head(self, columns: Sequence[str]) -> pl.DataFrame:
        rows = [row for row in self._sample if any(row) and len(row) == len(self._header)][:5]
        cells = {column: [row[self._positions[column]] for row in rows] for column in columns}
        return pl.DataFrame(cells, dict.fromkeys(columns, pl.String))

    def _typed(self, frame: pl.DataFrame) -> pl.DataFrame:
        cells = pl.Series([cell for row in self._sample[:50] for cell in row], dtype=pl.String)
        # Without other evidence, a bare 1.234 is a decimal, unless semicolons suggest otherwise.
        doubtful = self._separator == ";" or cells.str.contains(r"\d,\d").any()
        mark = decimal_mark(cells) or (None if doubtful else ".")
        return pl.DataFrame(
            [parse_numbers(frame.drop_in_place(name), mark, self.name) for name in frame.columns]
        )

    def _check_last_row(self) -> None:
        with self._file.path().open("rb") as stream:
            stream.seek(max(self.size - 2**20, 0))
            ending = stream.read().decode("utf-8", errors="replace").rpartition("\n")[2]
        last = next(csv.reader([ending.replace("\r", "")], delimiter=self._separator), [])
        usual = min((len(row) for row in self._sample[:-1] if len(row) > 1), default=0)
        if ending.strip() and len(last) < usual:
            raise truncated(self.name, f"its last row has {len(last)} of {usual} cells")


class SheetSource(Source):
    """The first sheet that has an expected column, or else the first of all."""

    def __init__(self, file: File, expected: Collection[str] = ()) -> None:
        import fastexcel

        self.name, self.size, self.origin = file.name, file.size, file.origin
        with reading(self.name):
            book = fastexcel.read_excel(file.path())
            tops = {}
            for sheet in book.sheet_names:
                top = book.load_sheet(
                    sheet, header_row=None, skip_rows=0, n_rows=SAMPLED_ROWS, dtypes="string"
                )
                tops[sheet] = [[cell or "" for cell in row] for row in top.to_polars().rows()]
            sheet = max(tops, key=lambda name: _fit(tops[name], expected)[0])
            header = find_header(tops[sheet], expected)
            cells = book.load_sheet(
                sheet, header_row=None, skip_rows=header + 1, schema_sample_rows=None
            ).to_polars()
        names = [name.strip() for name in (tops[sheet] or [[]])[header]]
        self._index([Variable(name) for name in names if name])
        self._columns = {
            name.upper(): column.alias(name.upper())
            for name, column in zip(names, cells, strict=False)
        }

    def read(self, columns: Sequence[str], *, keep_codes: bool = False) -> pl.DataFrame:
        return pl.DataFrame([self._typed(self._columns[column]) for column in columns])

    def head(self, columns: Sequence[str]) -> pl.DataFrame:
        return self.read(columns).drop_nulls().head(5)

    def _typed(self, cells: pl.Series) -> pl.Series:
        if cells.dtype != pl.String:
            return cells
        mark = None if cells.str.contains(r"\d,\d").any() else "."
        return parse_numbers(cells, mark, self.name)


def find_header(rows: Rows, expected: Collection[str]) -> int:
    """The row with the most expected names, or else the first about as wide as the table."""
    widths = [sum(bool(cell.strip()) for cell in row) for row in rows]
    if not any(widths):
        return 0
    wide = [position for position, width in enumerate(widths) if width > max(widths) / 2]
    return max(wide, key=lambda position: _matches(rows[position], expected))


def _rows(text: str, separator: str) -> Rows:
    csv.field_size_limit(max(csv.field_size_limit(), SAMPLED_BYTES))
    return list(
        islice(csv.reader(io.StringIO(text, newline=""), delimiter=separator), SAMPLED_ROWS)
    )


def _matches(row: list[str], expected: Collection[str]) -> int:
    return len({cell.strip().upper() for cell in row}.intersection(expected))


def _fit(rows: Rows, expected: Collection[str]) -> tuple[int, int]:
    """How well a split works: the expected names that it finds, then its cells in even rows."""
    if not rows:
        return 0, 0
    header = rows[find_header(rows, expected)]
    return _matches(header, expected), (len(header) - 1) * Counter(map(len, rows))[len(header)]
