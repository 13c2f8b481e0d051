"""Which values are missing codes, where a file does not say so itself."""

import re
from dataclasses import replace
from math import inf, nextafter

import polars as pl

from pisalens.data.codebook import Ranges, Variable
from pisalens.data.cycles import Cycle
from pisalens.errors import InputError

NO_ANSWER = (
    r"(?i)^(valid skip|not applicable|n/a|invalid|no response|missing|miss?|m/r|not reached|"
    r"system missing|omitted( or invalid)?|not administered|logically not applicable)$"
)
_ITEM_NAME = re.compile(r"(ST|SC|IC|EC|PA|WB|FL)\d{2,3}[A-Z]?[QD]\w+|[AB][SCT]B[GMSRH]\d\d\w*")


def complete(variable: Variable, cycle: Cycle) -> Variable:
    """A file's own account of a variable, with what the cycle knows where the file is silent."""
    known = cycle.variables.get(variable.name)
    if known:
        variable = replace(
            variable,
            label=variable.label or known.label,
            short_label=known.label,
            value_labels=variable.value_labels or known.value_labels,
        )
    if variable.missing:
        return variable
    if known and known.valid:
        low, high = known.valid
        return replace(
            variable, missing=((-inf, nextafter(low, -inf)), (nextafter(high, inf), inf))
        )
    labelled = [
        (code, code)
        for code, label in variable.value_labels.items()
        if not isinstance(code, str) and re.match(NO_ANSWER, label)
    ]
    return replace(variable, missing=tuple(labelled))


def undeclared_codes(values: pl.Series, variable: Variable, cycle: Cycle) -> tuple[Ranges, str]:
    """Missing codes in a column of which nothing is known, and what to tell the user, if anything.

    Codes fill their field with nines (95-99, 995-999 and so on), and stand apart from the answers.
    """
    top = values.max()
    if variable.value_labels or not isinstance(top, float) or top < 9 or not _is_code(top):
        return (), ""
    nines, is_item = 10.0 ** len(f"{top:.0f}") - 1, bool(_ITEM_NAME.fullmatch(variable.name))
    first = nines - 4
    if nines > 9:
        answers = values.filter(values < first).abs().max()
        stands_apart = answers < 0.9 * nines if isinstance(answers, float) else is_item
    elif is_item:
        # An item's answers run 1, 2, 3 and so on, and no questionnaire has a missing code 6.
        stands_apart = values.min() == 1 and 6.0 not in values
        first = cycle.facts.get("design", {}).get("first_missing_digit", 9)
    else:
        return (), ""
    span = f"{first:.0f}-{nines:.0f}"
    if stands_apart:
        return ((first, nines),), f"{span} in {variable.name} taken for missing codes"
    return (), f"{span} in {variable.name} taken for values, but may be missing codes"


def check_range_holds(values: pl.Series, kept: pl.Series, variable: Variable, file: str) -> None:
    """Many values that are neither valid nor codes mean that a known variable was recoded."""
    odd = values.filter(kept.is_null() & values.is_not_null()).value_counts()
    strays = [(value, count) for value, count in odd.iter_rows() if not _is_code(abs(value))]
    if sum(count for _, count in strays) > 0.01 * values.count():
        raise InputError(
            f"In {file}, {variable.name} holds values such as {strays[0][0]:g}, which are neither "
            "valid for it nor missing codes. If you recoded it, give it a name of its own."
        )


def _is_code(value: float) -> bool:
    return bool(re.fullmatch(r"9*[5-9]", f"{value:.12g}"))
