"""Which values of a column stand for no answer, by the best account that there is of it."""

import warnings
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from math import inf, nextafter

import polars as pl

from pisalens.data.cycles import Cycle
from pisalens.data.readers.numbers import parse_numbers
from pisalens.data.undeclared import (
    Reading,
    is_code_shaped,
    is_unsure_code,
    read_codes,
    read_negative_codes,
)
from pisalens.data.wordings import means_no_answer
from pisalens.errors import InputError, listing
from pisalens.language.variable import Ranges, Variable, code_text

_SPECIAL_MISSING = r"^\.[A-Za-z_]?$"
"""As Stata and SAS write them: .a to .z, and .M or ._"""
_SAS_LETTERS = r"(?i)^[MNVIR]$"
_SURVEY_LETTERS = r"(?i)^[MNVIRATDUZ]$"
"""The IEA adds .A for not administered, PISA t for a technical fault, and PIAAC D, U and Z."""


class UnclearCodesError(InputError):
    """In some columns, missing codes cannot be told from answers."""

    def __init__(self, message: str, columns: Iterable[str] = ()) -> None:
        super().__init__(message)
        self.columns = tuple(columns)


def complete(variable: Variable, cycle: Cycle) -> Variable:
    """A file's own account of a variable, with what the cycle knows where the file is silent."""
    missing = variable.missing
    if (known := cycle.variables.get(variable.name)) and known.fits(variable.label):
        variable = replace(
            variable,
            label=variable.label or known.label,
            short_label=known.label,
            value_labels=variable.value_labels or known.value_labels,
        )
        if known.valid and not missing:
            low, high = known.valid
            missing = ((-inf, nextafter(low, -inf)), (nextafter(high, inf), inf))
    return replace(variable, missing=(*missing, *_labelled_as_missing(variable)))


def _labelled_as_missing(variable: Variable) -> Ranges:
    codes = []
    for code, label in variable.value_labels.items():
        try:
            number = float(code)
        except ValueError:  # A code in letters lies in no range.
            continue
        # Some questions offer "Not applicable" as their first answer, and have other codes.
        is_an_answer = code == 1 and variable.missing and label.lower() == "not applicable"
        if is_an_answer or variable.is_missing(number):
            continue
        if means_no_answer(label) or (code == number and is_unsure_code(number, variable)):
            codes.append(number)
    return tuple((code, code) for code in codes)


def without_codes(values: pl.Series, missing: Ranges) -> pl.Series:
    """Null in place of each value within the ranges."""
    numbers = values.cast(pl.Float64, strict=False)
    for low, high in missing:
        if (coded := numbers.is_between(low, high)).any():
            values = values.set(coded.fill_null(False), None)
    return values


def without_words(cells: pl.Series) -> pl.Series:
    """Null in place of text such as "No Response"."""
    # Only text with a letter can be such a label, which spares a column of numbers the search.
    texts = cells.filter(cells.str.contains(r"\p{L}")).unique()
    gaps = [text for text in texts if means_no_answer(text)]
    return cells.set(cells.is_in(gaps).fill_null(False), None) if gaps else cells


def without_letters(cells: pl.Series, cycle: Cycle, file: str) -> pl.Series:
    """Null in place of Stata's and SAS's missing values. SAS exports them without the full stop."""
    cells = _without(cells, _SPECIAL_MISSING)
    rest = _without(cells, _SURVEY_LETTERS if cycle.is_known else _SAS_LETTERS)
    if not rest.count() or not rest.str.contains(r"^[-+]?[\d.,]*\d([eE][-+]?\d+)?$").all():
        return cells
    if rest.str.contains(",", literal=True).any():
        return parse_numbers(rest, None, file).cast(pl.String)
    return rest


def without_codes_among_letters(cells: pl.Series, variable: Variable) -> pl.Series:
    """Null in place of codes such as 9996 in a survey's column of text, unless labelled answers."""
    texts = cells.unique().drop_nulls()
    codes = [
        t for t in texts.filter(texts.str.contains("^9{2,}[5-9]$")) if t not in variable.categories
    ]
    return cells.set(cells.is_in(codes).fill_null(False), None) if codes else cells


def _without(cells: pl.Series, pattern: str) -> pl.Series:
    return cells.set(cells.str.contains(pattern).fill_null(False), None)


def check_range_holds(values: pl.Series, variable: Variable, file: str) -> None:
    """Many values that are neither valid nor codes mean that a known variable was recoded."""
    outside = values.filter(without_codes(values, variable.missing).is_null()).drop_nulls()
    strays = {
        value: count
        for value, count in outside.alias("value").value_counts().iter_rows()
        if not is_code_shaped(abs(value)) and not means_no_answer(variable.label_of(value))
    }
    if sum(strays.values()) > 0.01 * values.count():
        name = variable.name
        raise UnclearCodesError(
            f"In {file}, {name} holds values such as {min(strays):g}, which are neither valid for "
            "it nor missing codes. If you recoded it, give it a name of its own. If they stand "
            f'for no answer, list them in `missing_codes`, as in "{name}=9,95-99".',
            [name],
        )


def overlooked_codes(values: pl.Series, variable: Variable, cycle: Cycle, file: str) -> Ranges:
    """The codes that are left among the values once the declared ones are gone.

    A declaration can be wrong: RATCOMP in PISA 2000 declares 97-99, and holds 997 and 999.
    """
    top = values.max()
    highest_code = max(9, *(high for _, high in variable.missing))
    # A code with as many digits as the declared ones is above a tenth of them.
    if isinstance(top, float) and top > max(9, highest_code / 10) and is_code_shaped(top):
        return undeclared_codes(values, variable, cycle, file)
    return _settled(read_negative_codes(values, variable, cycle), variable, cycle, file)


def undeclared_codes(values: pl.Series, variable: Variable, cycle: Cycle, file: str) -> Ranges:
    """The missing codes in a column that declares none; an error if its values leave it open."""
    return _settled(read_codes(values, variable, cycle), variable, cycle, file)


def _settled(reading: Reading, variable: Variable, cycle: Cycle, file: str) -> Ranges:
    if reading.doubtful:
        name = variable.name
        # An entry replaces every other rule, so it has to repeat the codes that are known.
        codes = reading.codes | _known_codes(variable)
        if_codes, if_answers = _entry(codes | reading.doubtful), _entry(codes)
        year = " Giving the `cycle` may settle it too." if cycle.is_known and not cycle.year else ""
        raise UnclearCodesError(
            f"In {file}, {name} holds {listing(map(code_text, sorted(reading.doubtful)))}, which "
            "could be a value or a code for no answer, and the file does not say. Give "
            f'`missing_codes` (--missing-codes) as "{name}={if_codes}" for no answer, or as '
            f'"{name}={if_answers}" for a value.{year}',
            [name],
        )
    return tuple((code, code) for code in reading.codes)


def _known_codes(variable: Variable) -> set[float]:
    labelled = {code for code in variable.value_labels if not isinstance(code, str)}
    ends = {end for ends in variable.missing for end in ends if end % 1 == 0}
    return set(filter(variable.is_missing, labelled | ends))


def _entry(codes: Iterable[float]) -> str:
    return ",".join(map(code_text, sorted(codes))) or "none"


def read_what_is_clear(
    read: Callable[[Sequence[str]], pl.DataFrame], variables: Sequence[Variable]
) -> tuple[pl.DataFrame, list[str]]:
    """The variables whose missing codes are clear, and the names of the others."""
    unclear: list[str] = []
    while True:
        rest = [variable for variable in variables if variable.name not in unclear]
        try:
            return read([variable.name for variable in rest]), unclear
        except UnclearCodesError as error:
            named = [v.name for v in rest if not set(v.columns).isdisjoint(error.columns)]
            if not named:
                raise
            unclear += named


def read_all_or_warn(
    read: Callable[[Sequence[str]], pl.DataFrame], variables: Sequence[Variable]
) -> pl.DataFrame:
    """The variables, less those whose missing codes are unclear, which a warning names."""
    frame, unclear = read_what_is_clear(read, variables)
    if unclear:
        warnings.warn(
            f"Left out, as the data do not tell their missing codes from their values: "
            f"{listing(unclear, len(unclear))}. Give `load` their `missing_codes`, as in "
            f'"{unclear[0]}=9" or "{unclear[0]}=none".',
            stacklevel=3,
        )
    return frame
