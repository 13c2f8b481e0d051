"""A random forest on yes/no tests, as scikit-learn's with its defaults and balanced classes."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from pisalens.analyses.predictors.encoding import CodedStudents, Codes, Encoding, Singles
from pisalens.analyses.predictors.models import Setting, trees, votes
from pisalens.analyses.predictors.models.base import Fitted, Labels, Scores
from pisalens.analyses.predictors.models.vote_changes import add_changes
from pisalens.lanes import aligned, padded

UNLIMITED = 10_000


class Grown(NamedTuple):
    splits: trees.Splits
    starts: trees.Indices
    """Each tree's first split, and then the number of splits."""
    depth: int
    """That of the deepest leaf."""
    only_vote: int | None = None
    """What every tree votes, if the training students were all of one class."""


@dataclass(frozen=True)
class Tests:
    """Every split that a tree can make: whether a column exceeds a bound."""

    columns: NDArray[np.int64]
    bounds: Singles

    @classmethod
    def of(cls, encoding: Encoding) -> "Tests":
        values = np.sort(encoding.levels, axis=0).T
        # Every column has a level of zero, so the zeros outside its block add no bound.
        columns, places = np.nonzero(values[:, :-1] < values[:, 1:])
        return cls(columns, values[columns, places])

    def levels(self, encoding: Encoding) -> votes.Levels:
        blocks, starts = encoding.block_of_column[self.columns], encoding.level_starts
        place = np.arange(np.diff(starts).max())
        rows = np.minimum(starts[blocks, None] + place, starts[blocks + 1, None] - 1)
        passes = encoding.levels[rows, self.columns[:, None]] > self.bounds[:, None]
        return votes.Levels(blocks, passes @ (np.uint64(1) << place.astype(np.uint64)), starts)


class Batches(NamedTuple):
    """Students in the forms that the compiled loops take, padded to whole batches."""

    levels: votes.Levels
    by_block: Codes
    answers: votes.Words

    @classmethod
    def of(cls, students: CodedStudents, tests: Tests) -> "Batches":
        levels, size = tests.levels(students.encoding), padded(len(students), votes.BATCH)
        by_block = np.zeros((students.codes.shape[1], size), np.uint8)
        by_block[:, : len(students)] = students.codes.T
        answers = aligned((len(tests.columns), size // 64), np.uint64)
        votes.answer_bits(by_block, levels, answers)
        return cls(levels, by_block, answers)


@dataclass(frozen=True)
class Forest(Fitted):
    tests: Tests
    forests: list[Grown]
    depth: int
    size: int

    def one(self, outcome: int) -> "Forest":
        return replace(self, forests=[self.forests[outcome]])

    def scores(self, students: CodedStudents) -> Scores:
        found = self._votes(Batches.of(students, self.tests))
        return self._as_scores(found[:, : len(students)])

    def altered_scores(self, students: CodedStudents) -> Scores:
        levels, by_block, answers = batches = Batches.of(students, self.tests)
        altered = np.empty((len(self.forests), levels.starts[-1], len(students)), np.float32)
        for forest, unaltered, own in zip(self.forests, self._votes(batches), altered, strict=True):
            found = np.tile(unaltered[: padded(len(students), 64)], (len(own), 1))
            add_changes(self._trees(forest), answers, levels, by_block, found)
            own[:] = self._as_scores(found[:, : len(students)])
        return altered.transpose(0, 2, 1)

    def _votes(self, batches: Batches) -> Singles:
        found = np.zeros((len(self.forests), batches.by_block.shape[1]), np.float32)
        for forest, switches, own in zip(self.forests, self._switches, found, strict=True):
            own += self.size * (forest.only_vote or 0)
            votes.add_votes(switches, batches.answers, own)
        return found

    @cached_property
    def _switches(self) -> list[votes.Switches]:
        return [votes.Switches.of(self._trees(forest)) for forest in self.forests]

    def _trees(self, forest: Grown) -> votes.Trees:
        starts = forest.starts[: self.size + 1]
        return votes.Trees(forest.splits, starts, min(self.depth, forest.depth))

    def _as_scores(self, found: Singles) -> Singles:
        """Turn votes into the share above the threshold less a half."""
        scores = found - self.size * trees.FULL_VOTE // 2
        scores /= self.size * trees.FULL_VOTE
        return scores


class RandomForest:
    def fit(
        self,
        settings: Sequence[Setting],
        students: CodedStudents,
        labels: Labels,
        included: Labels,
        rng: np.random.Generator,
    ) -> list[Fitted]:
        # A tree cut off at a depth is a tree grown to that depth, so one forest serves all
        # settings.
        shapes = [(s["max_depth"] or UNLIMITED, s.get("n_estimators", 100)) for s in settings]
        depth, size = map(max, zip(*shapes, strict=True))
        tests = Tests.of(students.encoding)
        answers = _training_answers(students, tests)
        forests = [
            _grow(answers, above, kept, depth, size, rng)
            for above, kept in zip(labels, included, strict=True)
        ]
        return [Forest(tests, forests, *shape) for shape in shapes]


def _training_answers(students: CodedStudents, tests: Tests) -> trees.Answers:
    words = Batches.of(students, tests).answers
    by_test = np.unpackbits(words.view(np.uint8), axis=-1, bitorder="little")
    by_student = np.zeros(
        (by_test.shape[1], padded(len(by_test), trees.COUNTED_AT_ONCE) // 8), "u1"
    )
    for bit in range(8):
        some = by_test[bit::8]
        by_student[:, : len(some)] |= (some << bit).T
    first_tests = np.searchsorted(tests.columns, np.arange(students.encoding.column_starts[-1] + 1))
    return trees.Answers(by_student.view(np.uint64), by_test, first_tests.astype(np.uint32))


def _grow(
    answers: trees.Answers,
    above: Labels,
    kept: Labels,
    depth: int,
    size: int,
    rng: np.random.Generator,
) -> Grown:
    lower, upper = np.flatnonzero(kept & ~above), np.flatnonzero(kept & above)
    if not (len(lower) and len(upper)):
        return Grown(
            np.empty(0, trees.SPLIT), np.zeros(1, np.int64), 0, trees.FULL_VOTE * (not len(lower))
        )
    classes, seed = (
        (lower.astype(np.uint32), upper.astype(np.uint32)),
        rng.integers(2**63, dtype=np.uint64),
    )
    splits, starts = trees.grow(answers, classes, size, depth, seed)
    return Grown(splits, starts, int(splits["depth"].max(initial=0)) + 1)
