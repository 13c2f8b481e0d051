"""A regression's formula: its outcome, and the terms that `+`, `*` and `:` spell out."""

import ast
import warnings
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass, field

from pisalens.errors import InputError
from pisalens.language.nodes import (
    Call,
    Constant,
    Name,
    Node,
    Operation,
    split_outside_brackets,
    without_brackets,
)

MOST_TERMS = 300
_ALGEBRA = ("+", "-", "*", "/", ":", "**")


@dataclass(frozen=True)
class Factor:
    """One variable or expression within a term."""

    key: str
    """Equal for the spellings of one factor."""
    node: Node = field(compare=False)


Term = tuple[Factor, ...]
"""The factors whose product it is. The intercept has none."""


@dataclass(frozen=True)
class Formula:
    outcome: str
    terms: tuple[Term, ...]
    """The intercept first, then by their number of factors."""

    @property
    def has_categorical_outcome(self) -> bool:
        return self.outcome.upper().startswith("C(")


def parse_formula(text: str) -> Formula:
    sides = split_outside_brackets(text, "~")
    if len(sides) != 2 or not all(sides):
        raise InputError(f"{text!r} is not a formula such as read ~ ESCS + AGE.")
    names = [name.strip() for name in sides[1].split("+")]
    if all(name.isidentifier() for name in names):  # Spares the time that the parser takes to load.
        terms = _distinct([(), *((_factor(Name(name, name)),) for name in names)])
    else:
        from pisalens.language.parser import parse

        try:
            terms = _sum(parse(sides[1]), [()])
        except RecursionError:
            raise InputError(f"{text[:40]!r}… is nested too deeply.") from None
    if not terms:
        raise InputError(f"{text!r} has no terms.")
    return Formula(sides[0], tuple(sorted(terms, key=len)))


def split_absorbed(text: str) -> tuple[str, str | None]:
    """`read ~ ESCS | school` as the formula itself, and the variable whose effects it absorbs."""
    *outcome, terms = split_outside_brackets(text, "~")
    terms, *absorbed = split_outside_brackets(terms, "|")
    if not outcome or not absorbed:
        return text, None
    if len(absorbed) > 1 or not absorbed[0] or len(split_outside_brackets(absorbed[0], "+")) > 1:
        raise InputError(
            f"{text!r} must have one variable after its |, as in read ~ ESCS | school. Enter any "
            "other as categories, with C(X)."
        )
    return " ~ ".join([*outcome, terms]), absorbed[0]


def too_many_terms(count: str) -> InputError:
    return InputError(
        f"The formula has {count} terms; the limit is {MOST_TERMS}. Each category counts as one, "
        "so use fewer variables, or I(X) to enter one as a number."
    )


def term_name(node: Node) -> str:
    """A factor as it is shown, with even spaces around its signs."""
    if isinstance(node, Name):
        return node.name
    # Python only lays the text out; it is never compiled or run.
    with (
        suppress(SyntaxError, ValueError, RecursionError),
        warnings.catch_warnings(action="ignore"),
    ):
        return ast.unparse(ast.parse(node.text, mode="eval")).strip("{}")
    return node.text


def _sum(node: Node, start: list[Term]) -> list[Term]:
    """The terms of a chain of + and -, which is followed without recursion, as it can be long."""
    steps = []
    while isinstance(node, Operation) and node.operator in ("+", "-"):
        steps.append((node.operator, node.operands[-1]))
        if len(node.operands) == 1:
            break
        node = node.operands[0]
    else:
        steps.append(("+", node))
    terms = start
    for sign, operand in reversed(steps):
        own = _terms(operand) if operand.text != "0" else [()]
        if (sign == "+") == (operand.text != "0"):
            terms = _distinct([*terms, *own])
        else:
            terms = [term for term in terms if set(term) not in map(set, own)]
    return terms


def _terms(node: Node) -> list[Term]:
    if isinstance(node, Constant):
        if node.value != 1:
            raise InputError(
                f"{node.text} is no term. Write arithmetic within I(), as in I(2 * x)."
            )
        return [()]
    if not isinstance(node, Operation):
        return [(_factor(node),)]
    inner = without_brackets(node)
    if inner is not node and not (isinstance(inner, Operation) and inner.operator not in _ALGEBRA):
        return _terms(inner)
    if node.operator not in _ALGEBRA:
        _refuse_loose(node)
        return [(_factor(inner),)]
    if node.operator in ("+", "-"):
        return _sum(node, [])
    left = _terms(node.operands[0])
    if node.operator == "**":
        return _power(node, left)
    right = _terms(node.operands[1])
    if node.operator == "/":
        whole = tuple(dict.fromkeys(factor for term in left for factor in term))
        return _distinct([*left, *_crossed(node, [whole], right)])
    return _distinct(
        [*(left + right if node.operator == "*" else []), *_crossed(node, left, right)]
    )


def _power(node: Operation, base: list[Term]) -> list[Term]:
    """`(a + b + c) ** 2` is every term and every pair of them."""
    exponent = node.operands[1]
    if len(base) < 2 or not exponent.text.isdigit() or float(exponent.text) < 1:
        power = f"I({node.operands[0].text} ** {exponent.text})"
        raise InputError(
            f"In a formula, {node.text} would cross terms, and not raise to a power. Write {power}."
        )
    terms = base
    for _ in range(int(min(float(exponent.text), len(base))) - 1):
        terms = _distinct(tuple(dict.fromkeys(a + b)) for a in terms for b in base)
    return terms


def _crossed(node: Operation, left: list[Term], right: list[Term]) -> list[Term]:
    if left == right and len(left) == 1:
        raise InputError(
            f"In a formula, {node.text} would be that one term. For its square, write "
            f"I({node.operands[0].text} ** 2)."
        )
    return _distinct(tuple(dict.fromkeys(a + b)) for a in left for b in right)


def _distinct(terms: Iterable[Term]) -> list[Term]:
    found: dict[frozenset[Factor], Term] = {}
    for term in terms:
        found.setdefault(frozenset(term), term)
        if len(found) > MOST_TERMS:
            raise too_many_terms(f"over {MOST_TERMS}")
    return list(found.values())


def _refuse_loose(node: Operation) -> None:
    """Without brackets, `ESCS > 0 + sex` would compare ESCS with a sum."""
    if node.operator in ("()", "case", "cast"):
        return
    parts = [*node.operands]
    while parts:
        part = parts.pop()
        if isinstance(part, Operation) and part.operator not in ("()", "case"):
            if part.operator in _ALGEBRA and len(part.operands) == 2:
                break
            parts += part.operands
    else:
        if node.operator not in ("|", "%", "//"):
            return
    raise InputError(
        f"{node.text!r} is no sum of terms. Put each condition or calculation within I(), as in "
        "I(ESCS > 0) + sex."
    )


def _factor(node: Node) -> Factor:
    is_plain = isinstance(node, Name) or (isinstance(node, Call) and "'" not in node.text)
    return Factor(term_name(node).upper() if is_plain else node.text, node)
