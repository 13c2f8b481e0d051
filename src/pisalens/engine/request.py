"""A request says what to compute. Where and how it runs is no part of it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from enum import Enum
from typing import ClassVar, Self, cast

from pisalens.data.loading import Data
from pisalens.errors import InputError, nearest
from pisalens.language.definitions import parse_definitions
from pisalens.options import REQUIRED, Names, Option, Options, option, options_of, per_class


class Takes(Enum):
    """How many datasets come before a request's own arguments."""

    NO_DATA = 0
    DATA = 1
    SEVERAL = 2


@dataclass(frozen=True, kw_only=True)
class Running(Options):
    """What belongs to one run, and never changes a result. No run.json can choose these."""

    section: ClassVar[str] = "Running"

    jobs: int | None = option(None, "Cores to use; all by default.")
    scheduler: str | None = option(None, "The address of a Dask scheduler to run the tasks on.")
    out: str | None = option(None, "A folder to save the report, tables and figures into.")
    figures: Names = option("svg", "Figure formats to save beside SVG: pdf, png.")
    table: str | None = option(
        None, "Also write a table for a manuscript into this .docx, .tex, .md, .html or .xlsx file."
    )
    digits: int | None = option(
        None,
        "The decimals in that table. By default, they follow the standard errors.",
        within=(0, 12),
    )


@dataclass(frozen=True, kw_only=True)
class Request(Options):
    """Each subclass is a command, and a function of the same name. Its docstring is their help."""

    takes: ClassVar[Takes] = Takes.DATA
    runs_with: ClassVar[tuple[str, ...]] = ()
    """The options of `Running` that it has a use for."""
    views: ClassVar[str] = ""
    """Where its result's figures and findings are, as `module:name`."""

    passed: Mapping[str, object] = field(default_factory=dict)
    """The values given for the options that `passes` lists."""

    def run(self, data: Sequence[Data], running: Running) -> object:
        raise NotImplementedError

    @classmethod
    def command(cls) -> str:
        return cls.__name__.lower()

    @classmethod
    def recorded_as(cls) -> str:
        """The command in its run.json."""
        return cls.command()

    @classmethod
    def passes(cls) -> Mapping[str, Option]:
        """Options that others declare, which it hands on: those of a wrapped statistic, say."""
        return {}

    @classmethod
    def options(cls) -> dict[str, Option]:
        """Everything that can be set, by name. An option that is handed on is None until then."""
        own = options_of(cls)
        passed = {
            n: replace(each, default=None) for n, each in cls.passes().items() if n not in own
        }
        return {**own, **passed}

    @classmethod
    def from_settings(cls, given: Mapping[str, object]) -> Self:
        """The request with these values, from Python, the command line or a run.json alike."""
        own = options_of(cls)
        handed_on = {name: v for name, v in given.items() if name not in own}
        known = cls.options() if handed_on else own
        for name in handed_on.keys() - known.keys():
            choices = [*known, *cls.runs_with]
            raise InputError(f"`{cls.command()}` has no option {name!r}. {nearest(name, choices)}")
        for name in _required(cls) - given.keys():
            raise InputError(f"`{cls.command()}` needs its {name}: {own[name].help}")
        passed = {n: known[n].checked(value) for n, value in handed_on.items() if value is not None}
        return cls(**{name: v for name, v in given.items() if name in own}, passed=passed)

    @classmethod
    def repeating(
        cls, earlier: Mapping[str, object], changes: Mapping[str, object]
    ) -> dict[str, object]:
        """The settings of an earlier run, with the user's changes."""
        merged = {**earlier, **changes}
        if isinstance(recorded := earlier.get("define"), Mapping) and "define" in changes:
            # The recorded options may rest on the recorded definitions.
            added = parse_definitions(cast("Sequence[str]", changes["define"]))
            merged["define"] = {**recorded, **added}
        return merged

    def settings(self) -> dict[str, object]:
        """The values from which `from_settings` makes this request again."""
        return {**self.values(), **self.passed}


@per_class
def _required(kind: type[Request]) -> set[str]:
    return {name for name, each in options_of(kind).items() if each.default is REQUIRED}
