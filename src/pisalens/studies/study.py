"""What the results of all studies have in common."""

from collections.abc import Mapping
from dataclasses import dataclass, field, fields, replace
from typing import Any, TypeVar

import polars as pl

from pisalens.data.dataset import Dataset
from pisalens.display import Displayable
from pisalens.errors import InputError, choose, nearest

Protocol = TypeVar("Protocol", bound=Any)


@dataclass(frozen=True)
class Run:
    """How a result came about: what run.json records."""

    command: str
    settings: Mapping[str, Any]
    """Keyword arguments, as JSON values, with which the function repeats the run."""
    source: str = ""
    """The data's title, which also says when they are simulated."""
    inputs: tuple[Mapping[str, Any], ...] = ()
    country_names: Mapping[str, str] = field(default_factory=dict)

    @classmethod
    def of(cls, command: str, data: Dataset, settings: Mapping[str, Any]) -> "Run":
        names = {code: data.country_name(code) for code in data.countries}
        return cls(command, {**data.options, **settings}, data.title, tuple(data.inputs), names)


@dataclass(frozen=True, repr=False, kw_only=True)
class Study(Displayable):
    """Each field that holds a frame is one of the study's tables, saved under the field's name."""

    run: Run
    notes: tuple[str, ...] = ()
    """Everything that was dropped, flagged or left out, as sentences."""

    @property
    def tables(self) -> dict[str, pl.DataFrame]:
        values = {entry.name: getattr(self, entry.name) for entry in fields(self)}
        return {name: value for name, value in values.items() if isinstance(value, pl.DataFrame)}


def configure(
    presets: Mapping[str, Protocol], protocol: str, changes: Mapping[str, Any]
) -> Protocol:
    """A protocol's frozen settings, with the user's changes; None leaves a setting as it is."""
    preset = presets[choose("protocol", protocol, presets)]
    known = [entry.name for entry in fields(preset)]
    for name in changes.keys() - known:
        raise InputError(f"There is no setting {name!r}. {nearest(name, known)}")
    return replace(preset, **{name: value for name, value in changes.items() if value is not None})
