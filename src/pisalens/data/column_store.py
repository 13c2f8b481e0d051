"""Remembers the columns that have been read. That saves time, and changes no answer."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from threading import Lock

from pisalens.data.column_reader import Column, ColumnReader, CountryChoice
from pisalens.data.contents import Contents
from pisalens.data.keys import COUNTRY
from pisalens.data.small_tables import SmallTable


class ColumnStore:
    """The columns of one `ColumnReader`, each read once. Threads may share it."""

    def __init__(self, reader: ColumnReader, known: Mapping[str, Column] | None = None) -> None:
        self._reader, self._lock = reader, Lock()
        # It is replaced and never changed, so that it can be looked at without the lock.
        self._known = known or {}

    def __reduce__(self) -> tuple[type["ColumnStore"], tuple[object, ...]]:
        """A lock cannot be pickled, so a copy gets a new one."""
        return ColumnStore, (self._reader, self._known)

    def get(self, names: Sequence[str]) -> list[Column]:
        """The named columns. Those that are not yet in memory are read in one pass."""
        with self._lock:
            if absent := [name for name in names if name not in self._known]:
                self._known = {**self._known, **self._reader.read(absent, self._known)}
            return [self._known[name] for name in names]

    def copy(self) -> "ColumnStore":
        """A store that starts with these columns, and keeps to itself what it reads."""
        return ColumnStore(self._reader, self._known)

    def with_contents(self, contents: Contents) -> "ColumnStore":
        """An empty store for the same countries in other tables."""
        return ColumnStore(replace(self._reader, contents=contents))

    def with_choices(
        self, countries: CountryChoice | None, difficulties: SmallTable
    ) -> "ColumnStore":
        """The store for some of these countries, or for other item difficulties."""
        reader = replace(self._reader, difficulties=difficulties)
        # Notes tell of the rows and difficulties that a column was read with, so it is read anew.
        known = {name: column for name, column in self._known.items() if not column.notes}
        if countries:
            reader = replace(reader, choices=(*reader.choices, countries))
        if countries and known:
            kept = countries.rows(known[COUNTRY].values, reader.contents)
            known = {name: Column(column.values.filter(kept)) for name, column in known.items()}
        return ColumnStore(reader, known)
