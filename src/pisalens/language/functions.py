"""The functions that an expression may call. No other name ever runs anything."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import numpy as np
import polars as pl
from numpy.typing import NDArray

from pisalens.errors import InputError, UnsupportedError, nearest
from pisalens.language.equal_groups import MOST_GROUPS, group_labels
from pisalens.language.nodes import Call, Constant, Node, without_brackets
from pisalens.language.values import Scope, Value, derived, not_applicable
from pisalens.language.variable import ByCountry, Code, Cut, Floats, ValueType, Variable

Schools = NDArray[np.int64] | None
SQL_FUNCTIONS = (
    *("abs", "cbrt", "ceil", "ceiling", "exp", "floor", "greatest", "least", "ln", "log", "log10"),
    *("log1p", "log2", "mod", "nullif", "pi", "pow", "power", "sign", "sqrt", "trunc"),
    *("acos", "asin", "atan", "atan2", "cos", "cot", "degrees", "div", "radians", "sin", "tan"),
    *("char_length", "concat", "concat_ws", "ends_with", "initcap", "left", "length", "lower"),
    *("ltrim", "regexp_like", "replace", "right", "rtrim", "starts_with", "strpos", "substr"),
    *("split_part", "substring", "trim", "upper"),
)
"""Those of Polars' SQL that work row by row."""
_OF_TEXT = ("ends_with", "length", "lower", "regexp_like", "starts_with", "trim", "upper")
_AGGREGATES = ("avg", "count", "max", "mean", "median", "min", "ntile", "stddev", "sum")
_SYNONYMS = {
    "centre": "center",
    "scale": "z",
    "standardize": "z",
    "ifnull": "coalesce",
    "maximum": "greatest",
    "minimum": "least",
}


@dataclass(frozen=True)
class Function:
    build: Callable[[Call, list[Value], Scope], Value]
    arguments: Sequence[int]
    """How many it can take."""
    example: str


def call(node: Call, compile: Callable[[Node], Value], scope: Scope) -> Value:
    # Formulas from Python's world write np.log(x).
    name = node.function.removeprefix("np.").removeprefix("numpy.")
    name = _SYNONYMS.get(name, name)
    if name in _AGGREGATES:
        raise InputError(
            f"{node.text!r} would ignore the weights. Use center(x), z(x), school_mean(x) or "
            "quantile_group(x, 4); across columns, scale_mean(a, b), GREATEST or LEAST."
        )
    if name not in _OWN and name not in SQL_FUNCTIONS:
        raise InputError(f"There is no function {name!r}. {nearest(name, [*_OWN, *SQL_FUNCTIONS])}")
    arguments = [compile(argument) for argument in node.arguments]
    if name in SQL_FUNCTIONS:
        return _sql(name, node, arguments, scope)
    own = _OWN[name]
    if len(arguments) not in own.arguments:
        raise InputError(f"{node.text!r} has the wrong number of arguments. Write {own.example}.")
    return own.build(node, arguments, scope)


def one_of(
    text: str, expression: pl.Expr, results: Sequence[Value], others: Sequence[Value] = ()
) -> Value:
    """A choice among results, as CASE and COALESCE make. It keeps the labels that they share.

    A code that a branch assigns holds other students than before, and so loses its label.
    """
    types = {result.type for result in results} - {None}
    if ValueType.TEXT in types and len(types) > 1:
        raise InputError(f"{text!r} gives text for some rows and numbers for others.")
    if types == {ValueType.CONDITION}:
        expression = expression.cast(pl.Boolean)
    value = Value.combined(text, expression, [*results, *others])
    labels = [result.value_labels for result in results if result.inputs]
    if not labels or any(own != labels[0] for own in labels):
        return value
    assigned = [pl.select(result.expression).item() for result in results if not result.inputs]
    kept = {code: label for code, label in labels[0].items() if code not in assigned}
    return replace(value, value_labels=kept)


def _sql(name: str, node: Call, arguments: list[Value], scope: Scope) -> Value:
    """Polars parses only this call, whose arguments are constants or columns made here."""
    written, columns = [], []
    for given, value in zip(node.arguments, arguments, strict=True):
        if isinstance(constant := without_brackets(given), Constant):
            written.append(constant.text)
        else:
            columns.append(Value.of(value.variable(), scope))
            written += columns[-1].inputs
    if name in _OF_TEXT and arguments and arguments[0].type is ValueType.NUMBER:
        if "~" in node.text:
            raise InputError(
                f"{node.text!r} looks like a formula, which only `regress` takes. In `gap` and "
                "`trend`, set `statistic` to regress."
            )
        raise InputError(
            f"{node.text!r} takes text, but {arguments[0].text} holds numbers. A label can stand "
            "for its code in any letter case, as in sex = 'female'."
        )
    name = "ln" if name == "log" and len(written) == 1 else name
    try:
        expression = pl.sql_expr(f"{name}({', '.join(written)})")
    except pl.exceptions.PolarsError as error:
        raise not_applicable(node.text, error) from error
    return Value.combined(node.text, expression, columns)


def _as_number(node: Call, arguments: list[Value], scope: Scope) -> Value:
    (value,) = arguments
    expression = value.truth if value.type is ValueType.CONDITION else value.numbers
    return Value.combined(node.text, expression, arguments)


def _coalesce(node: Call, arguments: list[Value], scope: Scope) -> Value:
    return one_of(node.text, pl.coalesce(value.expression for value in arguments), arguments)


def _if(node: Call, arguments: list[Value], scope: Scope) -> Value:
    condition, yes, no = arguments
    expression = pl.when(condition.truth).then(yes.expression).otherwise(no.expression)
    return one_of(node.text, expression, [yes, no], [condition])


def _round(node: Call, arguments: list[Value], scope: Scope) -> Value:
    """Halves go away from zero, as in SQL, SPSS and Excel. Means of items hold many halves."""
    digits = _constant(node, 1) if arguments[1:] else 0.0
    if not (0 <= digits <= 15 and digits.is_integer()):
        raise InputError(f"{node.text!r} must ask for 0 to 15 decimals.")
    rounded = arguments[0].numbers.round(int(digits), mode="half_away_from_zero")
    return Value.combined(node.text, rounded, arguments)


def _scale_mean(node: Call, arguments: list[Value], scope: Scope) -> Value:
    return Value.combined(node.text, pl.mean_horizontal(v.numbers for v in arguments), arguments)


def _reverse(node: Call, arguments: list[Value], scope: Scope) -> Value:
    value, numbers, note = arguments[0], arguments[0].numbers, ""
    ends = [_constant(node, place) for place in range(1, len(arguments))]
    labelled = [code for code in value.value_labels if not isinstance(code, str)]
    if not ends:
        held = [float(code) for code in scope.distinct(value.variable())]
        ends = [min([*labelled, *held], default=0), max([*labelled, *held], default=0)]
        if not set(ends) <= set(labelled):
            note = (
                f"{node.text} takes {ends[0]:g} and {ends[1]:g}, the values that occur, for the "
                f"ends of the scale. Name others as in reverse({value.text}, 1, 5)."
            )
    labels: dict[Code, str] = {sum(ends) - code: value.value_labels[code] for code in labelled}
    mirrored = Value.combined(node.text, sum(ends) - numbers, [value])
    return replace(mirrored, value_labels=labels, note=f"{mirrored.note} {note}".strip())


def _quantile_group(node: Call, arguments: list[Value], scope: Scope) -> Value:
    count = _constant(node, 1)
    if not (2 <= count <= MOST_GROUPS and count.is_integer()):
        raise InputError(f"{node.text!r} must ask for 2 to {MOST_GROUPS} groups.")
    groups = _weighted(node, Cut(int(count)), arguments[0])
    return Value.of(replace(groups, value_labels=group_labels(int(count))), scope)


def _within_country(
    function: Callable[[Floats, Floats, Schools], Floats], *, is_centred: bool = False
) -> Callable[[Call, list[Value], Scope], Value]:
    def build(node: Call, arguments: list[Value], scope: Scope) -> Value:
        return Value.of(_weighted(node, ByCountry(function, is_centred), arguments[0]), scope)

    return build


def _weighted(node: Call, step: ByCountry | Cut, value: Value) -> Variable:
    if value.type is ValueType.TEXT:
        raise InputError(f"{value.text} holds text, but {node.text} needs numbers.")
    return derived(node.text, step, [value.variable()])


def _constant(node: Call, place: int) -> float:
    try:
        return float(node.arguments[place].text.replace(" ", ""))
    except ValueError:
        given = node.arguments[place].text
        raise InputError(f"In {node.text!r}, {given} must be a plain number.") from None


def _centred(values: Floats, weights: Floats, schools: Schools) -> Floats:
    return values - _mean(values, weights)


def _standardised(values: Floats, weights: Floats, schools: Schools) -> Floats:
    centred = values - _mean(values, weights)
    return centred / np.sqrt(_mean(centred**2, weights))


def _school_means(values: Floats, weights: Floats, schools: Schools) -> Floats:
    if schools is None:
        raise UnsupportedError("school_mean needs each row's school. Name it with `school`.")
    known = np.where(np.isnan(values), 0, weights)
    sums = np.bincount(schools, np.nan_to_num(values) * known)
    return np.asarray(sums / np.bincount(schools, known), float)[schools]


def _mean(values: Floats, weights: Floats) -> np.float64:
    known = ~np.isnan(values)
    return np.float64(values[known] @ weights[known]) / weights[known].sum()


_ONE, _ANY = range(1, 2), range(1, 1000)
_OWN = {
    "z": Function(_within_country(_standardised, is_centred=True), _ONE, "z(x)"),
    "center": Function(_within_country(_centred, is_centred=True), _ONE, "center(x)"),
    "school_mean": Function(_within_country(_school_means), _ONE, "school_mean(x)"),
    "quantile_group": Function(_quantile_group, (2,), "quantile_group(x, 4)"),
    "reverse": Function(_reverse, (1, 3), "reverse(x) or reverse(x, 1, 4)"),
    "scale_mean": Function(_scale_mean, _ANY, "scale_mean(a, b, c)"),
    "round": Function(_round, (1, 2), "ROUND(x) or ROUND(x, 1)"),
    "i": Function(_as_number, _ONE, "I(x)"),
    "coalesce": Function(_coalesce, _ANY, "COALESCE(x, 0)"),
    "if": Function(_if, (3,), "IF(x > 0, 1, 0)"),
}
