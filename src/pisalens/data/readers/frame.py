"""Parquet and Feather files, and tables that are already in memory."""

from collections.abc import Sequence
from functools import cached_property
from typing import TYPE_CHECKING

import polars as pl

from pisalens.data.archives import File
from pisalens.data.readers.feather import pandas_categoricals, read_categoricals
from pisalens.data.readers.keeping import Keeper
from pisalens.data.readers.source import FileSource, Source, reading
from pisalens.errors import InputError
from pisalens.language.variable import Variable

if TYPE_CHECKING:
    import pandas as pd

PARQUET = (".parquet", ".pq")
FEATHER = (".feather", ".arrow", ".ipc")
FRAME_NAME = "the data frame"
WITNESSES = 8
"""How many of a lazy frame's columns are read each time, to show that its rows keep their order."""


class FrameSource(Source):
    def __init__(
        self, frame: pl.DataFrame | pl.LazyFrame, name: str, codebook: Sequence[Variable] = ()
    ) -> None:
        self.name, self._scan = name, frame.lazy()
        self.size = int(frame.estimated_size()) if isinstance(frame, pl.DataFrame) else 0
        self._is_lazy = isinstance(frame, pl.LazyFrame)
        self._order: pl.Series | None = None
        known = {variable.name: variable for variable in codebook}
        with reading(name):
            self._index([known.get(v.name, v) for v in _variables(self._scan.collect_schema())])

    def read(self, columns: Sequence[str], *, keep_codes: bool = False) -> pl.DataFrame:
        witness = [pl.struct(self._select([*self.variables][:WITNESSES])).hash().alias("")]
        with reading(self.name):
            frame = self._scan.select(self._select(columns) + (witness if self._is_lazy else []))
            found = frame.collect()
        if self._is_lazy:
            self._check_order(found.drop_in_place(""))
        return _with_exact_numbers(found)

    def head(self, columns: Sequence[str]) -> pl.DataFrame:
        with reading(self.name):
            return self._scan.select(self._select(columns)).head(5).collect()

    def _check_order(self, order: pl.Series) -> None:
        if self._order is not None and not order.equals(self._order):
            raise InputError(
                "The lazy frame gives other rows, or another order, each time that it is read. "
                "Collect it first, and load the result."
            )
        self._order = order


class ArrowSource(FileSource):
    """A Parquet or Feather file."""

    def __init__(self, file: File) -> None:
        super().__init__(Keeper(file))
        with self._reading():
            self._index(_variables(self._scan().collect_schema()))

    def read(self, columns: Sequence[str], *, keep_codes: bool = False) -> pl.DataFrame:
        with self._reading():
            return _with_exact_numbers(self._collect(columns))

    def head(self, columns: Sequence[str]) -> pl.DataFrame:
        with self._reading():
            return self._collect(columns, rows=5)

    def _collect(self, columns: Sequence[str], rows: int | None = None) -> pl.DataFrame:
        scan = self._scan()
        stored = (self.variables[column].name for column in columns)
        if names := [name for name in stored if name in self._categoricals]:
            scan = scan.with_columns(read_categoricals(self.file.path(), names))
        return scan.select(self._select(columns)).slice(0, rows).collect()

    @cached_property
    def _categoricals(self) -> set[str]:
        return pandas_categoricals(self.file.path()) if self.file.suffix in FEATHER else set()

    def _scan(self) -> pl.LazyFrame:
        scan = pl.scan_parquet if self.file.suffix in PARQUET else pl.scan_ipc
        return scan(self.file.path(), glob=False, hive_partitioning=False)


def frame_source(table: object) -> Source | None:
    """A pandas or Polars frame as a source; None for anything else."""
    if isinstance(table, pl.DataFrame | pl.LazyFrame):
        return FrameSource(table, FRAME_NAME)
    if not any(kind.__module__.partition(".")[0] == "pandas" for kind in type(table).__mro__):
        return None
    import pandas as pd

    frame = pd.DataFrame(table)
    if any(name is not None and name not in frame.columns for name in frame.index.names):
        frame = frame.reset_index(allow_duplicates=True)
    names = [str(name) for name in frame.columns]
    if repeated := next((name for name in names if names.count(name) > 1), None):
        raise InputError(f"The data frame has two columns named {repeated}. Rename one.")
    columns = [_from_pandas(name, frame.iloc[:, place]) for place, name in enumerate(names)]
    return FrameSource(pl.DataFrame(columns), FRAME_NAME)


def known_order(levels: Sequence[str], is_ordered: bool) -> tuple[str, ...]:
    """A factor's levels if their order means something: the alphabet is only the default."""
    by_alphabet = list(levels) in (sorted(levels), sorted(levels, key=str.casefold))
    return tuple(levels) if is_ordered or not by_alphabet else ()


def _from_pandas(name: str, values: "pd.Series") -> pl.Series:
    """A copy, so that later changes to the frame cannot reach the dataset."""
    if values.dtype.name == "category":
        if values.cat.categories.dtype.kind in "biuf":
            return pl.Series(name, values.astype(float).to_numpy(), nan_to_null=True)
        levels = [_as_text(level) for level in values.cat.categories]
        text = pl.Series(name, [*levels, None], pl.String).gather(values.cat.codes.to_numpy())
        order = known_order(levels, values.cat.ordered)
        return text.cast(pl.Enum(list(dict.fromkeys(order)))) if order else text
    if values.dtype.kind in "biuf":
        # Polars needs pyarrow for pandas' own types, so they go through NumPy.
        numbers = values.to_numpy(getattr(values.dtype, "numpy_dtype", None), na_value=0).copy()
        return pl.Series(name, numbers).set(pl.Series(values.isna().to_numpy()), None)
    if values.dtype.name == "object":
        # It may mix numbers and text, as half-labelled SPSS variables do.
        values = values.map(_as_text, na_action="ignore")
    places, distinct = values.factorize()
    return pl.Series(name, [*map(_as_text, distinct), None], pl.String).gather(places)


def _as_text(value: object) -> str:
    return str(value).removesuffix(".0") if isinstance(value, float) else str(value)


def _variables(schema: pl.Schema) -> list[Variable]:
    variables = []
    for name, dtype in schema.items():
        if isinstance(dtype, pl.Enum):
            variables.append(Variable(name, levels=tuple(dtype.categories)))
        elif not dtype.is_nested() and dtype not in (pl.Binary, pl.Object):
            variables.append(Variable(name))
    return variables


def _with_exact_numbers(frame: pl.DataFrame) -> pl.DataFrame:
    """Whole numbers too long for a float become text, since they can only be IDs."""
    return frame.with_columns(
        values.cast(pl.String)
        for values in frame
        if values.dtype.is_integer() and (values.cast(pl.Float64).abs() >= 2**53).any()
    )
