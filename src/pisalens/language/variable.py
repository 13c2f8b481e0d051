"""What is known about a variable: its label, its codes, and where its values come from."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from enum import Enum
from math import inf

import numpy as np
import polars as pl
from numpy.typing import NDArray

from pisalens.errors import InputError

Code = float | str
Ranges = tuple[tuple[float, float], ...]
Floats = NDArray[np.float64]


class ValueType(Enum):
    NUMBER = "numbers"
    TEXT = "text"
    CONDITION = "true or false"
    """Stored as 1 and 0."""


@dataclass(frozen=True, eq=False)
class ByRow:
    """A Polars expression, which knows the inputs under `names`."""

    expression: pl.Expr
    names: tuple[str, ...]


@dataclass(frozen=True)
class ByCountry:
    """A function of a country's values, full weights and school numbers."""

    function: Callable[[Floats, Floats, NDArray[np.int64] | None], Floats]
    is_centred: bool = False
    """Whether it measures from the country's own mean."""


@dataclass(frozen=True)
class Cut:
    """Groups that hold equal shares of the weight, cut anew under each replicate."""

    count: int


@dataclass(frozen=True)
class Derivation:
    step: ByRow | ByCountry | Cut
    inputs: tuple["Variable", ...]
    type: ValueType
    note: str = ""
    """What was assumed."""


@dataclass(frozen=True)
class Variable:
    name: str
    label: str = ""
    value_labels: Mapping[Code, str] = field(default_factory=dict)
    """Labels of valid and missing codes alike."""
    missing: Ranges = ()
    """Inclusive ranges of the codes that stand for no answer."""
    pvs: tuple[str, ...] = ()
    """The columns of a set of plausible values; empty for an ordinary variable."""
    short_label: str = ""
    levels: tuple[str, ...] = ()
    """For a column of text, its answers from lowest to highest, if their order is known."""
    derivation: Derivation | None = field(default=None, compare=False, repr=False)
    """How it is computed; None if the data hold it."""

    @property
    def columns(self) -> tuple[str, ...]:
        return self.pvs or (self.name,)

    @property
    def title(self) -> str:
        """What a figure calls it."""
        return self.short_label or self.label or self.name

    @property
    def categories(self) -> dict[Code, str]:
        """The labelled codes that are answers."""
        return {code: text for code, text in self.value_labels.items() if not self.is_missing(code)}

    @property
    def has_valid_range(self) -> bool:
        """Whether all values outside some range count as missing, for want of declared codes."""
        return len(self.missing) > 1 and self.missing[0][0] == -inf and self.missing[1][1] == inf

    @property
    def is_condition(self) -> bool:
        return bool(self.derivation and self.derivation.type is ValueType.CONDITION)

    @property
    def is_cut(self) -> bool:
        """Whether it numbers groups of equal size, as `escs_quarter` does."""
        return bool(self.derivation and isinstance(self.derivation.step, Cut))

    def is_missing(self, code: Code) -> bool:
        try:
            return any(low <= float(code) <= high for low, high in self.missing)
        except ValueError:
            return False

    def label_of(self, code: Code) -> str:
        """The value label of a code, or the code as text."""
        return self.value_labels.get(code) or code_text(code)

    def labels_of(self, codes: list[Code]) -> list[str]:
        """A distinct label for each code; codes that share a label show their number too."""
        labels = [self.label_of(code) for code in codes]
        if len(set(labels)) == len(labels):
            return labels
        return [
            f"{label} ({code_text(code)})" if labels.count(label) > 1 else label
            for code, label in zip(codes, labels, strict=True)
        ]

    def in_order(self, codes: Iterable[Code]) -> list[Code]:
        """Numbers by size; text in the order of the answers, or else of the alphabet."""
        places = {level.strip(): place for place, level in enumerate(self.levels)}
        return sorted(codes, key=lambda code: (places.get(str(code), len(places)), code))


def code_text(code: Code) -> str:
    return code if isinstance(code, str) else f"{code:.12g}"


def with_inputs(variables: Iterable[Variable]) -> list[Variable]:
    """The variables and all that they are computed from, each after its own inputs."""
    found: dict[str, Variable] = {}

    def visit(variable: Variable) -> None:
        if variable.name not in found:
            for each in variable.derivation.inputs if variable.derivation else ():
                visit(each)
            found[variable.name] = variable

    for variable in variables:
        visit(variable)
    return list(found.values())


def stored_behind(variables: Iterable[Variable]) -> list[Variable]:
    """The data's own variables that some variables rest on."""
    return [variable for variable in with_inputs(variables) if not variable.derivation]


def pv_count(variables: Iterable[Variable]) -> int:
    counts = {v.name: len(v.pvs) for v in variables if len(v.pvs) > 1}
    if len(set(counts.values())) > 1:
        raise InputError(
            f"Plausible values are paired by number, but their counts differ: {counts}."
        )
    return max(counts.values(), default=1)
