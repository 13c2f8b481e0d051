"""A two-level formula: its fixed part, and the terms whose effects differ between schools."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from pisalens.errors import InputError
from pisalens.language.formulas import Term, parse_formula, term_name
from pisalens.language.model_matrix import INTERCEPT, Column
from pisalens.language.nodes import Call, Node, split_outside_brackets

SCHOOL = "school"
MOST_EFFECTS = 6
_GROUP = re.compile(r"[\w.:/ ]+")


@dataclass(frozen=True)
class RandomPart:
    """One bracket, such as `(1 + ESCS | school)`."""

    terms: tuple[Term, ...]
    is_correlated: bool
    group: str


@dataclass(frozen=True)
class RandomEffects:
    """What differs between schools: the intercept, and the slopes of some columns."""

    slopes: tuple[int, ...] = ()
    """Their places among the columns of the fixed part."""
    names: tuple[str, ...] = (INTERCEPT,)
    blocks: tuple[int, ...] = (0,)
    """A number for each of the names. Effects with the same number may covary."""


@dataclass(frozen=True)
class TwoLevelFormula:
    fixed: str
    """The formula without its random parts, as `regress` would take it."""
    parts: tuple[RandomPart, ...]

    @classmethod
    def of(cls, text: str) -> "TwoLevelFormula":
        sides = split_outside_brackets(text, "~")
        if len(sides) != 2 or not all(sides):
            raise InputError(f"{text!r} is not a formula such as read ~ AGE + (1 | school).")
        outcome, fixed, parts = sides[0], [], []
        for piece in split_outside_brackets(sides[1], "+"):
            if len(split_outside_brackets(piece, "|")) > 1:
                raise InputError(
                    f"In {text!r}, put what differs between schools in brackets, as in "
                    "read ~ AGE + (1 + AGE | school)."
                )
            bracket, *removed = split_outside_brackets(piece, "-")
            if part := _random_part(outcome, bracket):
                parts.append(part)
                if removed:
                    fixed.append(" - ".join(["1", *removed]))
            else:
                fixed.append(piece)
        if not parts:
            raise InputError(
                f"{text!r} does not say what differs between schools. Add + (1 | school) for a "
                "random intercept."
            )
        return cls(f"{outcome} ~ {' + '.join(fixed) or '1'}", tuple(parts))

    def effects(self, columns: Sequence[Column]) -> RandomEffects:
        """The random effects, once the data have told which columns the fixed part has."""
        terms = [term for part in self.parts for term in part.terms]
        if terms.count(()) != 1 or len({*map(frozenset, terms)}) < len(terms):
            raise InputError(
                "The random part needs the intercept, and each term only once. Write "
                "(1 + AGE | school), or (1 + AGE || school) for effects that do not covary."
            )
        slopes: dict[int, int] = {}
        # The part that holds the intercept comes first, so that its block is number 0.
        for number, part in enumerate(sorted(self.parts, key=lambda own: () not in own.terms)):
            for term in filter(None, part.terms):
                for place in self._places(term, columns):
                    slopes[place] = number if part.is_correlated else len(self.parts) + place
        if len(slopes) >= MOST_EFFECTS:
            raise InputError(
                f"The formula has {len(slopes)} random slopes; the limit is {MOST_EFFECTS - 1}. "
                "Each category counts as one, so use fewer, or I(X) to enter one as a number."
            )
        names = (INTERCEPT, *(columns[place].name for place in slopes))
        return RandomEffects(tuple(slopes), names, (0, *slopes.values()))

    def _places(self, term: Term, columns: Sequence[Column]) -> list[int]:
        """The columns of the fixed part that a random term stands for."""
        fixed = parse_formula(self.fixed).terms
        if set(term) not in map(set, fixed):
            name = ":".join(term_name(factor.node) for factor in term)
            raise InputError(
                f"The slope of {name} differs between schools, so the formula needs its average "
                f"too. Add + {name} outside the brackets."
            )
        own = next(each for each in fixed if set(each) == set(term))
        names = {_predictor_name(factor.node) for factor in own}
        return [
            place
            for place, column in enumerate(columns)
            if {piece.predictor.name for piece in column.pieces} == names
        ]


def _predictor_name(node: Node) -> str:
    """`C(x)` gives its columns the name of x."""
    return term_name(node.arguments[0] if isinstance(node, Call) and node.function == "c" else node)


def _random_part(outcome: str, piece: str) -> RandomPart | None:
    if not (piece.startswith("(") and piece.endswith(")")):
        return None
    terms, *after = split_outside_brackets(piece[1:-1], "|")
    # A bar also means OR, as in (a > 0 | b > 0), but then no bare name follows it.
    if (
        not terms
        or not after
        or any(after[:-1])
        or len(after) > 2
        or not _GROUP.fullmatch(after[-1])
    ):
        return None
    return RandomPart(parse_formula(f"{outcome} ~ {terms}").terms, len(after) == 1, after[-1])
