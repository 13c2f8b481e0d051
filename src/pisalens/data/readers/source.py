"""The interface that every reader offers."""

from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager

import polars as pl

from pisalens.data.readers.keeping import Keeper
from pisalens.errors import InputError, listing
from pisalens.language.variable import Variable


class Source(ABC):
    """One table of microdata, read by column. Columns are addressed by their upper-case names."""

    name: str
    size: int
    origin: str = ""
    """The full path, whose last parts may tell the cycle."""
    part: str = ""
    """The sheet or R object, if the file holds several tables."""
    variables: Mapping[str, Variable]
    repeated: Sequence[str] = ()
    """Names that several columns share."""
    rows: int | None = None
    """How many it holds. A `View` knows, once any column has been read."""
    notes: Sequence[str] = ()
    """Which rows it leaves out, and why. A `View` knows, once any column has been read."""

    @property
    def state(self) -> object:
        """With `selection`, equal only where `read` gives the same values. None if unknown."""
        return None

    @property
    def selection(self) -> object:
        """Stands for the rows that it picks. A `View` knows, once any column has been read."""
        return None

    @abstractmethod
    def read(self, columns: Sequence[str], *, keep_codes: bool = False) -> pl.DataFrame:
        """Every row, in file order. A reader may null declared codes unless `keep_codes` is set."""

    @abstractmethod
    def head(self, columns: Sequence[str]) -> pl.DataFrame:
        """The first rows, without a pass over the file."""

    def batches(self, columns: Sequence[str], *, keep_codes: bool) -> Iterator[pl.DataFrame]:
        """As `read`, in pieces where the whole might not fit in memory."""
        yield self.read(columns, keep_codes=keep_codes)

    def check_names(self) -> None:
        """Repeated names matter only in a table that is used, not in a codebook beside it."""
        if self.repeated:
            raise InputError(
                f"{self.name} has two columns named {listing(self.repeated)}. Rename one."
            )

    def _index(self, variables: Sequence[Variable]) -> None:
        names = [variable.name.strip().upper() for variable in variables]
        self.variables = dict(zip(names, variables, strict=True))
        self.repeated = [name for name, count in Counter(names).items() if count > 1]

    def _select(self, columns: Sequence[str]) -> list[pl.Expr]:
        return [pl.col(self.variables[column].name).alias(column) for column in columns]


class FileSource(Source):
    """A table in a file, which is read again whenever more columns are needed."""

    def __init__(self, keeper: Keeper, part: str = "") -> None:
        self.file, self._keeper = (file := keeper.file), keeper
        self.name = f"{file.name} [{part}]" if part else file.name
        self.size, self.origin, self.part = file.size, file.origin, part

    @contextmanager
    def _reading(self) -> Iterator[None]:
        self._keeper.check_unchanged()
        try:
            with reading(self.name):
                yield
        finally:
            self._keeper.check_unchanged()


@contextmanager
def reading(name: str) -> Iterator[None]:
    """Turn whatever a library raises on a broken file into one clear error."""
    try:
        yield
    except (InputError, MemoryError):
        raise
    except PermissionError as error:
        raise InputError(f"{name} cannot be read: {error.strerror}.") from error
    except (Exception, pl.exceptions.PanicException) as error:
        raise truncated(name, (str(error).splitlines() or ["unreadable"])[0]) from error


def truncated(name: str, cause: str) -> InputError:
    return InputError(
        f"{name} is truncated, damaged or not what its name says ({cause}). "
        "Download or save it again."
    )
