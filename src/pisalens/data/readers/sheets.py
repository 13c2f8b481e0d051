"""Workbooks, each sheet of which is a table of its own."""

import logging
from collections.abc import Collection, Sequence
from functools import cached_property

import msgspec
import polars as pl

from pisalens.data.archives import File
from pisalens.data.readers.headers import SAMPLED_ROWS, Cells, data_rows, find_header
from pisalens.data.readers.keeping import Keeper
from pisalens.data.readers.likely import every_column
from pisalens.data.readers.merged_cells import filled, merged_spans
from pisalens.data.readers.numbers import parse_numbers
from pisalens.data.readers.slow_source import SlowSource
from pisalens.data.readers.source import Source, reading
from pisalens.language.variable import Variable

SMALLEST_KEPT_BOOK = 2**17

# fastexcel would warn on the console of every empty column.
logging.getLogger("fastexcel.types.dtype").setLevel(logging.ERROR)


def sheet_sources(file: File, expected: Collection[str]) -> list[Source]:
    """A source for each sheet that is not empty."""
    with reading(file.name):
        keeper = Keeper(file, SMALLEST_KEPT_BOOK)
        described = keeper.described("tops", lambda: msgspec.msgpack.encode(_tops(file)))
    tops = msgspec.msgpack.decode(described)
    return [SheetSource(keeper, name, top, expected, len(tops) > 1) for name, top in tops.items()]


def _tops(file: File) -> dict[str, Cells]:
    """The first rows of each sheet that has any."""
    import fastexcel

    tops: dict[str, Cells] = {}
    book = fastexcel.read_excel(file.path())
    for sheet in book.sheet_names:
        top = book.load_sheet(
            sheet, header_row=None, skip_rows=0, n_rows=SAMPLED_ROWS, dtypes="string"
        )
        if top.width:
            tops[sheet] = [[cell or "" for cell in row] for row in top.to_polars().rows()]
    return tops


class SheetSource(SlowSource):
    def __init__(
        self,
        keeper: Keeper,
        sheet: str,
        top: Cells,
        expected: Collection[str],
        is_one_of_many: bool,
    ) -> None:
        super().__init__(keeper, sheet if is_one_of_many else "")
        self._sheet, self._expected = sheet, expected
        self._skip = find_header(top, expected) + 1
        self._header = [name.strip() for name in (top or [[]])[self._skip - 1]]
        self._index([Variable(name) for name in self._header if name])
        self._layout = (sheet, self._skip, [name for name in self.variables if name in expected])

    def read(self, columns: Sequence[str], *, keep_codes: bool = False) -> pl.DataFrame:
        return pl.DataFrame([*map(self._typed, self._cells(columns))])

    def head(self, columns: Sequence[str]) -> pl.DataFrame:
        return self._cells(columns).head(5)

    def _cells(self, columns: Sequence[str]) -> pl.DataFrame:
        def read(names: Sequence[str]) -> pl.DataFrame:
            # A column that is empty below its name may be absent, which matters only if it is used.
            held = [name for name in names if name in columns or name in self._columns]
            return pl.DataFrame([self._columns[name] for name in held])

        return self._kept(columns, read, every_column)

    @cached_property
    def _columns(self) -> dict[str, pl.Series]:
        import fastexcel

        with self._reading():
            sheet = fastexcel.read_excel(self.file.path()).load_sheet(
                self._sheet, header_row=None, skip_rows=self._skip, schema_sample_rows=None
            )
            cells = sheet.to_polars()
            rows = data_rows(cells.lazy(), self._header)
            if spans := merged_spans(self.file.path(), self.file.suffix, self._sheet):
                left = sheet.selected_columns[0].absolute_index
                cells = filled(cells, spans, top=self._skip, left=left)
            cells, self.notes = cells.filter(rows.kept), rows.notes(self.name)
        return {
            name.upper(): column.alias(name.upper())
            for name, column in zip(self._header, cells, strict=False)
        }

    def _typed(self, cells: pl.Series) -> pl.Series:
        if cells.dtype != pl.String:
            return cells
        mark = None if cells.str.contains(r"\d,\d").any() else "."
        return parse_numbers(cells, mark, self.name, may_be_ids=cells.name in self._expected)
