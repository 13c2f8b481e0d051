"""A part of an expression on its way to becoming a variable, and where its names are looked up."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from typing import Protocol

import polars as pl

from pisalens.errors import InputError
from pisalens.language.variable import (
    ByCountry,
    ByRow,
    Code,
    Cut,
    Derivation,
    ValueType,
    Variable,
    pv_count,
)

TRUTH_LABELS: Mapping[Code, str] = {0.0: "false", 1.0: "true"}
MOST_NUMBERED_ANSWERS = 20
_DTYPES = {ValueType.TEXT: pl.String, ValueType.NUMBER: pl.Float64, ValueType.CONDITION: pl.Float64}


class Scope(Protocol):
    """What the language needs to know of the data."""

    def has(self, name: str) -> bool: ...

    def named(self, name: str) -> Variable:
        """A stored or defined variable."""

    def type_of(self, variable: Variable) -> ValueType: ...

    def distinct(self, variable: Variable) -> list[Code]:
        """The values that occur, in their order."""

    def codes_for(self, variable: Variable, text: str) -> list[Code]:
        """The values that a label, a spelling or a country's name stands for."""

    def answer_order(self, variable: Variable) -> list[Code] | None:
        """Text from lowest to highest, or none if that is unknown. None for ordinary numbers."""


@dataclass(frozen=True)
class Input:
    variable: Variable
    type: ValueType


@dataclass(frozen=True, eq=False)
class Value:
    text: str
    expression: pl.Expr
    """Over the columns of `inputs`. Conditions are 1 and 0 here too."""
    type: ValueType | None
    """None for NULL, which fits any."""
    inputs: Mapping[str, Input] = field(default_factory=dict)
    value_labels: Mapping[Code, str] = field(default_factory=dict)
    levels: tuple[str, ...] = ()
    whole: Variable | None = None
    """The variable, if it is just that."""
    note: str = ""

    @classmethod
    def of(cls, variable: Variable, scope: Scope) -> "Value":
        # A column's own name could be anything, even a pattern that Polars would expand.
        column = f"v{variable.name.encode(errors='replace').hex()}"
        kind = scope.type_of(variable)
        return cls(
            variable.name,
            pl.col(column),
            kind,
            {column: Input(variable, kind)},
            variable.categories,
            variable.levels,
            whole=variable,
        )

    @classmethod
    def combined(cls, text: str, expression: pl.Expr, parts: Iterable["Value"]) -> "Value":
        """An expression over some values, which is tried on no rows to find its type."""
        parts = list(parts)
        value = typed(text, expression, {n: i for part in parts for n, i in part.inputs.items()})
        return replace(value, note=" ".join(dict.fromkeys(filter(None, (p.note for p in parts)))))

    @property
    def numbers(self) -> pl.Expr:
        if self.type is ValueType.TEXT:
            raise InputError(f"{self.text} holds text, but numbers are needed.")
        return self.expression.cast(pl.Float64) if self.type is None else self.expression

    @property
    def truth(self) -> pl.Expr:
        if self.type not in (ValueType.CONDITION, None):
            raise InputError(f"{self.text!r} must be true or false for each row, as ESCS < 0 is.")
        return self.expression.cast(pl.Boolean)

    def variable(self) -> Variable:
        if self.whole:
            return self.whole
        step = ByRow(self.expression, tuple(self.inputs))
        inputs = [each.variable for each in self.inputs.values()]
        variable = derived(self.text, step, inputs, self.type or ValueType.NUMBER, self.note)
        labels = TRUTH_LABELS if self.type is ValueType.CONDITION else self.value_labels
        return replace(variable, value_labels=labels, levels=self.levels)


def typed(text: str, expression: pl.Expr, inputs: Mapping[str, Input]) -> Value:
    schema = {name: _DTYPES[each.type] for name, each in inputs.items()}
    try:
        dtype = pl.DataFrame(schema=schema).select(expression).to_series().dtype
    except pl.exceptions.PolarsError as error:
        raise not_applicable(text, error) from error
    if dtype == pl.Null:
        return Value(text, expression, None, inputs)
    if dtype == pl.Boolean or dtype.is_numeric():
        kind = ValueType.CONDITION if dtype == pl.Boolean else ValueType.NUMBER
    elif dtype in (pl.String, pl.Categorical, pl.Enum):
        kind = ValueType.TEXT
    else:
        raise InputError(f"{text!r} gives neither numbers nor text.")
    if dtype != _DTYPES[kind]:
        expression = expression.cast(_DTYPES[kind])
    levels = tuple(dtype.categories) if isinstance(dtype, pl.Enum) else ()
    return Value(text, expression, kind, inputs, levels=levels)


def derived(
    name: str,
    step: ByRow | ByCountry | Cut,
    inputs: Iterable[Variable],
    type: ValueType = ValueType.NUMBER,
    note: str = "",
) -> Variable:
    """A computed variable. It has a plausible value for each of those of its inputs."""
    inputs = tuple(inputs)
    pvs = pv_columns(name, pv_count(inputs))
    return Variable(name, pvs=pvs, derivation=Derivation(step, inputs, type, note))


def pv_columns(name: str, count: int) -> tuple[str, ...]:
    return tuple(f"{name} #{number + 1}" for number in range(count)) if count > 1 else ()


def refuse_spoilt_numbers(name: str, texts: Iterable[Code]) -> None:
    """One mistyped cell makes text of a column of numbers, and the error should show that cell."""
    held = pl.Series(list(texts), dtype=pl.String)
    odd = held.filter(held.str.replace(",", ".").cast(pl.Float64, strict=False).is_null())
    if len(odd) and len(held) - len(odd) > MOST_NUMBERED_ANSWERS:
        raise InputError(
            f"{name} holds numbers, but also text such as {odd[0]!r}. Correct that in the file. "
            f"In a formula, C({name}) takes it as categories."
        )


def not_applicable(text: str, error: BaseException) -> InputError:
    return InputError(f"{text!r} cannot be applied: {(str(error).splitlines() or [''])[0]}.")
