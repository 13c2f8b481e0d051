"""Keeps a large table's replicate weights side by side, as every statistic needs them.

They are most of what a question reads. From here they are mapped into memory as they are.
"""

from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

import numpy as np
import polars as pl

from pisalens.data.cache.entries import Shelf
from pisalens.data.cache.folder import COLUMNS, cache_folder
from pisalens.data.cache.packs import read_pack, write_pack
from pisalens.data.stamps import code_digest, digest
from pisalens.data.table import Table
from pisalens.design.pooling import Floats
from pisalens.errors import listing

SMALLEST_TABLE = 2**25
"""In bytes. The weights of a smaller one are lined up in no time."""
ROWS, WEIGHTS = "rows", "weights"


class KeptWeights:
    """The cache's entry for some weights of a table, if its files and their size allow one."""

    def __init__(self, table: Table, names: Sequence[str], *, is_for_all: bool) -> None:
        """Weights that are not for all countries would serve few questions, and are not kept."""
        self._is_for_all = is_for_all
        self._sources, self._names = table.sources, list(names)
        self._shelf = _shelf(table) if names else None

    @property
    def own_columns(self) -> set[str]:
        """The replicates, if `keep` is to take them, so that the cache need not hold them twice."""
        return set(self._names[1:]) if self._shelf and self._is_for_all else set()

    @property
    def is_likely(self) -> bool:
        """Whether `recall` can be expected to find them. This needs no column to be read first."""
        return bool(self._shelf and self._shelf.entries(digest(self._names)))

    def recall(self, rows: pl.Series) -> Floats | None:
        """The weights of some rows, if those are among the rows that were kept."""
        if not self._shelf:
            return None
        try:
            _, (kept_rows, values) = read_pack(self._path(self._shelf), [ROWS, WEIGHTS])
        except OSError:
            return None
        weights = values.to_numpy().reshape(len(kept_rows), len(self._names))
        if rows.equals(kept_rows):
            return weights
        held, wanted = kept_rows.to_numpy(), rows.to_numpy()
        places = np.full(max(held.max(initial=0), wanted.max(initial=0)) + 1, -1)
        places[held] = np.arange(len(held))
        return weights[places[wanted]] if (places[wanted] >= 0).all() else None

    def keep(self, rows: pl.Series, weights: Floats) -> None:
        if self._shelf and self._is_for_all:
            columns = [rows.alias(ROWS), pl.Series(WEIGHTS, weights.ravel())]
            with suppress(OSError):
                self._shelf.prepare()
                write_pack(self._path(self._shelf), columns)

    def _path(self, shelf: Shelf) -> Path:
        selections = [source.selection for source in self._sources]
        return shelf.path(f"{digest(self._names)}-{digest(selections)}")


def _shelf(table: Table) -> Shelf | None:
    folder, sources = cache_folder(), table.sources
    if not folder or sum(source.size for source in sources) < SMALLEST_TABLE:
        return None
    if None in (states := [source.state for source in sources]):
        return None
    origin = f"The weights of {listing((source.origin for source in sources), 1)}"
    return Shelf(folder / COLUMNS, origin, digest(states, code_digest(Path(__file__).parent)))
