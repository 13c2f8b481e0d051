"""A table in a slow format, of which only the columns that the cache lacks are read."""

from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import contextmanager, suppress
from contextvars import ContextVar

import polars as pl

from pisalens.data.readers.likely import Ahead, likely_columns
from pisalens.data.readers.source import FileSource
from pisalens.errors import InputError

Pass = Callable[[Sequence[str]], pl.DataFrame]
_kept_elsewhere: ContextVar[Collection[str]] = ContextVar("kept_elsewhere", default=())


@contextmanager
def kept_elsewhere(columns: Collection[str]) -> Iterator[None]:
    """Within the block, these columns are read but not kept: the caller keeps them in its way."""
    token = _kept_elsewhere.set(columns)
    try:
        yield
    finally:
        _kept_elsewhere.reset(token)


class SlowSource(FileSource):
    _layout: object = None
    """All that its values depend on, apart from the file and the reader's code."""

    @property
    def state(self) -> object:
        with self._reading():
            return self._keeper.state, self._layout

    def _kept(
        self,
        columns: Sequence[str],
        read: Pass,
        ahead: Ahead | None = likely_columns,
        kind: str = "",
    ) -> pl.DataFrame:
        """What `read` gives, from the cache where it can be.

        Args:
            columns: Those that are wanted.
            read: A pass over the file.
            ahead: Which others to keep, since a pass costs little more with them.
            kind: Tells several ways of reading the same columns apart.
        """
        keeper, what = self._keeper, (self._layout, kind)
        if not keeper.is_on:
            frame = read(columns)
            keeper.check_unchanged(thoroughly=True)
            return frame
        with self._reading():
            recalled = keeper.recall(what, columns)
        found = recalled.columns
        if absent := [name for name in columns if name not in found]:
            had = recalled.held.union(absent)
            likely = ahead(self.variables.keys(), bool(recalled.held)) if ahead else []
            frame = _read_with_spares(read, absent, [name for name in likely if name not in had])
            own = [column for column in frame if column.name not in _kept_elsewhere.get()]
            keeper.keep(what, own, self.notes)
            found |= frame.to_dict()
        else:
            self.notes = recalled.notes
        return pl.DataFrame([found[name] for name in columns])


def _read_with_spares(read: Pass, wanted: list[str], spares: list[str]) -> pl.DataFrame:
    """A fault in a column that nobody asked for must stop nothing."""
    if spares:
        with suppress(InputError):
            return read([*wanted, *spares])
    return read(wanted)
