"""From a value label, in any of its usual wordings, back to its code."""

import re
import tomllib
from collections.abc import Mapping
from functools import cache, lru_cache
from pathlib import Path

import polars as pl

from pisalens.language.variable import Code

_JOINT = re.compile(r"(?i)[/,;]| or ")
_OWN_CODE = re.compile(r"^\s*(\[-?[\d.]+\]\s*|-?\d+\s?[.:=]\s+)(?=\S)")
"""As haven and Stata put it before a label: "[1] Female" and "1. Female"."""


def codes_labelled(text: str, labels: Mapping[Code, str]) -> list[Code]:
    """The codes whose label is the text: exactly, else in any letter case, else in substance."""
    for simplified in (str.strip, str.casefold, _gist):
        wanted = simplified(text)
        found = [code for code, label in labels.items() if simplified(label) == wanted]
        if found and wanted:
            return found
    return []


@lru_cache(maxsize=4096)  # A file repeats the same few labels for thousands of variables.
def means_no_answer(label: str) -> bool:
    """Whether a label, such as "Not reached" or "Refused", says that there is no answer."""
    return _is_made_of(label, "no_answer")


def means_unsure(label: str) -> bool:
    """Whether it is a label such as "Don't know", which some questions offer as an answer."""
    return _is_made_of(label, "unsure")


def as_codes(cells: pl.Series, labels: Mapping[Code, str]) -> pl.Series | None:
    """A column of labels, or of labels and numbers, as numbers; None if some text is no label."""
    texts = cells.drop_nulls().unique()
    codes = []
    for text, number in zip(texts, texts.cast(pl.Float64, strict=False), strict=True):
        found = codes_labelled(text, labels)
        if len(found) == 1 and not isinstance(found[0], str):
            codes.append(found[0])
        elif number is not None:
            codes.append(number)
        else:
            return None
    return cells.replace_strict(texts, pl.Series(codes, dtype=pl.Float64), default=None)


def _is_made_of(label: str, kind: str) -> bool:
    """Whether it is a phrase of that kind, alone or joined to others: "Omitted or invalid"."""
    if _bare(label) in _phrases(kind):
        return True
    if len(parts := _JOINT.split(label.partition("(")[0])) == 1:
        return False
    phrases = set(map(_bare, parts))
    unknown = phrases - _phrases("no_answer") - _phrases("unsure")
    return not unknown and not phrases.isdisjoint(_phrases(kind))


def _gist(text: str) -> str:
    return _own_wordings().get(bare := _bare(text), bare)


@lru_cache(maxsize=4096)
def _bare(text: str) -> str:
    text = _OWN_CODE.sub("", text)
    # SPSS cuts long labels short, so a remark may lack its closing bracket.
    text = re.sub(r"\(.*|\b(books|level)\b|\.\s*$", "", text.casefold())
    text = re.sub(r"<([^<>]*)>", r"\1", text).replace("\N{EN DASH}", "-")
    return re.sub(r"[\s'\N{RIGHT SINGLE QUOTATION MARK}\N{ACUTE ACCENT}]|(?<=[a-z])-", "", text)


@cache
def _own_wordings() -> dict[str, str]:
    listed = _facts()["wordings"]
    return {_bare(other): _bare(own) for own, others in listed.items() for other in others}


@cache
def _phrases(kind: str) -> frozenset[str]:
    return frozenset(map(_bare, _facts()["phrases"][kind]))


@cache
def _facts() -> dict[str, dict[str, list[str]]]:
    return tomllib.loads(Path(__file__).with_suffix(".toml").read_text(encoding="utf-8"))
