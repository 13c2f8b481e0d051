"""A random forest on yes/no tests, as scikit-learn's with its defaults and balanced classes."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from pisalens.analyses.predictors.encoding import CodedStudents, Encoding
from pisalens.analyses.predictors.models import Setting
from pisalens.analyses.predictors.models.base import Fitted, Labels, Scores
from pisalens.analyses.predictors.models.trees import MOST_DRAWS, add_altered_votes, add_votes, grow

UNLIMITED = 10_000
Trees = tuple[NDArray[np.uint32], NDArray[np.float32], NDArray[np.int64]]
"""All trees' nodes, each node's share above the threshold, and where each tree starts."""


@dataclass(frozen=True)
class Tests:
    """Every split that a tree can make: whether a column exceeds a bound."""

    columns: NDArray[np.int64]
    bounds: NDArray[np.float32]

    @classmethod
    def of(cls, encoding: Encoding) -> "Tests":
        bounds = [np.unique(column)[:-1] for block in encoding.blocks for column in block.T]
        return cls(np.repeat(np.arange(len(bounds)), [*map(len, bounds)]), np.concatenate(bounds))

    def answers(self, x: NDArray[np.float32]) -> NDArray[np.uint8]:
        """The result is shaped (students, tests), and padded to whole vector registers."""
        answers = np.zeros((len(x), -(-len(self.columns) // 64) * 64), np.uint8)
        np.greater(
            x.take(self.columns, axis=1),
            self.bounds,
            out=answers[:, : len(self.columns)].view(bool),
        )
        return answers


@dataclass(frozen=True)
class Forest(Fitted):
    tests: Tests
    forests: list[Trees]
    depth: int
    size: int

    def one(self, outcome: int) -> "Forest":
        return replace(self, forests=[self.forests[outcome]])

    def scores(self, students: CodedStudents) -> Scores:
        answers, votes = (
            self.tests.answers(students.x),
            np.zeros((len(self.forests), len(students))),
        )
        for (nodes, shares, starts), row in zip(self.forests, votes, strict=True):
            add_votes(nodes, shares, starts[: self.size], self.depth, answers, row)
        return votes / self.size - 0.5

    def altered_scores(self, students: CodedStudents) -> Scores:
        encoding, answers = students.encoding, self.tests.answers(students.x)
        blocks = encoding.block_of_column[self.tests.columns]
        # For each test, the levels of its block that pass it, one bit per level.
        passing = np.zeros(len(blocks), np.uint64)
        for position, block in enumerate(encoding.blocks):
            tests = blocks == position
            columns = self.tests.columns[tests] - encoding.column_starts[position]
            bits = np.uint64(1) << np.arange(len(block), dtype=np.uint64)
            passing[tests] = bits @ (block[:, columns] > self.tests.bounds[tests])
        votes = np.zeros((len(self.forests), len(students), encoding.level_starts[-1]))
        for (nodes, shares, starts), own in zip(self.forests, votes, strict=True):
            add_altered_votes(
                nodes,
                shares,
                starts[: self.size],
                self.depth,
                answers,
                blocks,
                passing,
                encoding.level_starts,
                own,
            )
        return votes / self.size - 0.5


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
        tests, width = Tests.of(students.encoding), students.x.shape[1]
        answers = tests.answers(students.x)
        by_test = np.ascontiguousarray(answers.T)
        first_tests = np.searchsorted(tests.columns, np.arange(width + 1)).astype(np.uint32)
        forests = []
        for above, kept in zip(labels, included, strict=True):
            rows = np.flatnonzero(kept)[np.argsort(above[kept], kind="stable")].astype(np.uint32)
            draws, split = min(len(rows), MOST_DRAWS), int((~above[kept]).sum())
            room = size * (2 * min(draws, 2 ** min(depth, 20)) + 1)
            nodes, shares = np.empty(room, np.uint32), np.empty(room, np.float32)
            starts = np.zeros(size + 1, np.int64)
            seed, tries = rng.integers(2**63, dtype=np.uint64), max(int(width**0.5), 1)
            grow(
                answers,
                by_test,
                first_tests,
                rows,
                split,
                draws,
                depth,
                tries,
                seed,
                nodes,
                shares,
                starts,
            )
            forests.append((nodes[: starts[-1]].copy(), shares[: starts[-1]].copy(), starts))
        return [Forest(tests, forests, *shape) for shape in shapes]
