"""Tells missing codes from answers in a column that does not declare them, or finds it cannot.

Codes fill their field with nines, but for the last digit: 5-9, 95-99, 995-999 and so on.
"""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import pairwise

import polars as pl

from pisalens.data.conventions import Convention, conventions
from pisalens.data.cycles import Cycle
from pisalens.data.wordings import means_unsure
from pisalens.language.variable import Variable, code_text

Counts = Mapping[float, int]
"""How many rows hold each value."""

NOT_REACHED = 6
LONGEST_SCALE = 20
"""No list of answers to choose from is longer."""
TELLING_ROWS = 10
"""With this many rows on a value, it is no accident that none lies just below it."""
_PLAINLY_AN_ANSWER = re.compile(r"(?i)\d|\b(others?|none|never|more|ungraded)\b")
"""Labels such as "99 or more" and "Other"."""


@dataclass(frozen=True)
class Reading:
    """The values of a column that are codes, and those that may be. All others are answers."""

    codes: frozenset[float] = frozenset()
    doubtful: frozenset[float] = frozenset()


ALL_ANSWERS = Reading()


def is_code_shaped(value: float) -> bool:
    return bool(re.fullmatch(r"9*[5-9]", code_text(value)))


def read_codes(values: pl.Series, variable: Variable, cycle: Cycle) -> Reading:
    """Where the data may be from several cycles, a value is a code only if it is one in all."""
    top, bottom = values.max(), values.min()
    if not isinstance(top, float) or not isinstance(bottom, float):
        return ALL_ANSWERS
    possible = conventions(variable.name, cycle)
    is_named_code = any(top == convention.lowest_code for convention in possible)
    if not (is_code_shaped(top) or is_named_code):
        low = read_negative_codes(values, variable, cycle)
        return Reading(low.codes | _wide_codes(possible, top), low.doubtful)
    counts = _counts(values)
    # A known code shows what the field's others look like, even if no row holds it.
    nines = 10.0 ** len(code_text(top)) - 1
    if top > 9 and variable.is_missing(nines):
        counts = {nines: 1, **counts}
    unlabelled = {v for v in counts if v not in variable.categories and not variable.is_missing(v)}
    readings = [_in_a_survey(counts, each) for each in possible] or [_in_own_table(counts)]
    codes = frozenset.intersection(*(reading.codes for reading in readings))
    doubtful = frozenset().union(*(r.codes | r.doubtful for r in readings)) - codes
    if unlabelled and _follow_the_labels(unlabelled, variable):
        codes, doubtful = codes | unlabelled, doubtful - unlabelled
    low = read_negative_codes(values, variable, cycle)
    high = _heeding_labels(Reading(codes, doubtful), variable, cycle)
    return Reading(low.codes | high.codes, low.doubtful | high.doubtful)


def _wide_codes(possible: Sequence[Convention], top: float) -> frozenset[float]:
    """Known codes of four digits or more, which answers such as times in seconds may outgrow."""
    lowest = {convention.lowest_code or 0 for convention in possible}
    if len(lowest) != 1 or not 9995 <= (first := lowest.pop()) < top:
        return frozenset()
    return frozenset(filter(is_code_shaped, (first + step for step in range(5))))


def read_negative_codes(values: pl.Series, variable: Variable, cycle: Cycle) -> Reading:
    """The surveys have none, but people recode to -9, -99 or -999."""
    bottom = values.min()
    if not isinstance(bottom, float) or not is_code_shaped(-bottom):
        return ALL_ANSWERS
    return _heeding_labels(_below_the_answers(_counts(values), cycle), variable, cycle)


def is_unsure_code(value: float, variable: Variable) -> bool:
    """Whether it is a "Don't know" that is numbered like a code, and not like the answers."""
    is_apart = value < 0 or (is_code_shaped(value) and not _is_in_line(value, variable))
    return is_apart and means_unsure(variable.value_labels[value])


def _counts(values: pl.Series) -> Counts:
    return dict(values.drop_nulls().alias("value").value_counts().iter_rows())


def _heeding_labels(reading: Reading, variable: Variable, cycle: Cycle) -> Reading:
    """What the numbers alone suggest, as far as their labels do not say otherwise."""
    codes: set[float] = set()
    doubtful: set[float] = set()
    for value in reading.codes | reading.doubtful:
        if variable.is_missing(value):
            continue
        if value not in variable.value_labels:
            (codes if value in reading.codes else doubtful).add(value)
        elif _may_name_a_gap(value, variable, cycle):
            # Where only such values have labels, the labels are there to set them apart.
            is_set_apart = all(map(is_code_shaped, map(abs, _labelled_numbers(variable))))
            (codes if is_set_apart and value in reading.codes else doubtful).add(value)
    return Reading(frozenset(codes), frozenset(doubtful))


def _may_name_a_gap(value: float, variable: Variable, cycle: Cycle) -> bool:
    """Whether a label that is not known here could mean no answer, as in another language."""
    if _PLAINLY_AN_ANSWER.search(variable.value_labels[value]) or _is_in_line(value, variable):
        return False
    # The surveys give such codes to some answers, as 99 to a booklet, in fully labelled lists.
    return not cycle.is_known or len(_labelled_numbers(variable)) <= 4


def _is_in_line(value: float, variable: Variable) -> bool:
    """Whether the labelled answers lead up to the value without a gap."""
    while value - 1 in variable.value_labels:
        value -= 1
    return not is_code_shaped(abs(value))


def _labelled_numbers(variable: Variable) -> list[float]:
    return [code for code in variable.categories if not isinstance(code, str)]


def _follow_the_labels(unlabelled: set[float], variable: Variable) -> bool:
    """Whether all that lacks a label is shaped like a code, well above a fully labelled scale."""
    labelled = _labelled_numbers(variable)
    return len(labelled) > 1 and all(
        is_code_shaped(value) and value > max(labelled) + 2 for value in unlabelled
    )


def _in_a_survey(counts: Counts, convention: Convention) -> Reading:
    if (lowest := convention.lowest_code) is not None:
        codes = frozenset(value for value in counts if value >= lowest)
        # Other values up there mean that the variable is no longer as it was published.
        digits = {lowest, NOT_REACHED, *convention.digits}
        if all(value in digits or (value > 9 and is_code_shaped(value)) for value in codes):
            return Reading(codes=codes)
    top = max(counts)
    if not is_code_shaped(top):
        return ALL_ANSWERS
    return _wide_field(counts, convention) if top > 9 else _one_digit_field(counts, convention)


def _wide_field(counts: Counts, convention: Convention) -> Reading:
    nines, suspects, answers = _split_at_nines(counts)
    # Files of different releases may give the same index codes of different widths.
    narrower = {value for value in answers if value > 9 and is_code_shaped(value)}
    others = [value for value in answers if value not in narrower]
    if any(value % 1 for value in others) and _reach(others) < LONGEST_SCALE:
        return Reading(codes=suspects | narrower)
    reach = _reach(answers)
    if nines == 99 and convention.is_school_item and (0 in counts or reach > 12):
        # A count or a percentage, whose highest value may well lie far above the next.
        are_codes = False
    elif nines > 999:
        are_codes = reach < 0.9 * nines
    else:
        are_codes = reach <= nines / 4 or (nines in counts and reach < nines / 2)
    if are_codes:
        return Reading(codes=suspects)
    return ALL_ANSWERS if reach >= nines - 9 else Reading(doubtful=suspects)


def _one_digit_field(counts: Counts, convention: Convention) -> Reading:
    if any(value % 1 for value in counts):
        # Among proportions or standard scores, only a code is both whole and this far out.
        whole = frozenset(value for value in counts if value in convention.digits)
        reach = _reach([value for value in counts if value not in whole])
        if reach <= 1:
            return Reading(codes=whole)
        return Reading(doubtful=whole) if reach < 5 and 9 in whole else ALL_ANSWERS
    answers = sorted(counts)
    apart: list[float] = []
    while answers and answers[-1] in convention.digits:
        apart.insert(0, answers.pop())
    if not answers:
        return _without_answers(apart, convention)
    adjoining: list[float] = []
    while apart and apart[0] == answers[-1] + len(adjoining) + 1:
        adjoining.append(apart.pop(0))
    # The answers to a question are numbered from 1, so an item with a 0 counts something.
    is_count = answers[0] < 0 or (convention.is_item and answers[0] == 0 and answers[-1] > 1)
    if is_count or answers[-1] > convention.longest_scale:
        is_odd = convention.is_item and not convention.is_school_item and answers[-1] <= 5
        if is_odd and apart == [9]:
            return Reading(doubtful=frozenset(apart))
        return Reading(doubtful=_beyond_a_short_scale(counts))
    if not apart and not (convention.is_item and convention.adjoining):
        return ALL_ANSWERS
    if apart and _stand_apart(apart, [*answers, *adjoining], counts, convention):
        return Reading(frozenset(apart), frozenset(adjoining))
    return Reading(doubtful=frozenset([*adjoining, *apart]))


def _without_answers(digits: list[float], convention: Convention) -> Reading:
    """An item that a country did not ask holds codes alone; so, by the look of it, may a grade."""
    if convention.is_item and convention.adjoining and not convention.is_school_item:
        return Reading(codes=frozenset(digits))
    return Reading(doubtful=frozenset(digits)) if convention.is_item else ALL_ANSWERS


def _stand_apart(
    digits: list[float], answers: list[float], counts: Counts, convention: Convention
) -> bool:
    """Whether the digits are codes, rather than the top of a scale or count with a gap in it."""
    skipped = digits[0] - answers[-1] - 1
    if not convention.is_item:
        return skipped >= 3 and _ends_abruptly(answers, counts)
    if answers[0] == 0:
        return not convention.is_school_item and _ends_abruptly(answers, counts)
    if convention.is_school_item and not convention.adjoining:
        # A school's answer may repeat for each of its students, so many rows prove nothing.
        return skipped >= 3 and answers[-1] <= 4
    return skipped >= 2 or (answers[0] == 1 and counts[digits[0]] >= TELLING_ROWS)


def _in_own_table(counts: Counts) -> Reading:
    """No convention holds here, so only what is plainly out of place is a code, or in doubt."""
    top = max(counts)
    if top <= 9:
        return Reading(doubtful=_beyond_a_short_scale(counts))
    if not is_code_shaped(top):
        return ALL_ANSWERS
    nines, suspects, answers = _split_at_nines(counts)
    if not answers:
        return ALL_ANSWERS
    reach = _reach(answers)
    if reach <= nines / 9:
        # Few answers could as well be percentages, or days, with one far above the rest.
        is_plain = nines > 99 or reach < 8
        return Reading(codes=suspects) if is_plain and top == nines else Reading(doubtful=suspects)
    if top < nines - 1:
        return ALL_ANSWERS
    if nines > 99:
        return Reading(doubtful=suspects) if reach < 0.9 * nines else ALL_ANSWERS
    commonest_near = max(counts[value] for value in answers[-10:])
    is_heaped = counts[top] >= max(5, 3 * commonest_near) and reach < 90
    return Reading(doubtful=suspects) if reach < nines / 3 or is_heaped else ALL_ANSWERS


def _below_the_answers(counts: Counts, cycle: Cycle) -> Reading:
    bottom = min(counts)
    others = sorted(value for value in counts if value >= 0 or not is_code_shaped(-value))
    if not others or not re.fullmatch("-9+", code_text(bottom)):
        return ALL_ANSWERS
    suspects = frozenset(value for value in counts if value < others[0])
    if others[0] >= 0 or (bottom < -9 and others[0] > bottom / 4):
        return Reading(doubtful=suspects)
    is_heaped = counts[bottom] >= max(5, 3 * max(counts[value] for value in others[:10]))
    # An index has decimals, so it is no accident if its lowest value is exactly -9.
    is_index = sum(value % 1 != 0 for value in others) > len(others) / 2
    stands_apart = _reach(others) < 6 and (is_index or counts[bottom] >= TELLING_ROWS)
    if bottom < -9 or not (is_heaped or stands_apart):
        return ALL_ANSWERS
    return Reading(codes=suspects) if is_index and cycle.is_known else Reading(doubtful=suspects)


def _split_at_nines(counts: Counts) -> tuple[float, frozenset[float], list[float]]:
    """The field full of nines, the values that could be its codes, and the rest in order."""
    nines = 10.0 ** len(code_text(max(counts))) - 1
    suspects = frozenset(value for value in counts if value >= nines - 4 and value % 1 == 0)
    return nines, suspects, sorted(counts.keys() - suspects)


def _reach(answers: Sequence[float]) -> float:
    return max(map(abs, answers), default=0)


def _beyond_a_short_scale(counts: Counts) -> frozenset[float]:
    """The last digits, where the values are a short scale, then a gap, then some up to 8 or 9."""
    digits = frozenset(counts.keys() & {6.0, 7.0, 8.0, 9.0})
    answers = sorted(counts.keys() - digits)
    is_short_scale = _is_unbroken(answers) and answers[0] in (0, 1, 2) and answers[-1] <= 5
    if not is_short_scale or max(counts) < 8 or min(digits) == answers[-1] + 1:
        return frozenset()
    is_heaped = sum(counts[digit] for digit in digits) >= TELLING_ROWS
    return digits if is_heaped or _ends_abruptly(answers, counts) else frozenset()


def _ends_abruptly(answers: Sequence[float], counts: Counts) -> bool:
    """A scale's last answer is often chosen, whereas a count thins out towards its highest."""
    if not _is_unbroken(answers):
        return False
    return counts[answers[-1]] >= max(TELLING_ROWS, 0.02 * sum(counts[a] for a in answers))


def _is_unbroken(answers: Sequence[float]) -> bool:
    """Whether there are several, each 1 above the one before."""
    return len(answers) > 1 and all(after - before == 1 for before, after in pairwise(answers))
