"""Computes variables for one country's students."""

from collections.abc import Iterable
from dataclasses import dataclass, replace

import numpy as np
import polars as pl
from numpy.typing import NDArray

from pisalens.design.weights import Weights
from pisalens.errors import InputError
from pisalens.language.equal_groups import EqualGroups
from pisalens.language.values import not_applicable, refuse_spoilt_numbers
from pisalens.language.variable import ByCountry, ByRow, Floats, Variable, with_inputs

PRESENT = "_present"
"""How much of a student a row is: 0 without weight, and a fraction where a tie splits them."""


@dataclass(frozen=True)
class Cases:
    """One country's rows."""

    frame: pl.DataFrame
    """The stored variables, and `PRESENT`."""
    weights: Weights
    schools: NDArray[np.int64] | None


def derive(
    cases: Cases, variables: Iterable[Variable], *, pv: int | None = None, split: bool = False
) -> Cases:
    """The cases with a column for each computed variable, under one plausible value or all.

    With `split`, a student whose group of equal size is tied, or changes with the replicate, has a
    row in each such group, with that share of the weights. Without, each student has one row.
    """
    for variable in with_inputs(variables):
        for number, column in enumerate(variable.columns) if variable.derivation else ():
            if pv is None or number == pv or not variable.pvs:
                cases = _with_column(cases, variable, column, number, split)
    return cases


def column_of(frame: pl.DataFrame, variable: Variable, pv: int) -> pl.Series:
    return frame.get_column(variable.columns[pv if len(variable.pvs) > 1 else 0])


def check_defined(values: pl.Series, variable: Variable) -> None:
    """Leaving out the students with a logarithm of 0, say, is the user's choice to make."""
    if values.dtype.is_float() and (undefined := (~values.is_finite()).sum()):
        raise InputError(
            f"{variable.title} is undefined for {undefined:,} rows of a country. Give them a "
            "value, or NULL, with CASE. Outside the weighted functions, such as z, `where` can "
            "also leave them out."
        )


def _with_column(cases: Cases, variable: Variable, name: str, pv: int, split: bool) -> Cases:
    assert variable.derivation
    step = variable.derivation.step
    inputs = [column_of(cases.frame, each, pv) for each in variable.derivation.inputs]
    if isinstance(step, ByRow):
        values = _by_row(step, inputs, cases.frame.get_column(PRESENT), variable.title)
        return replace(cases, frame=cases.frame.hstack([values.alias(name)]))
    source = variable.derivation.inputs[0]
    if not inputs[0].dtype.is_numeric():
        refuse_spoilt_numbers(source.name, inputs[0].cast(pl.String).drop_nulls().unique())
        raise InputError(f"{source.name} holds text, but {variable.title} needs numbers.")
    check_defined(inputs[0], source)
    numbers = inputs[0].to_numpy()
    if isinstance(step, ByCountry):
        with np.errstate(divide="ignore", invalid="ignore"):
            found = step.function(numbers, cases.weights.full, cases.schools)
        return replace(cases, frame=cases.frame.hstack([pl.Series(name, found, nan_to_null=True)]))
    if split:
        return _split_into_groups(cases, name, numbers, step.count)
    shares = EqualGroups(numbers, cases.weights.full[None], step.count).shares(numbers)[:, 0]
    groups = np.where(np.isnan(numbers), np.nan, shares.argmax(axis=0) + 1.0)
    return replace(cases, frame=cases.frame.hstack([pl.Series(name, groups, nan_to_null=True)]))


def _by_row(step: ByRow, inputs: list[pl.Series], any_column: pl.Series, text: str) -> pl.Series:
    # A constant needs some column to take its length from.
    frame = pl.DataFrame([any_column, *map(pl.Series.alias, inputs, step.names)])
    try:
        return frame.with_columns(step.expression.alias(PRESENT)).get_column(PRESENT)
    except (pl.exceptions.PolarsError, pl.exceptions.PanicException) as error:
        raise not_applicable(text, error) from error


def _split_into_groups(cases: Cases, name: str, values: Floats, count: int) -> Cases:
    members = EqualGroups(values, cases.weights, count).members(values)
    rows, present = members.students, cases.frame.get_column(PRESENT).to_numpy()[members.students]
    present[members.partial] *= members.shares[:, 0]
    numbers = np.where(np.isnan(values[rows]), np.nan, members.groups + 1)
    frame = cases.frame[rows].hstack([pl.Series(name, numbers, nan_to_null=True)])
    frame.replace_column(frame.get_column_index(PRESENT), pl.Series(PRESENT, present))
    schools = None if cases.schools is None else cases.schools[rows]
    return Cases(frame, members.weights(cases.weights), schools)
