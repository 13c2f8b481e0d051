"""The words for a result's variables, expressions and countries."""

import re
from collections import Counter
from collections.abc import Iterable
from itertools import accumulate

from pisalens.engine.estimates import Estimates
from pisalens.language.nodes import split_outside_brackets
from pisalens.present.atlas import Atlas
from pisalens.present.manuscript.table import MINUS

TIMES = " \N{MULTIPLICATION SIGN} "
_FUNCTIONS = {
    "z": "{}, standardised",
    "center": "{}, centred",
    "school_mean": "{}, school mean",
    "reverse": "{}, reversed",
    "c": "{}",
    "i": "{}",
    "poly": "{}",
}
_SIGNS = {">=": "≥", "<=": "≤", "!=": "≠", "<>": "≠", "==": "=", " - ": f" {MINUS} ", " * ": TIMES}
_RAISED = str.maketrans("0123456789", "⁰¹²³⁴⁵⁶⁷⁸⁹")
_KEYWORDS = ("AND", "OR", "NOT", "IN", "IS", "BETWEEN")
_CALL = re.compile(r"(\w+)\((.+)\)", re.DOTALL)
_POWER = re.compile(r"\s*(?:\*\*|\^)\s*(\d+)(?![.\d])")
_PIECE = re.compile(
    rf"""'[^']*'|"[^"]*"|`[^`]*`|[^\W\d][\w.]*+(?!\()|{_POWER.pattern}|"""
    + "|".join(map(re.escape, _SIGNS))
)
_NAME_IN_PROSE = re.compile(
    r"“[^”]*”|(?:(?<=without )|(?<=in )|(?<=for )|(?<=lack ))\w+|\b[A-Z][A-Z\d_]+\b"
)
"""A name in lower case could be an ordinary word, so it counts only where the notes put names."""


class Names:
    def __init__(self, result: Estimates, own_labels: dict[str, str]) -> None:
        """`own_labels` are the user's, by the names of variables, and replace the data's."""
        given = {name.upper(): label for name, label in own_labels.items()}
        held = {name: given.get(name, label) for name, label in result.legend.labels.items()}
        uses = Counter(held.values())
        self._labels = {n: own if uses[own] == 1 else f"{own} ({n})" for n, own in held.items()}
        self._atlas = Atlas(result.country_names)
        self._countries = {code: self._atlas.name(code) for code in result.country_names}

    def knows(self, name: str) -> bool:
        return name.upper() in self._labels

    def country(self, code: str) -> str:
        return self._countries.get(code, code)

    def listed(self, codes: Iterable[str]) -> str:
        return self._atlas.listed(codes)

    def variable(self, text: str) -> str:
        """Put a variable or an expression into words, as in `Age²` for `I(AGE ** 2)`."""
        if self.knows(text):
            return self._labels[text.upper()]
        function, arguments = _call(text)
        if function == "quantile_group":
            return f"{self.variable(arguments[0])}, in {arguments[-1]} equal groups"
        if function in _FUNCTIONS:
            return _FUNCTIONS[function].format(self.variable(arguments[0]))
        return _PIECE.sub(self._piece, text)

    def power(self, text: str, exponent: str) -> str:
        return self.variable(text) + ("" if exponent == "1" else exponent.translate(_RAISED))

    def in_prose(self, text: str) -> str:
        """Replace the codes of countries and the names of variables in a note or a flag."""

        def word(found: re.Match[str]) -> str:
            if found[0] in self._countries:
                return self._atlas.in_a_sentence(found[0])
            return self._labels.get(found[0].upper(), found[0])

        return _NAME_IN_PROSE.sub(word, re.sub(r"\bI\((\w+)\)", r"\1", text))

    def _piece(self, found: re.Match[str]) -> str:
        if found[1]:
            return found[1].translate(_RAISED)
        if found[0] in _KEYWORDS:
            return found[0].lower()
        return _SIGNS.get(found[0]) or self._labels.get(found[0].strip('"`').upper(), found[0])


def _call(text: str) -> tuple[str, list[str]]:
    """Give a function and its arguments, if the text is one call and nothing more."""
    if not (call := _CALL.fullmatch(text)):
        return "", []
    depths = accumulate((letter == "(") - (letter == ")") for letter in call[2])
    return (call[1].lower(), split_outside_brackets(call[2], ",")) if min(depths) >= 0 else ("", [])


def difference(text: str) -> str:
    """Give `A - B` a true minus sign, unless a label's own hyphen leaves doubt which it is."""
    return text.replace(" - ", f" {MINUS} ") if text.count(" - ") == 1 else text
