"""One reader per file format, each giving a `Source`."""

from collections.abc import Collection

from pisalens.data.archives import File
from pisalens.data.readers.frame import parquet_source
from pisalens.data.readers.readstat import ReadstatSource
from pisalens.data.readers.saved_tables import DelimitedSource, SheetSource
from pisalens.data.readers.source import Source

READSTAT = (".sav", ".zsav", ".sas7bdat", ".dta")
PARQUET = (".parquet", ".pq")
SHEETS = (".xlsx", ".xlsm", ".xls", ".ods")
DELIMITED = (".csv", ".tsv", ".txt", ".dat")
SUFFIXES = (*READSTAT, *PARQUET, *DELIMITED, *SHEETS)
"""From the richest in metadata to the poorest."""


def open_source(file: File, expected: Collection[str] = ()) -> Source:
    """Open a file by its suffix. `expected` column names help to find a saved table's header."""
    if file.suffix in READSTAT:
        return ReadstatSource(file)
    if file.suffix in PARQUET:
        return parquet_source(file)
    return SheetSource(file, expected) if file.suffix in SHEETS else DelimitedSource(file, expected)
