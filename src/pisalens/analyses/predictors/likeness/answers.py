"""All countries' answers in one set of columns, so that their models can be compared."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
import polars as pl
from numpy.typing import NDArray
from scipy.sparse import csr_array

from pisalens.analyses.predictors.encoding import MISSING, MOST_LEVELS, Codes
from pisalens.analyses.predictors.features import encode, end_to_end
from pisalens.design.pooling import Floats, Positions
from pisalens.engine.sample import Sample
from pisalens.errors import InputError, UnsupportedError, listing
from pisalens.language.variable import Variable

Asked = frozenset[int]
"""Some of the questions, by their positions."""


@dataclass(frozen=True)
class Question:
    """A variable's columns, of which the last marks the students who gave no answer.

    A number has one more, in steps of about a standard deviation. A category has one for each of
    its levels but the first.
    """

    variable: Variable
    labels: list[str]
    """Each level's label, or for a number its step in words."""
    column_of_code: Positions
    value_of_code: Floats
    """A code sets at most one of the question's columns: this is which, and to what."""

    @property
    def width(self) -> int:
        return int(self.column_of_code[MISSING]) + 1

    @property
    def is_number(self) -> bool:
        return len(self.labels) == 1


class Rows(NamedTuple):
    """Students as the one column that each of their answers sets, and its value there."""

    columns: Positions
    values: Floats
    """Both are shaped (students, questions)."""
    starts: Positions
    """Each question's first column, and then the number of columns."""

    def matrix(self) -> csr_array:
        """Give the models' input, shaped (students, columns)."""
        students, questions = self.columns.shape
        parts = (self.values.ravel(), self.columns.ravel(), np.arange(students + 1) * questions)
        return csr_array(parts, shape=(students, self.starts[-1]))


@dataclass(frozen=True)
class Questionnaire:
    questions: list[Question]

    @cached_property
    def starts(self) -> Positions:
        return np.cumsum([0, *(question.width for question in self.questions)])

    @cached_property
    def question_of_column(self) -> Positions:
        return np.repeat(np.arange(len(self.questions)), np.diff(self.starts))

    @cached_property
    def gap_of_column(self) -> Positions:
        """For each column, the one that marks no answer to its question."""
        return (self.starts[1:] - 1)[self.question_of_column]

    @cached_property
    def is_answer(self) -> NDArray[np.bool_]:
        return np.asarray(self.gap_of_column != np.arange(self.starts[-1]))

    def answer_means(self, means: Floats) -> Floats:
        """Turn the columns' means among all students into those among the ones who answered."""
        return np.asarray(self.is_answer * means / (1 - means[self.gap_of_column]).clip(min=1e-9))

    def columns_of(self, asked: Asked) -> NDArray[np.bool_]:
        return np.isin(self.question_of_column, list(asked))

    def rows(self, codes: Codes) -> Rows:
        own = list(zip(self.questions, codes.T, strict=True))
        columns = np.column_stack([question.column_of_code[code] for question, code in own])
        values = np.column_stack([question.value_of_code[code] for question, code in own])
        return Rows(columns + self.starts[:-1], values, self.starts)


@dataclass(frozen=True)
class CountryAnswers:
    code: str
    asked: Asked
    codes: Codes
    """Shaped (versions, students, questions). Each plausible value of a predictor is a version."""
    scores: Floats
    """Shaped (versions, the plausible values that go with each, students)."""
    weight: Floats


class Survey(NamedTuple):
    questionnaire: Questionnaire
    countries: list[CountryAnswers]
    notes: list[str]


class _Uncoded(NamedTuple):
    """One country's students, without their replicate weights, which take much memory."""

    answers: dict[str, pl.Series]
    scores: Floats
    weight: Floats


def gather_answers(
    samples: Iterable[Sample], score: Variable, variables: Sequence[Variable]
) -> Survey:
    """Code the answers alike in all the countries that have enough of them to be compared."""
    uncoded: dict[str, _Uncoded] = {}
    for sample in samples:
        columns = ((variable, end_to_end(sample, variable)) for variable in variables)
        answers = {v.name: column for v, column in columns if encode(v, column)}
        uncoded[sample.country] = _Uncoded(answers, sample.values(score), sample.weights[0].copy())

    questions, codes, notes = [], [], []
    for variable in variables:
        name = variable.name
        held = {code: own.answers[name] for code, own in uncoded.items() if name in own.answers}
        if len(held) < 2:
            continue
        try:
            question, pooled = _question(variable, pl.concat(held.values()))
        except InputError:
            notes.append(
                f"The countries are not compared on {name}, because together they have over "
                f"{MOST_LEVELS} categories of it."
            )
            continue
        ends = np.cumsum([len(column) for column in held.values()])
        questions.append(question)
        codes.append(dict(zip(held, np.split(pooled, ends[:-1]), strict=True)))

    # A country that shared few questions with the others would seem close to all of them.
    usual = {place for place, held in enumerate(codes) if 2 * len(held) > len(uncoded)}
    countries, lacking = [], []
    for code, own in uncoded.items():
        asked = frozenset(place for place, held in enumerate(codes) if code in held)
        if 2 * len(asked & usual) > len(usual):
            countries.append(_coded(code, asked, [held.get(code) for held in codes], own))
        else:
            lacking.append(code)
    if len(countries) < 2:
        raise UnsupportedError(
            "The countries are not compared, because they have too few variables in common."
        )
    if lacking:
        notes.append(
            "Not compared with the other countries, for lack of half or more of the variables "
            f"that most of them have: {listing(lacking, 100)}."
        )
    return Survey(Questionnaire(questions), countries, notes)


def _question(variable: Variable, answers: pl.Series) -> tuple[Question, Codes]:
    feature = encode(variable, answers)
    assert feature is not None, "Each of these countries could encode it alone."
    levels = len(feature.values)
    column, value = np.zeros(MISSING + 1, np.intp), np.ones(MISSING + 1)
    if feature.is_number:
        numbers = np.array(feature.values, float)
        given = numbers[feature.codes[feature.codes != MISSING]]
        step = float(f"{given.std():.2g}")
        value[:levels], column[MISSING] = (numbers - given.mean()) / step, 1
        labels = [f"{step:g} more"]
    else:
        column[1:levels], column[MISSING], value[0] = np.arange(levels - 1), levels - 1, 0
        labels = feature.labels
    return Question(variable, labels, column, value), feature.codes


def _coded(code: str, asked: Asked, codes: list[Codes | None], own: _Uncoded) -> CountryAnswers:
    students = len(own.weight)
    unasked = np.full(students, MISSING, np.uint8)
    by_version = [(unasked if each is None else each).reshape(-1, students) for each in codes]
    together = np.stack(np.broadcast_arrays(*by_version), axis=-1)
    scores = own.scores[None]
    if len(together) > 1:
        scores = np.broadcast_to(own.scores, (len(together), students))[:, None]
    return CountryAnswers(code, asked, together, scores, own.weight)
