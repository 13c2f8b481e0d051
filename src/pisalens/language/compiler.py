"""From an expression's tree to a variable."""

import operator
import re
from collections.abc import Callable
from dataclasses import replace

import polars as pl

from pisalens.errors import InputError, choose
from pisalens.language import comparisons, functions
from pisalens.language.nodes import Call, Constant, Name, Node, Operation, without_brackets
from pisalens.language.values import Input, Scope, Value, pv_columns, typed
from pisalens.language.variable import ValueType, Variable

Expression = str | pl.Expr


def _quotient(left: pl.Expr, right: pl.Expr) -> pl.Expr:
    """SQL's whole division rounds towards zero, where Python's rounds down."""
    return (left.abs() // right.abs()) * left.sign() * right.sign() + 0.0  # Never -0.0.


def _remainder(left: pl.Expr, right: pl.Expr) -> pl.Expr:
    return (left.abs() % right.abs()) * left.sign() + 0.0


_ARITHMETIC: dict[str, Callable[[pl.Expr, pl.Expr], pl.Expr]] = {
    "+": operator.add,
    "-": operator.sub,
    "*": operator.mul,
    "/": operator.truediv,
    "//": _quotient,
    "%": _remainder,
    "**": operator.pow,
}
_LOGIC = {"and": operator.and_, "or": operator.or_, "|": operator.or_}
_CASTS = {
    **dict.fromkeys(("int", "integer", "bigint", "smallint"), pl.Int64),
    **dict.fromkeys(("float", "double", "double precision", "real", "numeric"), pl.Float64),
    **dict.fromkeys(("text", "varchar", "string", "char"), pl.String),
    **dict.fromkeys(("boolean", "bool"), pl.Boolean),
}
_UNWEIGHTED = re.compile(r'\{"(Mean|Median|Std|Var|Quantiles?|QCut|Ranks)":')
_WITHIN_GROUPS = re.compile(r'\{"(Over|Window)":')
"""A summary within a class or a school describes its members, and estimates nothing."""
_PLAIN_NAME = re.compile(r"[^\W\d]\w*")


def compile_variable(given: Expression, scope: Scope) -> Variable:
    """The variable that a name, SQL text or a Polars expression stands for."""
    if isinstance(given, pl.Expr):
        return _from_polars(given, scope)
    text = given.strip()
    is_constant = text.lower() in ("true", "false", "null")
    if scope.has(text) or (_PLAIN_NAME.fullmatch(text) and not is_constant):
        return scope.named(text)  # Spares the time that the parser takes to load.
    from pisalens.language.parser import parse

    return compile_node(parse(text), scope)


def compile_node(node: Node, scope: Scope) -> Variable:
    try:
        return _Compiler(scope).value(node).variable()
    except RecursionError:
        raise InputError(
            f"{node.text[:40]!r}… is nested too deeply. Give its parts names with `define`."
        ) from None


def renamed(variable: Variable, name: str, scope: Scope) -> Variable:
    """The same values and labels under a name of the user's own."""
    if not variable.derivation:
        variable = replace(Value.of(variable, scope), whole=None).variable()
    return replace(variable, name=name, label="", pvs=pv_columns(name, len(variable.pvs)))


def _from_polars(expression: pl.Expr, scope: Scope) -> Variable:
    comparisons.check_polars_texts(expression, scope)
    tree = expression.meta.serialize(format="json")
    if (found := _UNWEIGHTED.search(tree)) and not _WITHIN_GROUPS.search(tree):
        raise InputError(
            f"The {found[1].lower()} in {expression} would ignore the weights. Write it as SQL "
            "text, with center(x), z(x) or quantile_group(x, 4)."
        )
    variables = {name: scope.named(name) for name in expression.meta.root_names()}
    inputs = {name: Input(each, scope.type_of(each)) for name, each in variables.items()}
    # Polars shortens a long expression when it prints one, so its text alone is no name.
    name = f"{expression} ({hash(expression.meta.serialize()) % 10**9})"
    return replace(typed(name, expression, inputs).variable(), label=str(expression))


class _Compiler:
    def __init__(self, scope: Scope) -> None:
        self._scope = scope

    def value(self, node: Node) -> Value:
        match node := without_brackets(node):
            case Name():
                return Value.of(self._scope.named(node.name), self._scope)
            case Constant():
                return Value.combined(node.text, pl.lit(node.value), [])
            case Call():
                return functions.call(node, self.value, self._scope)
        if node.operator in comparisons.OPERATORS:
            return comparisons.compare(node, self.value, self._scope)
        if node.operator == "cast":
            return self._cast(node)
        return self._operation(node, [self.value(operand) for operand in node.operands])

    def _operation(self, node: Operation, parts: list[Value]) -> Value:
        first, last = parts[0], parts[-1]
        match node.operator:
            case "+" | "-" if len(parts) == 1:
                expression = first.numbers * (-1 if node.operator == "-" else 1)
            case sign if sign in _ARITHMETIC:
                expression = _ARITHMETIC[sign](first.numbers, last.numbers)
            case word if word in _LOGIC:
                expression = _LOGIC[word](first.truth, last.truth)
            case "not":
                expression = ~first.truth
            case "is null":
                expression = first.expression.is_null()
            case "is true" | "is false":
                expression = first.truth.eq_missing(node.operator == "is true")
            case "||":
                expression = pl.concat_str(_as_text(first), _as_text(last))
            case "case":
                return self._case(node, parts)
            case _:
                raise InputError(
                    f"In {node.text!r}, a colon joins the terms of a formula. Multiply with *."
                )
        return Value.combined(node.text, expression, parts)

    def _case(self, node: Operation, parts: list[Value]) -> Value:
        conditions, results = parts[:-1:2], [*parts[1::2], parts[-1]]
        expression = parts[-1].expression
        for condition, result in reversed([*zip(conditions, results, strict=False)]):
            expression = pl.when(condition.truth).then(result.expression).otherwise(expression)
        value = functions.one_of(node.text, expression, results, conditions)
        # Texts that a recode lists keep the order in which it lists them.
        listed = [without_brackets(each) for each in (*node.operands[1::2], node.operands[-1])]
        if all(isinstance(each, Constant) for each in listed) and value.type is ValueType.TEXT:
            texts = (each.value for each in listed if isinstance(each, Constant))
            return replace(
                value, levels=tuple(dict.fromkeys(t for t in texts if isinstance(t, str)))
            )
        return value

    def _cast(self, node: Operation) -> Value:
        given, target = node.operands
        assert isinstance(target, Constant)
        value, dtype = self.value(given), _CASTS[choose("type", target.value, _CASTS)]
        expression = _as_text(value) if dtype == pl.String else value.expression.cast(dtype)
        return Value.combined(node.text, expression, [value])


def _as_text(value: Value) -> pl.Expr:
    text = value.expression.cast(pl.String)
    return text if value.type is ValueType.TEXT else text.str.strip_suffix(".0")
