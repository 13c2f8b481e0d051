"""How the surveys write their missing codes, from the facts in conventions.toml."""

import re
import tomllib
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

from pisalens.data.cycles import Cycle, cycles

_QUESTION = re.compile(r"[A-Z]{2}\d[GMP]\d\d|[A-Z]_[A-Z]\d\d|[A-Z]+\d+")
"""The start of an item's name: IS3G02 in ICILS, B_Q01 in PIAAC, and ST011 in PISA."""


@dataclass(frozen=True)
class Convention:
    """What one cycle's conventions say of one variable. The TOML file explains the fields."""

    lowest_code: float | None
    is_item: bool
    is_school_item: bool
    digits: Sequence[int]
    longest_scale: int
    adjoining: bool


def conventions(name: str, cycle: Cycle) -> list[Convention]:
    """One for each cycle that the variable may come from; none for a column of the user's own.

    A questionnaire item shows by its name where it comes from, even in a table of the user's own.
    """
    if cycle.is_known:
        return [_convention(name, key) for key in cycle.key.split(" or ")]
    if not _QUESTION.match(name):
        return []
    return [found for key in cycles() if (found := _convention(name, key)).is_item]


def _convention(name: str, key: str) -> Convention:
    fields = next(entry for entry in _facts()["fields"] if re.fullmatch(entry["cycles"], key))
    is_item = bool(re.fullmatch(fields["items"], name))
    return Convention(
        lowest_code=_lowest_code(name, key, is_item),
        is_item=is_item,
        is_school_item=is_item and bool(re.fullmatch(fields["school_items"], name)),
        digits=fields["digits"],
        longest_scale=fields["longest_scale"],
        adjoining=fields["adjoining"],
    )


def _lowest_code(name: str, key: str, is_item: bool) -> float | None:
    question = _QUESTION.match(name)
    for text in [name, question[0]] if is_item and question else [name]:
        for pattern, code in _lowest_codes(key):
            if pattern.fullmatch(text):
                return code
    return None


@cache
def _lowest_codes(key: str) -> list[tuple[re.Pattern[str], float]]:
    return [
        (re.compile("|".join(names.split())), float(code))
        for entry in _facts()["lowest_codes"]
        if re.fullmatch(entry["cycles"], key)
        for code, names in entry.items()
        if code != "cycles"
    ]


@cache
def _facts() -> dict[str, Any]:
    return tomllib.loads(Path(__file__).with_suffix(".toml").read_text(encoding="utf-8"))
