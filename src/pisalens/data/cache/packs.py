"""The columns of one pass over a file, in an entry that maps straight into memory.

Each column has a checksum of its own, so that reading a few costs no more than those few. The
table of contents comes last, and then its length.
"""

import io
import mmap
from collections.abc import Collection, Iterable, Sequence
from enum import Enum
from pathlib import Path

import msgspec
import numpy as np
import polars as pl
from xxhash import xxh3_64_intdigest

from pisalens.data.cache.entries import (
    check_room,
    drafting,
    mark_used,
    open_entry,
    sealed,
    unsealed,
)
from pisalens.data.cache.folder import remove
from pisalens.data.stamps import is_local

ALIGNMENT, LENGTH_BYTES = 64, 8
SMALLEST_MAPPED = 2**25
"""Each mapping keeps a file open, and a download may have hundreds of small ones."""
NO_CODE = 255
_CODE_VALUES = np.append(np.arange(float(NO_CODE)), np.nan)


class _Form(Enum):
    FLOATS = 0
    """Eight bytes each, with NaN for null."""
    CODES = 1
    """Floats that are small whole numbers, as most answers are, in a byte each."""
    ARROW = 2


class _Place(msgspec.Struct, array_like=True):
    start: int
    length: int
    checksum: int
    form: _Form
    has_nulls: bool


class Pack(msgspec.Struct, array_like=True):
    """A table of contents."""

    places: dict[str, _Place]
    notes: tuple[str, ...]
    """Which of the file's rows were left out."""


def write_pack(path: Path, columns: Sequence[pl.Series], notes: Sequence[str] = ()) -> None:
    with drafting(path.parent) as draft:
        check_room(path.parent, int(sum(column.estimated_size() for column in columns)))
        stream, places = draft.stream, {}
        for column in columns:
            form, content = _encoded(column)
            checksum = xxh3_64_intdigest(content)
            places[column.name] = _Place(
                stream.tell(), content.nbytes, checksum, form, column.has_nulls()
            )
            stream.write(content)
            stream.write(bytes(-content.nbytes % ALIGNMENT))
        contents = sealed(msgspec.msgpack.encode(Pack(places, tuple(notes))), path)
        stream.write(contents + len(contents).to_bytes(LENGTH_BYTES, "little"))
        draft.publish(path)


def read_pack(path: Path, wanted: Collection[str]) -> tuple[Pack, list[pl.Series]]:
    """What a pack holds, and those of the wanted columns that are among it.

    Raises:
        OSError: If it is absent or damaged.
    """
    with open_entry(path) as stream:
        pack = _contents(stream, path)
        places = {name: pack.places[name] for name in wanted if name in pack.places}
        if not places:
            return pack, []
        contents = _load(stream, places.values(), path)
    mark_used(path)
    columns = []
    for (name, place), content in zip(places.items(), contents, strict=True):
        if xxh3_64_intdigest(content) != place.checksum:
            raise _damaged(path)
        columns.append(_decoded(name, place, content))
    return pack, columns


def _contents(stream: io.BufferedReader, path: Path) -> Pack:
    end = stream.seek(0, io.SEEK_END) - LENGTH_BYTES
    stream.seek(max(end, 0))
    if (length := int.from_bytes(stream.read(), "little")) > end:
        raise _damaged(path)
    stream.seek(end - length)
    if (contents := unsealed(stream.read(length), path)) is None:
        raise _damaged(path)
    return msgspec.msgpack.decode(contents, type=Pack)


def _damaged(path: Path) -> OSError:
    remove(path)
    return OSError(f"{path} is damaged")


def _load(stream: io.BufferedReader, places: Iterable[_Place], path: Path) -> list[memoryview]:
    """A mapped file outlives its removal, but not on a network drive, where it is read instead."""
    if stream.seek(0, io.SEEK_END) >= SMALLEST_MAPPED and is_local(path):
        whole = memoryview(mmap.mmap(stream.fileno(), 0, access=mmap.ACCESS_READ))
        return [whole[place.start : place.start + place.length] for place in places]
    contents = []
    for place in places:
        stream.seek(place.start)
        contents.append(memoryview(stream.read(place.length)))
    return contents


def _encoded(column: pl.Series) -> tuple[_Form, memoryview]:
    if column.dtype == pl.Float64:
        values = column.to_numpy()
        if not column.is_nan().any():
            # The first rows settle it for weights and scores.
            if _are_codes(values[:100]) and _are_codes(values):
                return _Form.CODES, np.fmin(values, NO_CODE).astype(np.uint8).data
            return _Form.FLOATS, values.data
    stream = io.BytesIO()
    column.to_frame().rechunk().write_ipc(stream)
    return _Form.ARROW, stream.getbuffer()


def _are_codes(values: np.ndarray) -> bool:
    is_code = (values == np.floor(values)) & (values < NO_CODE) & ~np.signbit(values)
    return bool((is_code | np.isnan(values)).all())


def _decoded(name: str, place: _Place, content: memoryview) -> pl.Series:
    if place.form is _Form.ARROW:
        return pl.read_ipc(bytes(content)).to_series()
    if place.form is _Form.CODES:
        values = _CODE_VALUES.take(np.frombuffer(content, np.uint8))
    else:
        values = np.frombuffer(content, np.float64)
    return pl.Series(name, values, nan_to_null=place.has_nulls)
