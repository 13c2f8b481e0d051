"""What differs between cycles and studies. Each TOML file here is one cycle.

A file may name one or several others in `extends`, of which the later ones prevail. Files that
start with an underscore exist only for that.
Every key that a file can have is declared in cycle.py, or in a facts.py here or in `design`.
"""

import re
import tomllib
from collections.abc import Mapping, Sequence
from functools import cache, reduce
from pathlib import Path

import msgspec

from pisalens.data.cycles.cycle import OWN_TABLE, Cycle
from pisalens.data.cycles.facts import KnownVariable
from pisalens.design.facts import Facts

__all__ = [
    "OWN_TABLE",
    "Cycle",
    "common_cycle",
    "cycles",
    "cycles_of_study",
    "is_redefined",
    "oecd_members",
    "parse_cycle",
]

TomlTable = dict[str, object]
_FOLDER = Path(__file__).parent


@cache
def cycles() -> dict[str, Cycle]:
    """Every known cycle, by its key."""
    keys = sorted(path.stem for path in _FOLDER.glob("[!_]*.toml"))
    return {key: parse_cycle(key, _read(key)) for key in keys}


def cycles_of_study(study: str) -> list[Cycle]:
    return [cycle for cycle in cycles().values() if cycle.study == study]


def parse_cycle(key: str, table: TomlTable) -> Cycle:
    """The typed facts of a TOML file. An unknown key or a wrong type raises a ValidationError."""
    return msgspec.convert({**table, "key": key}, Cycle, str_keys=True)


def oecd_members(year: int | None) -> tuple[str, ...]:
    """The members in the PISA cycle nearest to a year, by default the latest."""
    listed = [cycle for cycle in cycles().values() if cycle.oecd]
    return min(listed, key=lambda cycle: abs((cycle.year or 0) - (year or 9999))).oecd


def is_redefined(variable: str, earlier: Cycle, later: Cycle) -> bool:
    """Whether a name changed its meaning in the later cycle or in one between."""
    labels = {cycle.variables.get(variable, KnownVariable()).label for cycle in (earlier, later)}
    if earlier.reuses_names and len(labels - {""}) > 1:
        return True
    return any(
        re.fullmatch(cycle.redefines, variable)
        for cycle in cycles_of_study(earlier.study)
        if (earlier.year or 0) < (cycle.year or 0) <= (later.year or 0)
    )


def common_cycle(possible: Sequence[Cycle]) -> Cycle:
    """The cycle of an extract that does not show its year: the facts on which all these agree."""

    def of_both(one: Cycle, other: Cycle) -> Cycle:
        shared = _shared_entries(_fields(one), _fields(other))
        return msgspec.structs.replace(Cycle(""), **shared | {"key": f"{one.key} or {other.key}"})

    return reduce(of_both, possible)


@cache
def _read(key: str) -> TomlTable:
    """A file's table, laid over those of the files which it extends."""
    table = tomllib.loads((_FOLDER / f"{key}.toml").read_text(encoding="utf-8"))
    named = table.pop("extends", [])
    bases = [named] if isinstance(named, str) else named
    return reduce(_merged, [*map(_read, bases), table])


def _merged(base: TomlTable, changes: TomlTable) -> TomlTable:
    merged = dict(base)
    for key, new in changes.items():
        old = base.get(key)
        merged[key] = _merged(old, new) if isinstance(old, dict) and isinstance(new, dict) else new
    return merged


def _fields(facts: Facts) -> dict[str, object]:
    return msgspec.structs.asdict(facts)


def _shared_entries(one: Mapping[str, object], other: Mapping[str, object]) -> dict[str, object]:
    shared = {key: _shared(value, other.get(key)) for key, value in one.items()}
    return {key: value for key, value in shared.items() if value is not None}


def _shared(one: object, other: object) -> object | None:
    """What two facts have in common, or None if that is nothing of use."""
    if one == other:
        return one
    if isinstance(one, Mapping) and isinstance(other, Mapping):
        return _shared_entries(one, other)
    if isinstance(one, Facts) and isinstance(other, type(one)):
        shared = _shared_entries(_fields(one), _fields(other))
        # A Struct's fields without a default come first.
        names = one.__struct_fields__
        required = names[: len(names) - len(type(one).__struct_defaults__)]
        return type(one)(**shared) if shared.keys() >= set(required) else None
    if isinstance(one, tuple) and isinstance(other, tuple):
        # Each rule holds by itself, but half a range or half a list of members would mislead.
        return tuple(rule for rule in one if isinstance(rule, Facts) and rule in other)
    return None
