"""Parquet files, and tables that are already in memory."""

from collections.abc import Sequence

import polars as pl

from pisalens.data.archives import File
from pisalens.data.codebook import Variable
from pisalens.data.readers.source import Source, reading


class FrameSource(Source):
    def __init__(
        self, frame: pl.DataFrame | pl.LazyFrame, name: str, codebook: Sequence[Variable] = ()
    ) -> None:
        self.name, self._scan = name, frame.lazy()
        self.size = int(frame.estimated_size()) if isinstance(frame, pl.DataFrame) else 0
        known = {variable.name: variable for variable in codebook}
        with reading(name):
            self._index([known.get(c) or Variable(c) for c in self._scan.collect_schema()])

    def read(self, columns: Sequence[str], *, keep_codes: bool = False) -> pl.DataFrame:
        with reading(self.name):
            return self._scan.select(self._select(columns)).collect()

    def head(self, columns: Sequence[str]) -> pl.DataFrame:
        with reading(self.name):
            return self._scan.select(self._select(columns)).head(5).collect()


def parquet_source(file: File) -> Source:
    source = FrameSource(pl.scan_parquet(file.path(), glob=False), file.name)
    source.size, source.origin = file.size, file.origin
    return source


def as_polars(table: object) -> pl.DataFrame | pl.LazyFrame | None:
    """A pandas or Polars frame as a Polars one; None for anything else."""
    if isinstance(table, pl.DataFrame | pl.LazyFrame):
        return table
    if type(table).__module__.partition(".")[0] != "pandas":
        return None
    import pandas as pd

    frame = pd.DataFrame(table)
    frame = frame.reset_index() if any(frame.index.names) else frame
    # Arrow refuses columns that mix numbers and text, as half-labelled SPSS variables do.
    mixed = [name for name, dtype in frame.dtypes.items() if dtype.kind == "O"]
    return pl.from_pandas(frame.astype(dict.fromkeys(mixed, "string")).rename(columns=str))
