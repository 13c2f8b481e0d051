"""From entries to cells: their digits, their stars and their footnotes."""

from collections.abc import Iterable, Sequence
from itertools import count, product
from math import ceil, isfinite, log10
from statistics import median
from string import ascii_lowercase

from pisalens.design.estimate import Summary
from pisalens.errors import listing
from pisalens.present.manuscript.entries import VARIABLE, Entry, Term
from pisalens.present.manuscript.table import Absent, Cell, Number

STARS = {0.001: "***", 0.01: "**", 0.05: "*"}
MOST_DIGITS = 12
_Unit = tuple[str, str]


class Cells:
    """Writes each of a table's entries as a cell, and then explains the marks that it used."""

    def __init__(self, entries: Sequence[Entry], digits: int | None) -> None:
        self._given, self._digits = digits, _digits(entries)
        numbers = [entry for entry in entries if isinstance(entry.value, Summary)]
        shown = [entry for entry in numbers if _has_number(entry)]
        flags = dict.fromkeys(flag for entry in numbers for flag in entry.flags)
        self.shared_flags = [f for f in flags if shown and all(f in own.flags for own in shown)]
        """Those of every number, which need no letter."""
        self._tested = dict.fromkeys(entry.term.tested for entry in shown if entry.term.tested)
        self._letters: dict[str, str] = {}
        self._alphabet = ("".join(a) for n in count(1) for a in product(ascii_lowercase, repeat=n))

    def cell(self, entry: Entry | None) -> Cell:
        if entry is None:
            return None
        if isinstance(entry.value, str):
            return entry.value
        value, term = entry.value, entry.term
        own = (flag for flag in entry.flags if flag not in self.shared_flags)
        letters = ",".join(sorted(map(self._letter, own)))
        if not _has_number(entry):
            return Absent(letters)
        digits = self._digits[_unit(entry), term] if term.digits is None else term.digits
        has_interval = entry.is_ratio and isfinite(value.ci_low) and isfinite(value.ci_high)
        stars = (marks for bound, marks in STARS.items() if value.p_value < bound)
        return Number(
            value.estimate,
            digits if self._given is None or term.digits == 0 else self._given,
            value.se if isfinite(value.se) else None,
            (value.ci_low, value.ci_high) if has_interval else None,
            next(stars, "") if term.tested else "",
            letters,
        )

    def explanations(self) -> list[str]:
        """Write a paragraph on the footnotes, and one on the stars, if there are any."""
        paragraphs = [" ".join(f"({own}) {sentence(f)}" for f, own in self._letters.items())]
        if self._tested:
            bounds = ", ".join(f"{marks} p < {bound}" for bound, marks in reversed(STARS.items()))
            paragraphs.append(f"{bounds}, two-sided, for {listing(self._tested)}.")
        return [*filter(None, paragraphs)]

    def _letter(self, flag: str) -> str:
        if flag not in self._letters:
            self._letters[flag] = next(self._alphabet)
        return self._letters[flag]


def sentence(flag: str) -> str:
    return f"{flag[:1].upper()}{flag[1:]}."


def _has_number(entry: Entry) -> bool:
    value = entry.value
    return isinstance(value, Summary) and isfinite(value.estimate) and not entry.is_withheld


def _unit(entry: Entry) -> _Unit:
    return entry.levels.get(VARIABLE, ""), entry.term.unit


def _digits(entries: Iterable[Entry]) -> dict[tuple[_Unit, Term], int]:
    """Give a unit's terms the digits of its usual standard error, and a far smaller term more."""
    sizes: dict[_Unit, dict[Term, list[Summary]]] = {}
    for entry in filter(_has_number, entries):
        if isinstance(entry.value, Summary) and entry.term.digits is None:
            sizes.setdefault(_unit(entry), {}).setdefault(entry.term, []).append(entry.value)
    found = {}
    for unit, terms in sizes.items():
        errors = {term: median(map(_error, own)) for term, own in terms.items()}
        usual = _digits_for(median(errors.values()))
        for term, error in errors.items():
            is_lost = 0 < error < 10**-usual
            digits = _digits_for(error) if is_lost else usual
            # A term that would read 0.00 throughout gets up to two more, if they show a figure.
            largest = max(abs(own.estimate) for own in terms[term])
            telling = (n for n in range(digits, digits + 3) if round(largest, n))
            found[unit, term] = next(telling, digits)
    return found


def _error(value: Summary) -> float:
    """Take the standard error. Where there is none but for rounding, three figures are shown."""
    size = abs(value.estimate)
    return value.se if value.se > 1e-9 * max(size, 1e-3) else round(size, 9) / 100


def _digits_for(error: float) -> int:
    """Show a standard error as 3 to 29 units of its last digit, or as tenths if it is below 100."""
    if not error:
        return 2
    return min(max(ceil(log10(3 / error)), int(error < 100)), MOST_DIGITS)
