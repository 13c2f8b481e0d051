"""A file's tables and their variables, as bytes that the cache can keep."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache

import msgspec

from pisalens.language.variable import Code, Ranges, Variable


@dataclass(frozen=True)
class Described:
    name: str
    variables: Sequence[Variable]
    rows: int = 0


class _Stored(msgspec.Struct, array_like=True):
    name: str
    label: str
    value_labels: dict[Code, str]
    missing: Ranges
    levels: tuple[str, ...]


def encode_tables(tables: Sequence[Described]) -> bytes:
    def encode(variables: Sequence[Variable]) -> bytes:
        return msgspec.msgpack.encode(
            [_Stored(v.name, v.label, dict(v.value_labels), v.missing, v.levels) for v in variables]
        )

    return msgspec.msgpack.encode([(t.name, encode(t.variables), t.rows) for t in tables])


def decode_tables(content: bytes) -> list[Described]:
    tables = msgspec.msgpack.decode(content, type=list[tuple[str, bytes, int]])
    return [Described(name, _variables(variables), rows) for name, variables, rows in tables]


@lru_cache(maxsize=4)
def _variables(content: bytes) -> list[Variable]:
    """The countries of one download share them."""
    return [
        Variable(each.name, each.label, each.value_labels, each.missing, levels=each.levels)
        for each in msgspec.msgpack.decode(content, type=list[_Stored])
    ]
