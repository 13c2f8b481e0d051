"""The pieces that findings are written from."""

from collections.abc import Iterable, Sequence
from math import floor, isfinite, log10
from statistics import median
from typing import NamedTuple

from pisalens.data.countries import is_region
from pisalens.design.multiplicity import discoveries
from pisalens.engine.estimates import OECD_AVERAGE, SMALL_CELL, Row, too_few
from pisalens.present.atlas import Atlas
from pisalens.present.results import Result

MOST_DIGITS = 6
COUNTRIES = "countries"


def sound_by_country(result: Result, term: str) -> dict[str, Row]:
    """Find the sound rows of one term that are about whole countries, or their average."""
    return {
        row.country: row
        for row in result.rows
        if row.term == term and row.is_sound and not row.group
    }


def average_among(rows: Iterable[Row], atlas: Atlas) -> Row | None:
    """Find the row that is about the average of the countries."""
    return next((row for row in rows if row.country not in atlas.names), None)


def name_in_a_sentence(code: str, atlas: Atlas) -> str:
    """Name a country or an average, as in `the Netherlands` or `the OECD average`."""
    if code in atlas.names:
        return atlas.in_a_sentence(code)
    return "the OECD average" if code == OECD_AVERAGE else "the countries' average"


def in_place(code: str, atlas: Atlas) -> str:
    """Open a sentence about a country or an average."""
    if code in atlas.names:
        return f"In {atlas.in_a_sentence(code)}"
    return f"On average across {'OECD countries' if code == OECD_AVERAGE else 'the countries'}"


def digits_for(rows: Iterable[Row]) -> int:
    """Choose the decimals for a sentence on some rows, so that the last is about their error."""
    pairs = [row.pooled for row in rows if isfinite(row.pooled[0])]
    # A census has no error, so its numbers get about three digits.
    errors = [se if se > 1e-9 else abs(value) / 100 for value, se in pairs]
    if not (errors := [error for error in errors if error > 1e-9]):
        return 0
    return min(max(-floor(log10(2 * median(errors))), 0), MOST_DIGITS)


def interval_words(row: Row, unit: str = "", digits: int = 0, sign: int = 1) -> str:
    """Write a row's interval in brackets. With a `sign` of -1, it is that of a fall's size."""
    assert row.estimate
    low, high = sorted(
        sign * end for end in (row.estimate.summary.ci_low, row.estimate.summary.ci_high)
    )
    if unit == "%":
        low, high = max(low, 0), min(high, 100)
    return f"(95% interval {low:z.{digits}f} to {high:z.{digits}f}{unit})"


def amount(row: Row, digits: int, unit: str = "") -> str:
    """Write an estimate with its interval."""
    return f"{row.pooled[0]:z.{digits}f}{unit} {interval_words(row, _of_interval(unit), digits)}"


def size(row: Row, digits: int, unit: str = "", then: str = "") -> str:
    """Write how large a difference is, for a sentence that gives its direction in words."""
    value = row.pooled[0]
    while digits < MOST_DIGITS and not round(value, digits):
        digits += 1
    interval = interval_words(row, digits=digits, sign=-1 if value < 0 else 1)
    number = f"{abs(value):.{digits}f}"
    counted = number + (unit.removesuffix("s") if number == "1" else unit)
    return " ".join(filter(None, [counted, then, interval]))


def unclear(row: Row, digits: int) -> str:
    """Write a difference that is not clear, in brackets, for a sentence that claims no number."""
    return f"({row.pooled[0]:+z.{digits}f}; {interval_words(row, digits=digits)[1:]}"


def _of_interval(unit: str) -> str:
    return unit if unit == "%" else ""


def clear_sign(row: Row) -> int:
    """Give 1 or -1 where the interval leaves out zero, and otherwise 0."""
    if not row.estimate:
        return 0
    own = row.estimate.summary
    return (own.ci_low > 0) - (own.ci_high < 0)


def beside_average(own: Row, average: Row | None, atlas: Atlas, digits: int, unit: str = "") -> str:
    """Continue a sentence with where a country's estimate lies beside the average, if any."""
    if average is None or average is own:
        return ""
    named = f"{name_in_a_sentence(average.country, atlas)} of {average.pooled[0]:z.{digits}f}{unit}"
    if not (difference := own.minus(average, "")).is_sound:
        return f", beside {named}"
    words = {1: "clearly above", -1: "clearly below", 0: "not clearly different from"}
    return f", {words[clear_sign(difference)]} {named}"


def extremes(rows: Sequence[Row], atlas: Atlas, digits: int, unit: str = "") -> str:
    """Write `from 356 in Brazil to 550 in Korea`, for the rows of two countries or more."""
    ends = (pick(rows, key=lambda row: row.pooled[0]) for pick in (min, max))
    low, high = (
        f"{row.pooled[0]:z.{digits}f}{unit} in {atlas.in_a_sentence(row.country)}" for row in ends
    )
    return f"from {low} to {high}"


def any_differ(rows: Sequence[Row]) -> bool:
    """Tell whether the lowest and the highest of some rows differ by more than chance."""
    low, high = (pick(rows, key=lambda row: row.pooled[0]) for pick in (min, max))
    difference = high.minus(low, "").estimate
    # They were picked from all pairs, so the test allows for that many.
    pairs = len(rows) * (len(rows) - 1) / 2
    return bool(pairs and difference and difference.summary.p_value * pairs < 0.05)


class Tally(NamedTuple):
    """How many of some differences are clearly above and below zero, allowing for their number."""

    above: int
    below: int
    caveat: str
    """The words to add if more intervals than these leave out zero."""

    @classmethod
    def of(cls, rows: Sequence[Row]) -> "Tally":
        p_values = [row.estimate.summary.p_value if row.estimate else 1 for row in rows]
        signs = [
            clear_sign(row) for row, kept in zip(rows, discoveries(p_values), strict=True) if kept
        ]
        is_fewer = len(signs) < sum(map(abs, map(clear_sign, rows)))
        caveat = ", allowing for chance among so many" if is_fewer else ""
        return cls(signs.count(1), signs.count(-1), caveat)

    def words(self, up: str, down: str, codes: Sequence[str], claim: str, neither: str = "") -> str:
        """Write `rose in 3 of 12 countries, and fell in 1`, with the first verb within `claim`."""
        (most, verb), (rest, other) = sorted(
            [(self.above, up), (self.below, down)], key=lambda side: -side[0]
        )
        before, _, after = claim.partition("{}")
        verb = verb if most else neither or f"{up} or {down}"
        text = f"{before}{verb}{after} in {some_of(most, len(codes), kind_of(codes))}"
        if 0 < most < len(codes):
            text += f", and {other} in {rest or 'none'}"
        return text + self.caveat


def kind_of(codes: Iterable[str]) -> str:
    """Name what some codes stand for, so that a count of countries takes no region for one."""
    are_regions = {is_region(code) for code in codes}
    if len(are_regions) > 1:
        return "countries and regions"
    return "regions" if any(are_regions) else COUNTRIES


def some_of(some: int, whole: int, kind: str = COUNTRIES) -> str:
    """Count countries in words, as in `3 of 12 countries`."""
    if whole == 1:
        one = "country" if kind == COUNTRIES else kind.removesuffix("s")
        return f"the one {one}" if some else f"no {one}"
    if some == whole > 2:
        return f"all {whole} {kind}"
    return f"{some or 'none'} of {whole} {kind}"


def not_shown(code: str, rows: Iterable[Row], result: Result, atlas: Atlas) -> str:
    """Say why a figure lacks a country, from those of the result's rows that it would show."""
    flags = [flag for row in rows if row.country == code for flag in row.flags]
    who = result.respondents.plural
    if "no students" in flags:
        reason = f"none of its {who} has the values that this needs"
    elif SMALL_CELL in flags:
        reason = f"its results rest on {too_few(result.respondents)}"
    elif flags:
        reason = f"it has no usable estimate ({flags[0]})"
    else:
        reason = "the data give no result for it"
    return capitalised(f"{atlas.in_a_sentence(code)} is not shown: {reason}.")


def ordinal(number: float) -> str:
    """Write 1st, 2nd, 11th or 2.5th."""
    endings = {} if number % 100 in (11, 12, 13) else {1.0: "st", 2.0: "nd", 3.0: "rd"}
    return f"{number:g}{endings.get(number % 10, 'th')}"


def span(low: float, high: float) -> str:
    """Write a range of whole numbers, or one number if both ends round to it."""
    return " to ".join(dict.fromkeys((f"{low:.0f}", f"{high:.0f}")))


def capitalised(sentence: str) -> str:
    """Open with a capital, and leave the other letters as they are."""
    return sentence[:1].upper() + sentence[1:]
