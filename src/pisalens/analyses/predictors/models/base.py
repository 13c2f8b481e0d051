"""What a model offers: fits for several outcomes at once, and scores for altered students."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Protocol

import numpy as np
from numpy.typing import ArrayLike, NDArray

from pisalens.analyses.predictors.encoding import CodedStudents, Codes
from pisalens.analyses.predictors.models import Setting
from pisalens.analyses.predictors.problem import Outcomes
from pisalens.compiling import jit
from pisalens.lanes import Lanes, aligned, load, padded, spread, store, where

Scores = NDArray[np.floating]
Labels = NDArray[np.bool_]

FITS = 16
"""So many linear fits are worked on at once, each in its own lane."""

_FACTOR, _INCREMENT = 6364136223846793005, 1442695040888963407
_FACTOR_OF_TWO, _INCREMENT_OF_TWO = _FACTOR**2 % 2**64, _INCREMENT * (_FACTOR + 1) % 2**64

compiled = partial(jit, fastmath=True, error_model="numpy")


class Fitted(ABC):
    """One fit per outcome.

    A classifier's score above zero predicts a student above the threshold. A regression's score
    is the predicted one.
    """

    @abstractmethod
    def scores(self, students: CodedStudents) -> Scores:
        """Give the scores, shaped (outcomes, students)."""

    @abstractmethod
    def one(self, outcome: int) -> "Fitted": ...

    def altered_scores(self, students: CodedStudents) -> Scores:
        """Score each student with each block set to each level: (outcomes, students, levels).

        This is the definition, by brute force; each built-in model has a short cut.
        """
        altered = []
        for block, values in enumerate(students.encoding.blocks):
            for level in range(len(values)):
                codes = students.codes.copy()
                codes[:, block] = level
                altered.append(self.scores(replace(students, codes=codes)))
        return np.stack(altered, axis=-1)

    def held_out_scores(self, students: CodedStudents, fold: NDArray[np.integer]) -> Scores:
        """Score each student by the fit that left out their fold."""
        scores = np.empty(len(students))
        for number in range(fold.max() + 1):
            scores[fold == number] = self.one(number).scores(students.take(fold == number))[0]
        return scores


class Learner(Protocol):
    def fit(
        self,
        settings: Sequence[Setting],
        students: CodedStudents,
        labels: Outcomes,
        included: Outcomes,
        rng: np.random.Generator,
    ) -> list[Fitted]:
        """Fit each setting to each row of `labels`, on its `included` students, classes equal.

        For a regression, the labels are scores and `included` holds the students' weights.
        """


def class_weights(labels: Labels, weights: ArrayLike = 1) -> NDArray[np.float64]:
    """Scale the weights so that each class holds half of their sum, for each row of labels."""
    weights = np.broadcast_to(weights, labels.shape).astype(float)
    total, above = (
        weights.sum(axis=-1, keepdims=True),
        (weights * labels).sum(axis=-1, keepdims=True),
    )
    own_class = np.where(labels, above, total - above)
    return np.asarray(weights * total / (2 * np.where(own_class > 0, own_class, 1)))


def merits(scores: Scores, labels: Outcomes) -> Outcomes:
    """Tell how good each prediction is: whether its class is right, or minus its squared error."""
    return (scores > 0) == labels if labels.dtype == bool else -np.square(labels - scores)


def merit_weights(labels: Outcomes, weights: ArrayLike) -> NDArray[np.float64]:
    """Give the weights under which merits are averaged, for each row of labels."""
    if labels.dtype == bool:
        return class_weights(labels, weights)
    return np.broadcast_to(weights, labels.shape).astype(float)


@dataclass(frozen=True)
class Linear(Fitted):
    coefficients: NDArray[np.float64]
    """Shaped (outcomes, columns), with the intercept last."""

    def scores(self, students: CodedStudents) -> Scores:
        encoding, outcomes = students.encoding, len(self.coefficients)
        terms = aligned((encoding.level_starts[-1], padded(outcomes, FITS)), float)
        terms[:, :outcomes] = encoding.terms(self.coefficients.T)
        sums = np.empty((len(students), terms.shape[1]))
        _sum_terms(np.ascontiguousarray(students.codes), encoding.level_starts, terms, sums)
        return np.add(sums.T[:outcomes], self.coefficients[:, -1:], order="C")

    def one(self, outcome: int) -> "Linear":
        return Linear(self.coefficients[outcome, None])

    def altered_scores(self, students: CodedStudents) -> Scores:
        terms = np.ascontiguousarray(students.encoding.terms(self.coefficients.T).T)
        altered = np.empty((*terms.shape, len(students)))
        by_block, starts = np.ascontiguousarray(students.codes.T), students.encoding.level_starts
        for own in zip(self.scores(students), terms, altered, strict=True):
            _swap_terms(by_block, starts, *own)
        return altered.transpose(0, 2, 1)


@compiled(allocates=False)
def _swap_terms(
    by_block: Codes, level_starts: NDArray[np.int64], scores: Scores, terms: Scores, altered: Scores
) -> None:
    for block in range(len(by_block)):
        first, end = level_starts[block], level_starts[block + 1]
        without = altered[first]  # That row is filled last.
        for student in range(len(scores)):
            without[student] = scores[student] - terms[np.uint64(first + by_block[block, student])]
        for level in range(first + 1, end):
            for student in range(len(scores)):
                altered[level, student] = without[student] + terms[level]
        for student in range(len(scores)):
            without[student] += terms[first]


@compiled(allocates=False)
def _sum_terms(codes: Codes, level_starts: NDArray[np.int64], terms: Scores, sums: Scores) -> None:
    for student in range(len(codes)):
        for first in range(0, terms.shape[1], FITS):
            total = spread(0.0, FITS)
            for block in range(codes.shape[1]):
                total += load(terms, (level_starts[block] + codes[student, block], first), FITS)
            store(sums, (student, first), total)


@compiled(inline="always")
def next_random(state: np.uint64) -> np.uint64:
    """A linear congruential step; only the high bits are used."""
    return state * np.uint64(_FACTOR) + np.uint64(_INCREMENT)


@compiled(inline="always")
def second_next_random(state: np.uint64) -> np.uint64:
    """Two steps in the time of one."""
    return state * np.uint64(_FACTOR_OF_TWO) + np.uint64(_INCREMENT_OF_TWO)


@compiled(inline="always")
def below(state: np.uint64, bound: int) -> np.uint64:
    return ((state >> np.uint64(32)) * np.uint64(bound)) >> np.uint64(32)


@compiled(inline="always")
def decay(x: Lanes) -> Lanes:
    """Give exp(-x) for x >= 0, to within 1e-5: the series at x / 32, squared five times."""
    t = where(x < 30, x, 30) * (-1 / 32)
    y = 1 + t * (1 + t * (1 / 2 + t * (1 / 6 + t * (1 / 24))))
    for _ in range(5):
        y = y * y
    return y
