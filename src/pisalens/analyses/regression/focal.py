"""The variables that margins and predictions move, and the terms that must move with them."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import product
from math import ceil, floor, isfinite, log10, prod

import numpy as np
import polars as pl

from pisalens.analyses.regression.missing import MISSING_NUMBER, MISSING_TEXT
from pisalens.analyses.regression.regression import Regression
from pisalens.design.pooling import Floats
from pisalens.engine.query import Query
from pisalens.engine.sample import Sample
from pisalens.errors import InputError, choose, listing
from pisalens.language.model_matrix import model_matrix
from pisalens.language.nodes import split_outside_brackets
from pisalens.language.variable import (
    ByCountry,
    ByRow,
    Code,
    Variable,
    code_text,
    stored_behind,
    with_inputs,
)

MOST_SETTINGS = 100


@dataclass(frozen=True, eq=False)
class Focal:
    """A variable of a model that is not computed from its other variables."""

    name: str
    variable: Variable
    labels: Mapping[Code, str]
    """Its categories, or 0 and 1 if it has just those values. Any other number has none."""
    reference: Code | None = None


Setting = Mapping[Focal, Code]
"""The values that every student is given for one prediction."""


def focal_variables(regression: Regression, query: Query) -> list[Focal]:
    """`ESCS + I(ESCS ** 2)` has one, since the square follows from ESCS."""
    completed = regression.completed
    variables = {
        own: completed.originals.get(own, own.variable)
        for own in completed.specification.predictors.values()
        if own not in completed.indicators
    }
    names, found = {variable.name for variable in variables.values()}, {}
    for own, variable in variables.items():
        if _follows_from(variable, names):
            continue
        name = variable.name.removeprefix("I(")[:-1] if own.degree else own.name
        if categories := regression.model.categories.get(own):
            labels = {
                code: label
                for code, label in categories.labels.items()
                if code not in (MISSING_NUMBER, MISSING_TEXT)
            }
            found[variable.name] = Focal(name, variable, labels, categories.reference)
        elif set(query.scope.distinct(variable)) <= {0.0, 1.0}:
            either: dict[Code, str] = {code: variable.label_of(code) for code in (0.0, 1.0)}
            found[variable.name] = Focal(name, variable, either, 0.0)
        else:
            found[variable.name] = Focal(name, variable, {})
    _check_apart([*found.values()])
    return list(found.values())


def _check_apart(focals: Sequence[Focal]) -> None:
    """Nobody's center(X) can move while their X ** 2 stays. Their school's mean of X can stay."""
    forms: dict[str, list[str]] = {}
    curved = set()
    for focal in focals:
        steps = [v.derivation.step for v in with_inputs([focal.variable]) if v.derivation]
        is_of_school = any(isinstance(step, ByCountry) and not step.is_centred for step in steps)
        if len(stored := stored_behind([focal.variable])) == 1 and not is_of_school:
            forms.setdefault(stored[0].name, []).append(focal.name)
            if not all(isinstance(step, ByCountry) for step in steps):
                curved.add(stored[0].name)
    for name, alike in forms.items():
        # X and z(X) alone are collinear, which the fit itself reports.
        if len(alike) > 1 and name in curved:
            raise InputError(
                f"{listing(alike)} are all forms of {name}, so a margin or a prediction cannot "
                "move one alone. Enter one form and compute the others from it, as in "
                f"{name} + I({name} ** 2)."
            )


def _follows_from(variable: Variable, names: set[str]) -> bool:
    """Whether it is computed, student by student, from the named variables alone."""
    own = variable.derivation
    if not (own and own.inputs and isinstance(own.step, ByRow)):
        return False
    return all(each.name in names or _follows_from(each, names) for each in own.inputs)


def entangled(focals: Sequence[Focal]) -> list[str]:
    """The names of those that rest on the same stored variable as another."""
    behind = {own.name: {v.name for v in stored_behind([own.variable])} for own in focals}
    return [a for a in behind if any(a != b and behind[a] & behind[b] for b in behind)]


def design_with(
    regression: Regression, sample: Sample, focals: Sequence[Focal], given: Mapping[Focal, object]
) -> Floats:
    """The design if some variables had other values: one for all, or one for each student."""
    originals = {own.variable.name: v for own, v in regression.completed.originals.items()}
    known = {own.variable.name: sample.column(own.variable) for own in focals}
    for own, values in given.items():
        observed = known[own.variable.name]
        changed = pl.when(pl.lit(observed).is_not_null()).then(pl.lit(values))
        known[own.variable.name] = pl.select(changed.cast(observed.dtype)).to_series()

    def values_of(variable: Variable) -> pl.Series:
        if original := originals.get(variable.name):
            return values_of(original).fill_null(sample.column(variable))
        if variable.name in known:
            return known[variable.name]
        if not _follows_from(variable, set(known)):
            return sample.column(variable)
        assert variable.derivation and isinstance(variable.derivation.step, ByRow)
        step = variable.derivation.step
        inputs = map(values_of, variable.derivation.inputs)
        frame = pl.DataFrame([*map(pl.Series.alias, inputs, step.names)])
        return frame.select(step.expression).to_series()

    return model_matrix(regression.model.columns, values_of, len(sample))


def parse_predict(given: str | Sequence[str]) -> dict[str, list[str]]:
    """`ESCS=-1,0,1,sex` as each variable's name, with any values that were given for it."""
    wanted: dict[str, list[str]] = {}
    for text in [given] if isinstance(given, str) else given:
        values: list[str] = []
        for part in filter(None, split_outside_brackets(text, ",")):
            if values and (_is_number(part) or part.startswith("'")):
                values.append(part)
            else:
                name, *values = split_outside_brackets(part, "=")
                wanted[name] = values
    if not wanted:
        raise InputError("`predict` names no variable. Give one, as in ESCS or ESCS=-1,0,1.")
    return wanted


def find_focal(name: str, focals: Sequence[Focal]) -> Focal | None:
    return next((own for own in focals if squeezed(own.name) == squeezed(name)), None)


def squeezed(name: str) -> str:
    """What is the same in all spellings of a name."""
    return re.sub(r"\s", "", name).casefold()


def settings_for(wanted: Mapping[Focal, Sequence[str]], query: Query) -> list[Setting]:
    """Every combination of the variables' values. Numbers come first, for a figure's axis."""
    order = sorted(wanted, key=lambda own: bool(own.labels))
    values = [_values(own, wanted[own], query) for own in order]
    if (count := prod(map(len, values))) > MOST_SETTINGS:
        raise InputError(
            f"`predict` asks for {count:,} combinations, past the limit of {MOST_SETTINGS}. Name "
            "fewer variables or values."
        )
    return [dict(zip(order, codes, strict=True)) for codes in product(*values)]


def setting_name(setting: Setting) -> str:
    return ", ".join(f"{f.name} = {f.labels.get(c) or code_text(c)}" for f, c in setting.items())


def _values(own: Focal, texts: Sequence[str], query: Query) -> list[Code]:
    if own.labels:
        spelt = {code_text(code): code for code in own.labels}
        spelt |= {label: code for code, label in own.labels.items()}
        chosen = (spelt[choose(f"{own.name} value", text.strip("'"), spelt)] for text in texts)
        return list(dict.fromkeys(chosen) or own.labels)
    if wrong := [text for text in texts if not _is_number(text)]:
        raise InputError(f"`predict` takes numbers for {own.name}, but got {listing(wrong)}.")
    if texts:
        return list(dict.fromkeys(map(float, texts)))
    return _round_values(query.scope.frame([own.variable]).to_series().drop_nulls().to_numpy())


def _round_values(values: Floats) -> list[Code]:
    """Three to eight round numbers across the usual range, which are the same in all countries."""
    values = values[np.isfinite(values)]
    low, high = np.percentile(values, [2.5, 97.5])
    if low == high:
        low, high = values.min(), values.max()
    if low == high:
        return [float(low)]
    unit = 10.0 ** floor(log10((high - low) / 7))
    step = next(unit * n for n in (1, 2, 5, 10) if unit * n >= (high - low) / 7)
    return [float(f"{n * step:.12g}") for n in range(ceil(low / step), floor(high / step) + 1)]


def _is_number(text: str) -> bool:
    try:
        return isfinite(float(text))
    except ValueError:
        return False
