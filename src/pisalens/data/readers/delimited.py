"""CSV files as people save them: any separator, title rows, blank rows, R's row names."""

import csv
import io
import re
from collections import Counter
from collections.abc import Collection, Sequence
from itertools import islice

import msgspec
import polars as pl

from pisalens.data.archives import File
from pisalens.data.readers.headers import (
    SAMPLED_ROWS,
    TOTAL,
    Cells,
    DataRows,
    data_rows,
    expected_names,
    find_header,
)
from pisalens.data.readers.keeping import Keeper
from pisalens.data.readers.numbers import decimal_mark, parse_numbers
from pisalens.data.readers.slow_source import SlowSource
from pisalens.data.readers.source import truncated
from pisalens.data.stamps import digest
from pisalens.errors import InputError
from pisalens.language.variable import Variable

SEPARATORS = ",;\t|"
SAMPLED_BYTES = 2**22
UNDECODED = "\N{REPLACEMENT CHARACTER}"


class DelimitedSource(SlowSource):
    def __init__(self, file: File, expected: Collection[str] = ()) -> None:
        super().__init__(Keeper(file))
        self._expected = expected
        with self._reading():
            text = file.start(SAMPLED_BYTES).decode("utf-8-sig", errors="replace")
            if "\0" in text:
                raise not_utf8(self.name, "it may be UTF-16, which Excel calls Unicode Text")
            self._line_end = "\r" if text.count("\r") > 2 * text.count("\n") + 1 else "\n"
            self._separator = _separator(text, expected)
            rows = _rows(text, self._separator)
        self._skip = find_header(rows, expected) + 1
        self._header, self._sample = (rows or [[]])[self._skip - 1], rows[self._skip :]
        if self._has_row_names(text):
            self._header = ["", *self._header]
        self._index([Variable(name.strip()) for name in self._header if name.strip()])
        self._positions = {name.strip().upper(): n for n, name in enumerate(self._header)}
        self._is_data: pl.Series | None = None
        may_be_ids = [name for name in self.variables if name in expected]
        self._layout = digest(self._separator, self._skip, self._header, may_be_ids)

    def read(self, columns: Sequence[str], *, keep_codes: bool = False) -> pl.DataFrame:
        return self._kept(columns, self._read)

    def _read(self, columns: Sequence[str]) -> pl.DataFrame:
        with self._reading():
            self._check_last_row()
            chosen = (pl.nth(self._positions[column]).alias(column) for column in columns)
            frame = self._scan().select(*chosen, pl.last().alias("")).collect()
            if len(wide := (frame.drop_in_place("").str.strip_chars() != "").arg_true()):
                raise InputError(
                    f"Line {wide[0] + self._skip + 1} of {self.name} has more cells than its "
                    f"header. Quote the values that contain {self._separator!r}."
                )
            if self._is_data is None:
                rows = self._kept_data_rows(frame)
                self._is_data, self.notes = rows.kept, rows.notes(self.name)
        return self._typed(frame if self._is_data.all() else frame.filter(self._is_data))

    def head(self, columns: Sequence[str]) -> pl.DataFrame:
        rows = [row for row in self._sample if any(row) and len(row) >= len(self._header)][:5]
        cells = {column: [row[self._positions[column]] for row in rows] for column in columns}
        return pl.DataFrame(cells, dict.fromkeys(columns, pl.String))

    def check_names(self) -> None:
        super().check_names()
        if garbled := next((name for name in self._header if UNDECODED in name), None):
            raise not_utf8(self.name, f"its header holds {garbled!r}")

    def _scan(self) -> pl.LazyFrame:
        """Every cell as text. One spare column catches rows that are wider than the header."""
        return pl.scan_csv(
            self.file.path(),
            has_header=False,
            separator=self._separator,
            eol_char=self._line_end,
            skip_rows=self._skip,
            schema={str(position): pl.String for position in range(len(self._header) + 1)},
            encoding="utf8-lossy",
            truncate_ragged_lines=True,
            missing_columns="insert",
            extra_columns="ignore",
            raise_if_empty=False,
            glob=False,
        )

    def _kept_data_rows(self, some_columns: pl.DataFrame) -> DataRows:
        """A later run may read one column with gaps, which alone would leave rows in doubt."""

        def describe() -> bytes:
            rows = self._data_rows(some_columns)
            return msgspec.msgpack.encode((rows.kept.not_().arg_true().to_list(), rows.totals))

        left_out, totals = msgspec.msgpack.decode(self._keeper.described(self._layout, describe))
        kept = pl.repeat(True, some_columns.height, eager=True)
        return DataRows(kept.scatter(left_out, False) if left_out else kept, totals)

    def _data_rows(self, some_columns: pl.DataFrame) -> DataRows:
        """All columns are parsed only if those at hand leave a row in doubt."""
        first = next(name.strip().upper() for name in self._header if name.strip())
        telling = [pl.col(name) for name in some_columns.columns if name != first]
        cells = [column.str.strip_chars().str.to_uppercase() for column in telling[:4]]
        proofs = [(cell != "") & (cell != cell.meta.output_name()) for cell in cells]
        last_line = self._last_lines().strip().rpartition(self._line_end)[2]
        if proofs and not re.search(TOTAL, last_line):
            is_sure = some_columns.select(pl.any_horizontal(proofs).fill_null(False)).to_series()
            if is_sure.all():
                return DataRows(is_sure)
        return data_rows(self._scan(), self._header)

    def _has_row_names(self, text: str) -> bool:
        """R's write.table starts each row with a name that has no entry in the header."""
        rows = [row for row in self._sample[: max(len(self._sample) - 1, 1)] if any(row)]
        if not rows or any(len(row) != len(self._header) + 1 for row in rows):
            return False
        if len({row[0] for row in rows}) < len(rows) or not any(row[-1].strip() for row in rows):
            return False
        # Between commas, the extra cell could also be the second half of a decimal number.
        is_quoted = f'\n"{rows[0][0]}",' in text
        is_survey = expected_names(self._header, self._expected) > 2
        return self._separator != "," or is_quoted or is_survey

    def _typed(self, frame: pl.DataFrame) -> pl.DataFrame:
        cells = pl.Series([cell for row in self._sample[:50] for cell in row], dtype=pl.String)
        # Without other evidence, a bare 1.234 is a decimal, unless semicolons suggest otherwise.
        doubtful = self._separator == ";" or cells.str.contains(r"\d,\d").any()
        mark = decimal_mark(cells) or (None if doubtful else ".")
        columns = []
        for name in frame.columns:
            text = frame.drop_in_place(name)
            values = parse_numbers(text, mark, self.name, may_be_ids=name in self._expected)
            if values.dtype == pl.String:
                garbled = values.filter(values.str.contains(UNDECODED, literal=True))
                if len(garbled):
                    raise not_utf8(self.name, f"its column {name} holds {garbled[0]!r}")
            columns.append(values)
        return pl.DataFrame(columns)

    def _last_lines(self) -> str:
        path = self.file.path()
        with path.open("rb") as stream:
            stream.seek(max(path.stat().st_size - 2**20, 0))
            return stream.read().decode("utf-8", errors="replace")

    def _check_last_row(self) -> None:
        ending = self._last_lines().rpartition(self._line_end)[2]
        last = next(csv.reader([ending.replace("\r", "")], delimiter=self._separator), [])
        usual = min((len(row) for row in self._sample[:-1] if len(row) > 1), default=0)
        is_note = len(last) == 1 and " " in ending.strip()
        if ending.strip() and len(last) < usual and not is_note:
            raise truncated(self.name, f"its last row has {len(last)} of {usual} cells")


def not_utf8(name: str, sign: str) -> InputError:
    return InputError(f"{name} is not UTF-8 text: {sign}. Save it as CSV UTF-8.")


def _separator(text: str, expected: Collection[str]) -> str:
    """A space, as R's write.table uses, is taken only where it does better than all others."""
    return max(f"{SEPARATORS} ", key=lambda mark: _fit(_rows(text, mark), expected, mark))


def _rows(text: str, separator: str) -> Cells:
    csv.field_size_limit(max(csv.field_size_limit(), SAMPLED_BYTES))
    return list(
        islice(csv.reader(io.StringIO(text, newline=""), delimiter=separator), SAMPLED_ROWS)
    )


def _fit(rows: Cells, expected: Collection[str], separator: str) -> tuple[int, float]:
    """How well a split works: the expected names that it finds, then its cells in even rows."""
    if not rows:
        return 0, 0
    header, widths = rows[find_header(rows, expected)], Counter(map(len, rows))
    even_rows = widths[len(header)] + widths[len(header) + 1]
    if separator != " ":
        return expected_names(header, expected), (len(header) - 1) * even_rows
    # Spaces also stand within names and after other separators, so they win no contest of cells.
    if len(header) < 2 or even_rows < 0.8 * sum(map(any, rows)):
        return -1, 0
    return expected_names(header, expected), 0.5
