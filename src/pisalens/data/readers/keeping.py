"""Keeps what is read from a file in a slow format, so that the next run need not read it."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cache, cached_property
from importlib.util import find_spec
from pathlib import Path

import polars as pl

from pisalens.data.archives import File, changed
from pisalens.data.cache.entries import Shelf, recall
from pisalens.data.cache.folder import COLUMNS, cache_folder
from pisalens.data.cache.packs import read_pack, write_pack
from pisalens.data.stamps import Stamp, Status, code_digest, digest, status_tells

SMALLEST_KEPT = 2**20
"""A smaller file is read too quickly to be worth an entry, unless its format is very slow."""
LIBRARIES = ("polars", "polars_readstat", "fastexcel", "rdata")


@dataclass
class Recalled:
    """Some of a table's columns, from the cache."""

    columns: dict[str, pl.Series] = field(default_factory=dict)
    notes: Sequence[str] = ()
    held: set[str] = field(default_factory=set)
    """The names of all that the cache holds."""


class Keeper:
    """One file as it was when it was opened, and the cache's entries for that state of it."""

    def __init__(self, file: File, smallest: int | None = None) -> None:
        """Nothing is kept of a file under `smallest` bytes."""
        self.file, self._status = file, Status.of(file.location)
        self._is_worth_it = file.size >= (SMALLEST_KEPT if smallest is None else smallest)
        self._stamp: Stamp | None = None

    @property
    def is_on(self) -> bool:
        return self._is_worth_it and cache_folder() is not None

    @property
    def is_at_hand(self) -> bool:
        """Whether its entries can be found without reading the whole file for its hash."""
        return self.is_on and (bool(self.file.member) or status_tells(self.file.location))

    def check_unchanged(self, *, thoroughly: bool = False) -> None:
        """Columns are matched by position, so those of a file that has changed must not mix in."""
        path = self.file.location
        with suppress(FileNotFoundError, NotADirectoryError):
            stamp = self._stamp if thoroughly else None
            if Status.of(path) == self._status and (not stamp or stamp.still_fits(path)):
                return
        raise changed(self.file.name)

    def has(self, what: object) -> bool:
        """Whether `described` is likely to have nothing to do."""
        return bool((shelf := self._shelf) and shelf.entries(digest(what)))

    def described(self, what: object, describe: Callable[[], bytes]) -> bytes:
        """What `describe` tells of the file, such as its variables."""
        if not (shelf := self._shelf):
            return describe()
        if (content := recall(shelf.path(digest(what)))) is None:
            content = describe()
            self.check_unchanged(thoroughly=True)
            shelf.keep(digest(what), content)
        return content

    def recall(self, what: object, wanted: Sequence[str]) -> Recalled:
        """Those of the wanted columns that were kept under `what`."""
        found = Recalled()
        for path in shelf.entries(f"{digest(what)}-") if (shelf := self._shelf) else []:
            try:
                pack, columns = read_pack(path, [n for n in wanted if n not in found.columns])
            except OSError:
                continue
            found.columns |= {column.name: column for column in columns}
            found.held |= pack.places.keys()
            found.notes = pack.notes
        return found

    def keep(self, what: object, columns: Sequence[pl.Series], notes: Sequence[str] = ()) -> bool:
        """Keep some columns, and tell whether that was possible."""
        if not (shelf := self._shelf):
            return False
        self.check_unchanged(thoroughly=True)
        names = [column.name for column in columns]
        try:
            shelf.prepare()
            write_pack(shelf.path(f"{digest(what)}-{digest(names)}"), columns, notes)
        except OSError:
            return False
        return True

    @property
    def _shelf(self) -> Shelf | None:
        folder = cache_folder()
        if not (folder and self._is_worth_it):
            return None
        return Shelf(folder / COLUMNS, self.file.origin, self.state)

    @cached_property
    def state(self) -> object:
        """Equal only for the same content, read by the same code."""
        if self.file.member:
            return self.file.member_state, _readers_version()
        self._stamp = Stamp.of(self.file.location)
        self.check_unchanged()
        return self._stamp.key, self.file.name, _readers_version()


@cache
def _readers_version() -> str:
    """A digest that changes with any line of the readers, and with their libraries."""
    specs = filter(None, map(find_spec, LIBRARIES))
    installed = [Status.of(Path(spec.origin))[:2] for spec in specs if spec.origin]
    readers = Path(__file__).parent
    return digest(installed, code_digest(readers), code_digest(readers.with_name("cache")))
