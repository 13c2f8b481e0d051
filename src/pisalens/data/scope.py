"""A dataset's variables as the expression language sees them: stored, defined and built in."""

from collections.abc import Iterable
from dataclasses import replace
from functools import cached_property
from typing import TYPE_CHECKING

import polars as pl

from pisalens.data import labels
from pisalens.data.cases import country_cases
from pisalens.errors import InputError, UnsupportedError, nearest
from pisalens.language.compiler import Expression, compile_variable, renamed
from pisalens.language.definitions import names_behind
from pisalens.language.equal_groups import group_labels
from pisalens.language.evaluation import derive
from pisalens.language.values import derived
from pisalens.language.variable import Code, Cut, ValueType, Variable

if TYPE_CHECKING:
    from pisalens.data.dataset import Dataset

QUARTER = "escs_quarter"


class DataScope:
    def __init__(self, data: "Dataset", expected: Iterable[object] = ()) -> None:
        """`expected` are all of an analysis's expressions, whose columns are read in one pass."""
        self._data, self._expected = data, tuple(expected)
        self._definitions = {name.upper(): name for name in data.definitions}
        self._defined: dict[str, Variable | None] = {}
        self._distinct: dict[str, list[Code]] = {}

    def variable(self, given: Expression) -> Variable:
        """The variable that a name or an expression stands for."""
        return compile_variable(given, self)

    @cached_property
    def mentioned(self) -> list[Variable]:
        """The stored variables behind the expected expressions."""
        data, background = self._data, self._data.layout.background
        names = names_behind(self._expected, data.definitions)
        names = [background or "" if name.lower() == QUARTER else name for name in names]
        return [*{name.upper(): data.variable(name) for name in names if data.has(name)}.values()]

    def background(self) -> Variable:
        """The socio-economic index: ESCS in PISA, and its nearest like in the other surveys."""
        if not self._data.layout.background:
            if not (usual := self._data.cycle.columns.background):
                who = self._data.respondents.plural
                raise UnsupportedError(
                    f"{self._data.cycle.title} has no socio-economic index of {who}."
                )
            raise UnsupportedError(f"The data lack the socio-economic index {usual}.")
        return self._data.variable(self._data.layout.background)

    def has(self, name: str) -> bool:
        return self._data.has(name) or name.upper() in self._definitions or name.lower() == QUARTER

    def named(self, name: str) -> Variable:
        if name.upper() in self._definitions:
            return self._definition(self._definitions[name.upper()])
        if name.lower() == QUARTER:
            quarter = derived(QUARTER, Cut(4), [self.background()])
            return replace(quarter, label="Socio-economic quarter", value_labels=group_labels(4))
        if not self.has(name) and "Did you" in (
            hint := nearest(name, [*self._data.definitions, QUARTER])
        ):
            raise InputError(f"The data hold no variable {name!r}. {hint}")
        return self._data.variable(name)

    def type_of(self, variable: Variable) -> ValueType:
        if variable.derivation:
            return variable.derivation.type
        is_text = pl.String in self.frame([variable]).dtypes
        return ValueType.TEXT if is_text else ValueType.NUMBER

    def distinct(self, variable: Variable) -> list[Code]:
        if variable.is_cut:
            return list(variable.value_labels)
        if variable.name not in self._distinct:
            held = pl.concat(self.frame([variable]).iter_columns()).unique().drop_nulls().sort()
            held = held.drop_nans() if held.dtype.is_float() else held
            self._distinct[variable.name] = (
                variable.in_order(held) if variable.levels else held.to_list()
            )
        return self._distinct[variable.name]

    def codes_for(self, variable: Variable, text: str) -> list[Code]:
        data, is_text = self._data, self.type_of(variable) is ValueType.TEXT
        if labels.is_country_column(data, variable):
            return labels.countries_for(text, variable, data)
        if not is_text:
            return labels.numbers_for(text, variable, self.distinct(variable))
        if data.options.countries and variable.name in data.students.variables:
            # A value of a country that was left out is no slip of the pen.
            held = data.students.read([variable.name]).to_series().drop_nulls().unique().to_list()
            return labels.texts_for(text, variable, held)
        return labels.texts_for(text, variable, self.distinct(variable))

    def answer_order(self, variable: Variable) -> list[Code] | None:
        if labels.is_country_column(self._data, variable):
            return []
        if self.type_of(variable) is not ValueType.TEXT:
            return None
        order: list[Code] = list(dict.fromkeys(level.strip() for level in variable.levels))
        return order if set(order) >= set(self.distinct(variable)) else []

    def frame(self, variables: Iterable[Variable]) -> pl.DataFrame:
        """The variables' columns for all students. Computed ones rest on the full weight."""
        data, variables = self._data, list(variables)
        if self._expected:
            data.read([*(variable.name for variable in self.mentioned), *data.design_columns])
        columns = list(dict.fromkeys(c for variable in variables for c in variable.columns))
        if not any(variable.derivation for variable in variables):
            return data.read(variable.name for variable in variables)[columns]
        builders = country_cases(data, variables, replicates=False).values()
        return pl.concat(derive(build().cases, variables).frame[columns] for build in builders)

    def _definition(self, name: str) -> Variable:
        if name not in self._defined:
            self._defined[name] = None  # Marks it as under way.
            self._defined[name] = renamed(self.variable(self._data.definitions[name]), name, self)
        if (variable := self._defined[name]) is None:
            raise InputError(f"{name} is defined by itself. Define it by other variables.")
        return variable
