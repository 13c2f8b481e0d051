"""An expression as a tree, and what can be told from its text without parsing it."""

import re
from collections.abc import Iterable
from dataclasses import dataclass

_QUOTED = r"""'(?:[^']|'')*'|"[^"]*"|`[^`]*`"""


@dataclass(frozen=True)
class Name:
    text: str
    name: str
    is_quoted: bool = False


@dataclass(frozen=True)
class Constant:
    text: str
    value: float | str | bool | None


@dataclass(frozen=True)
class Operation:
    """A sign or keyword with its operands. Brackets count as one, named `()`."""

    text: str
    operator: str
    operands: tuple["Node", ...]


@dataclass(frozen=True)
class Call:
    text: str
    function: str
    """In lower case."""
    arguments: tuple["Node", ...]


Node = Name | Constant | Operation | Call
"""Each keeps the `text` that the user wrote for it."""


def without_brackets(node: Node) -> Node:
    while isinstance(node, Operation) and node.operator == "()":
        node = node.operands[0]
    return node


def split_outside_brackets(text: str, separator: str) -> list[str]:
    """The parts of a text. A separator within brackets or quotes belongs to its part."""
    parts, depth = [""], 0
    for piece in re.findall(rf"{_QUOTED}|.", text, re.DOTALL):
        depth += (piece in "({") - (piece in ")}")
        if piece == separator and depth == 0:
            parts.append("")
        else:
            parts[-1] += piece
    return [part.strip() for part in parts]


def is_call(node: Node, function: str) -> bool:
    """Whether it is a call of the function, whose name is given in lower case."""
    return isinstance(node, Call) and node.function == function


def split_expressions(given: str | Iterable[str] | None) -> list[str]:
    """The distinct entries of `"sex, ESCS < 0"` or of a list of such texts."""
    texts = [given] if isinstance(given, str) else given or ()
    parts = (part for text in texts for part in split_outside_brackets(text, ","))
    return list(dict.fromkeys(filter(None, parts)))


def possible_names(text: str) -> list[str]:
    """Every word that could be a variable, so that all can be read from a file in one pass."""
    words = re.findall(rf"({_QUOTED}|[^\W\d][\w.]*+)(?!\s*\()", text)
    return [word.strip('"`') for word in words if not word.startswith("'")]
