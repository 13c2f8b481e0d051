"""R's .rds, .rda and .RData files.

Only a whole file can be parsed, and the parser alone takes a second to import. So all columns go
into the cache at once, whatever the file's size.
"""

from collections.abc import Sequence

import polars as pl

from pisalens.data.archives import File
from pisalens.data.readers.described import Described, decode_tables, encode_tables
from pisalens.data.readers.keeping import Keeper
from pisalens.data.readers.likely import every_column
from pisalens.data.readers.slow_source import SlowSource
from pisalens.data.readers.source import Source, reading

TABLES = "tables"


def r_sources(file: File) -> list[Source]:
    """A source for each data frame in the file."""
    not_kept: dict[int, pl.DataFrame] = {}

    def describe() -> bytes:
        parsed = _parse(file)
        for place, (_, frame) in enumerate(parsed):
            if not keeper.keep((place, ""), frame.get_columns()):
                not_kept[place] = frame
        return encode_tables([table for table, _ in parsed])

    with reading(file.name):
        keeper = Keeper(file, smallest=0)
        tables = decode_tables(keeper.described(TABLES, describe))
    return [
        RSource(keeper, place, table, len(tables) > 1, not_kept.get(place))
        for place, table in enumerate(tables)
    ]


def awaits_conversion(file: File) -> bool:
    """Whether the cache would take the file's columns, and does not have them."""
    with reading(file.name):
        keeper = Keeper(file, smallest=0)
        return keeper.is_on and not keeper.has(TABLES)


class RSource(SlowSource):
    def __init__(
        self,
        keeper: Keeper,
        place: int,
        table: Described,
        is_one_of_many: bool,
        frame: pl.DataFrame | None,
    ) -> None:
        """`frame` holds the columns that the cache could not take."""
        super().__init__(keeper, table.name if is_one_of_many else "")
        self._place, self._frame = place, frame
        self._layout = place
        self._index(table.variables)

    def read(self, columns: Sequence[str], *, keep_codes: bool = False) -> pl.DataFrame:
        if self._frame is None:
            return self._kept(columns, self._read, every_column)
        self._keeper.check_unchanged()
        return self._frame[list(columns)]

    def head(self, columns: Sequence[str]) -> pl.DataFrame:
        return self.read(columns).head(5)

    def _read(self, columns: Sequence[str]) -> pl.DataFrame:
        with self._reading():
            _, self._frame = _parse(self.file)[self._place]
        return self._frame[list(columns)]


def _parse(file: File) -> list[tuple[Described, pl.DataFrame]]:
    """Each data frame, with its columns under their upper-case names."""
    from pisalens.data.readers.r_objects import read_frames

    parsed = []
    for each in read_frames(file.path()):
        names = (variable.name.strip().upper() for variable in each.variables)
        frame = pl.DataFrame(dict(zip(names, each.frame, strict=True)))
        parsed.append((Described(each.name, each.variables), frame))
    return parsed
