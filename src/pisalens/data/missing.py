"""Which values are missing codes, where a file does not say so itself."""

import re
from dataclasses import replace
from math import inf, nextafter

import polars as pl

from pisalens.data.codebook import Code, Ranges, Variable
from pisalens.data.cycles import Cycle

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


def apparent_codes(values: pl.Series, variable: Variable, cycle: Cycle) -> Ranges:
    """Missing codes in a column of which nothing is known, told by how they stand apart.

    The codes fill their field with nines (95-99, 995-999 and so on) and lie far above the answers.
    A questionnaire item has answers 1, 2, 3 and so on, so there a gap before 5-9 is enough.
    """
    top = values.max()
    if variable.value_labels or not isinstance(top, float) or not 5 <= top < 1e12 or top % 1:
        return ()
    nines = 10.0 ** len(f"{top:.0f}") - 1
    if top < nines - 4:
        return ()
    if nines > 9:
        answers = values.filter(values < nines - 4).abs().max()
        far_apart = isinstance(answers, float) and answers < nines / 2
        is_item = bool(_ITEM_NAME.fullmatch(variable.name)) and answers is None
        return ((nines - 4, nines),) if far_apart or is_item else ()
    present: set[Code] = set(values.drop_nulls().unique())
    if not _ITEM_NAME.fullmatch(variable.name):
        return ()
    gap = next((code for code in range(2, int(top)) if code not in present), None)
    first = cycle.facts.get("design", {}).get("first_missing_digit") or max(gap or 0, 6)
    return ((float(first), 9.0),) if gap and top >= first else ()
