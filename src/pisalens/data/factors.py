"""Reads R's factors and pandas' categoricals by their labels, once saved for Stata or SPSS.

Both number the levels afresh, pandas from 0 and R from 1, so only the labels keep their meaning.
Such a column is handed on as text, as it would come from an .rds file or a data frame.
"""

import re
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import replace

import polars as pl

from pisalens.data.conventions import conventions
from pisalens.data.cycles import OWN_TABLE, cycles
from pisalens.data.cycles.facts import KnownVariable
from pisalens.data.dating import CYCLE_COLUMNS
from pisalens.data.items import item_key
from pisalens.data.options import Loading
from pisalens.data.readers.frame import known_order
from pisalens.data.readers.source import Source
from pisalens.data.readers.view import View
from pisalens.data.recognition import is_survey_table
from pisalens.data.synonyms import COUNTRY_COLUMNS
from pisalens.data.wordings import codes_labelled, means_no_answer
from pisalens.language.variable import Code, Variable, code_text

_NUMERAL = re.compile(r"-?\d+(\.\d+)?(e[-+]?\d+)?")


class ByLabels(View):
    """A source in which some columns hold their labels in place of their numbers."""

    def __init__(self, source: Source, factors: Collection[str]) -> None:
        super().__init__(source)
        self._labels = {name: source.variables[name].value_labels for name in factors}
        self.variables = {
            name: as_text_variable(variable) if name in factors else variable
            for name, variable in source.variables.items()
        }

    @property
    def state(self) -> object:
        return (inner := super().state) and (inner, sorted(self._labels))

    def read(self, columns: Sequence[str], *, keep_codes: bool = False) -> pl.DataFrame:
        return self._labelled(super().read(columns, keep_codes=keep_codes))

    def head(self, columns: Sequence[str]) -> pl.DataFrame:
        return self._labelled(super().head(columns))

    def batches(self, columns: Sequence[str], *, keep_codes: bool) -> Iterator[pl.DataFrame]:
        return map(self._labelled, super().batches(columns, keep_codes=keep_codes))

    def _labelled(self, frame: pl.DataFrame) -> pl.DataFrame:
        return frame.with_columns(
            as_labels(frame[name], self._labels[name])
            for name in frame.columns
            if name in self._labels
        )


def with_factors_as_text(source: Source, options: Loading) -> Source:
    """The source, in which each column that was numbered afresh holds its labels.

    Columns of the user's own keep their numbers, for which no survey has another meaning.
    """
    numbered = {name: v for name, v in source.variables.items() if is_numbered_in_turn(v)}
    if not numbered:
        return source
    is_survey = bool(options.named_cycle) or is_survey_table(source)
    ids = {*COUNTRY_COLUMNS, options.column_for("country")}
    if is_survey:
        ids |= {*CYCLE_COLUMNS, *(name for c in cycles().values() for name in c.role_columns)}
    factors = {
        name
        for name, variable in numbered.items()
        if name in ids
        or _labels_are_other_numbers(variable)
        or (is_survey and _departs_from_the_survey(name, variable))
    }
    if is_survey:
        # The program that numbered these afresh did the same to the file's other factors.
        starts = {_first_code(numbered[name]) for name in factors}
        factors |= {
            name
            for name, variable in numbered.items()
            if _first_code(variable) in starts and _may_be_a_factor(name, variable)
        }
    return ByLabels(source, factors) if factors else source


def is_numbered_in_turn(variable: Variable) -> bool:
    """Whether its labelled codes run from 0 or 1 without a gap, and none is declared as missing."""
    codes = variable.value_labels.keys()
    if variable.missing or not codes:
        return False
    return codes in (set(range(len(codes))), set(range(1, len(codes) + 1)))


def numbered_differently(accounts: Sequence[Variable]) -> bool:
    """Whether stacked files each numbered a variable's levels in their own way."""
    labels = [account.value_labels for account in accounts if account.value_labels]
    if len(labels) < 2 or not all(is_numbered_in_turn(a) for a in accounts if a.value_labels):
        return False
    merged = {code: label for each in labels for code, label in each.items()}
    return any(
        label != merged[code] and code not in codes_labelled(label, merged)
        for each in labels
        for code, label in each.items()
    )


def as_labels(values: pl.Series, labels: Mapping[Code, str]) -> pl.Series:
    """Each value's label, or the value as text if it has none."""
    numbers = values.cast(pl.Float64).fill_nan(None)
    held = numbers.drop_nulls().unique()
    texts = pl.Series([labels.get(code) or code_text(code) for code in held], dtype=pl.String)
    return numbers.replace_strict(held, texts, default=None, return_dtype=pl.String)


def as_text_variable(variable: Variable) -> Variable:
    """The account of a factor that holds its labels."""
    levels = [*_answers(variable).values()]
    order = () if all(map(_NUMERAL.fullmatch, levels)) else known_order(levels, is_ordered=False)
    return replace(variable, value_labels={}, levels=order)


def _labels_are_other_numbers(variable: Variable) -> bool:
    answers = _answers(variable)
    are_numbers = all(map(_NUMERAL.fullmatch, answers.values()))
    return are_numbers and any(float(label) != code for code, label in answers.items())


def _departs_from_the_survey(name: str, variable: Variable) -> bool:
    """Whether its numbers cannot be the survey's own, in any cycle."""
    answers = _answers(variable)
    known = _accounts_of(name)
    if verdicts := _agreement_of_labels(answers, known):
        return not any(verdicts)
    ranges = [each.valid for each in known if each.valid]
    if ranges and not any(all(low <= code <= high for code in answers) for low, high in ranges):
        return True
    if 0 in answers and len(answers) > 2 and conventions(name, OWN_TABLE):
        return True  # A questionnaire numbers its answers from 1, unless they are a tick box's.
    return _is_sorted_by_alphabet(answers) and (bool(known) or _is_item(name))


def _agreement_of_labels(answers: Mapping[float, str], known: list[KnownVariable]) -> list[bool]:
    """For each account that knows all these labels, whether it gives them the same codes."""
    verdicts = []
    for each in known:
        found = [codes_labelled(label, each.value_labels) for label in answers.values()]
        if all(found):
            verdicts.append(all(code in own for code, own in zip(answers, found, strict=True)))
    return verdicts


def _may_be_a_factor(name: str, variable: Variable) -> bool:
    """Whether it is one of the survey's variables, or looks like one that became a factor."""
    answers = _answers(variable)
    known = _accounts_of(name)
    if any(_agreement_of_labels(answers, known)):
        return False
    has_numbered_gaps = len(answers) < len(variable.value_labels)
    return bool(known) or _is_item(name) or has_numbered_gaps or _is_sorted_by_alphabet(answers)


def _accounts_of(name: str) -> list[KnownVariable]:
    return [cycle.variables[name] for cycle in cycles().values() if name in cycle.listed_variables]


def _is_item(name: str) -> bool:
    return bool(conventions(name, OWN_TABLE) or item_key(name))


def _is_sorted_by_alphabet(answers: Mapping[float, str]) -> bool:
    """Two labels are so by chance, and those with digits, such as "Grade 7", by their nature."""
    labels = [*answers.values()]
    differ_in_words = len({re.sub(r"\d+", "", label) for label in labels}) > 2
    return differ_in_words and not known_order(labels, is_ordered=False)


def _answers(variable: Variable) -> dict[float, str]:
    """The labels that are answers, in the order of their codes."""
    labels = sorted((float(code), label) for code, label in variable.value_labels.items())
    return {code: label for code, label in labels if not means_no_answer(label)}


def _first_code(variable: Variable) -> int:
    return 0 if 0 in variable.value_labels else 1
