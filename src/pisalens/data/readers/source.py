"""The interface that every reader offers."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager

import polars as pl

from pisalens.data.codebook import Variable
from pisalens.errors import InputError, listing


class Source(ABC):
    """One table of microdata, read by column. Columns are addressed by their upper-case names."""

    name: str
    size: int
    origin: str = ""
    """The full path, whose last parts may tell the cycle."""
    variables: Mapping[str, Variable]

    @abstractmethod
    def read(self, columns: Sequence[str], *, keep_codes: bool = False) -> pl.DataFrame:
        """Every row, in file order. A reader may null declared codes unless `keep_codes` is set."""

    @abstractmethod
    def head(self, columns: Sequence[str]) -> pl.DataFrame:
        """The first rows, without a pass over the file."""

    def batches(self, columns: Sequence[str], *, keep_codes: bool) -> Iterator[pl.DataFrame]:
        """As `read`, in pieces where the whole might not fit in memory."""
        yield self.read(columns, keep_codes=keep_codes)

    def _index(self, variables: Sequence[Variable]) -> None:
        self.variables = {variable.name.strip().upper(): variable for variable in variables}
        if len(self.variables) < len(variables):
            names = [variable.name.strip().upper() for variable in variables]
            twice = [name for name in self.variables if names.count(name) > 1]
            raise InputError(f"{self.name} has two columns named {listing(twice)}. Rename one.")

    def _select(self, columns: Sequence[str]) -> list[pl.Expr]:
        return [pl.col(self.variables[column].name).alias(column) for column in columns]


@contextmanager
def reading(name: str) -> Iterator[None]:
    """Turn whatever a library raises on a broken file into one clear error."""
    try:
        yield
    except (InputError, MemoryError):
        raise
    except (Exception, pl.exceptions.PanicException) as error:
        raise truncated(name, (str(error).splitlines() or ["unreadable"])[0]) from error


def truncated(name: str, cause: str) -> InputError:
    return InputError(
        f"{name} is truncated, damaged or not what its name says ({cause}). "
        "Download or save it again."
    )
