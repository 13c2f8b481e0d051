"""R's .rds, .rda and .RData files, converted once into the cache.

Only a whole file can be parsed, and the parser alone takes a second to import.
"""

import json
from collections.abc import Sequence
from functools import lru_cache, partial
from pathlib import Path
from typing import Any

import polars as pl

from pisalens.data.archives import File
from pisalens.data.cache import cached_file, is_cached
from pisalens.data.readers.source import FileSource, Source, reading
from pisalens.language.variable import Variable


def r_sources(file: File) -> list[Source]:
    """A source for each data frame in the file."""
    with reading(file.name):
        index = cached_file(_codebook(file), file.stamp, ".json", partial(_index, file))
    frames = _frames(index.read_bytes())
    return [
        RSource(file, place, name if len(frames) > 1 else "", variables)
        for place, (name, variables) in enumerate(frames)
    ]


def is_converted(file: File) -> bool:
    return is_cached(_codebook(file), file.stamp, ".json")


def _codebook(file: File) -> str:
    return f"{file.origin}, codebook"


@lru_cache(maxsize=4)
def _frames(index: bytes) -> list[tuple[str, list[Variable]]]:
    """Each frame's name and variables. The countries of one download share them."""
    return [(name, [*map(_from_json, variables)]) for name, variables in json.loads(index)]


class RSource(FileSource):
    def __init__(self, file: File, place: int, part: str, variables: list[Variable]) -> None:
        super().__init__(file, part)
        self._place = place
        self._index(variables)
        self._positions = {v.name.strip().upper(): n for n, v in enumerate(variables)}

    def read(self, columns: Sequence[str], *, keep_codes: bool = False) -> pl.DataFrame:
        with self._reading():
            return self._scan(columns).collect()

    def head(self, columns: Sequence[str]) -> pl.DataFrame:
        with self._reading():
            return self._scan(columns).head(5).collect()

    def _scan(self, columns: Sequence[str]) -> pl.LazyFrame:
        scan = pl.scan_parquet(_converted(self.file, self._place), glob=False)
        return scan.select(pl.col(str(self._positions[name])).alias(name) for name in columns)


def _index(file: File, target: Path) -> None:
    """Write each frame's name and variables, and keep its columns while they are at hand."""
    from pisalens.data.readers.r_objects import read_frames

    frames = read_frames(file.path())
    for place, each in enumerate(frames):
        _converted(file, place, each.frame)
    listed = [(each.name, [*map(_to_json, each.variables)]) for each in frames]
    target.write_text(json.dumps(listed), encoding="utf-8")


def _converted(file: File, place: int, frame: pl.DataFrame | None = None) -> Path:
    def write(target: Path) -> None:
        from pisalens.data.readers.r_objects import read_frames

        found = read_frames(file.path())[place].frame if frame is None else frame
        found.write_parquet(target, compression="lz4", statistics=False)

    return cached_file(f"{file.origin}, table {place + 1}", file.stamp, ".parquet", write)


def _to_json(variable: Variable) -> dict[str, Any]:
    # JSON's keys are always text, so the labels go as pairs.
    return {**vars(variable), "value_labels": [*variable.value_labels.items()]}


def _from_json(entry: dict[str, Any]) -> Variable:
    return Variable(
        name=entry["name"],
        label=entry["label"],
        value_labels=dict(entry["value_labels"]),
        missing=tuple((low, high) for low, high in entry["missing"]),
        levels=tuple(entry["levels"]),
    )
