"""Gradient boosting of shallow trees, as LightGBM's, for the score or for the threshold."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from pisalens.analyses.predictors.encoding import CodedStudents, Codes, Encoding, Singles
from pisalens.analyses.predictors.models import Setting
from pisalens.analyses.predictors.models.base import Fitted, Scores, merit_weights
from pisalens.analyses.predictors.models.boosted_trees import (
    Bundles,
    Growth,
    Indices,
    Trees,
    add_scores,
    grow,
)
from pisalens.analyses.predictors.models.rules import (
    Quadrature,
    Rules,
    add_by_level,
    add_interactions,
    add_shap,
)
from pisalens.analyses.predictors.problem import Outcomes
from pisalens.design.pooling import Floats

MOST_CELLS = 100
"""Of one bundle. More would take longer to sum up than they save."""
LEAF_STUDENTS = 20
"""A leaf holds at least the weight of so many average students."""
PENALTY_STUDENTS = 50
"""A leaf's value is shrunk as if it held so many more students, whose scores were all right."""


@dataclass(frozen=True)
class Boosted(Fitted):
    starts: list[float]
    """For each outcome, the score before the first tree."""
    trees: list[Trees]

    def one(self, outcome: int) -> "Boosted":
        return Boosted([self.starts[outcome]], [self.trees[outcome]])

    def scores(self, students: CodedStudents) -> Scores:
        scores, by_block = np.repeat([self.starts], len(students), 0).T.copy(), _by_block(students)
        for trees, own in zip(self.trees, scores, strict=True):
            add_scores(trees, by_block, own)
        return scores

    def altered_scores(self, students: CodedStudents) -> Scores:
        encoding, by_block = students.encoding, _by_block(students)
        sums = np.zeros((len(self.trees), encoding.level_starts[-1], len(students)), np.float32)
        for trees, own in zip(self.trees, sums, strict=True):
            add_by_level(Rules.of(trees), by_block, encoding.level_starts, own)
            own -= np.take_along_axis(own, students.own_levels.T, 0)[encoding.block_of_level]
        return np.asarray(self.scores(students)[..., None] + sums.transpose(0, 2, 1))

    def shap(self, students: CodedStudents) -> Singles:
        """Give each block's SHAP value, shaped (outcomes, blocks, students)."""
        by_block = _by_block(students)
        shap = np.zeros((len(self.trees), *by_block.shape), np.float32)
        for rules, own in zip(map(Rules.of, self.trees), shap, strict=True):
            add_shap(rules, by_block, Quadrature.exact_for(rules.blocks.shape[1] - 1), own)
        return shap

    def interactions(self, students: CodedStudents, rows: Indices) -> Singles:
        """Give SHAP interaction values, both halves together, shaped (outcomes, rows, students).

        `rows` is a symmetric table of the row that two blocks add to, with -1 for none.
        """
        by_block = _by_block(students)
        found = np.zeros((len(self.trees), rows.max() + 1, len(students)), np.float32)
        for rules, own in zip(map(Rules.of, self.trees), found, strict=True):
            quadrature = Quadrature.exact_for(rules.blocks.shape[1] - 2)
            add_interactions(rules, by_block, quadrature, rows, own)
        return found


class GradientBoosting:
    def fit(
        self,
        settings: Sequence[Setting],
        students: CodedStudents,
        labels: Outcomes,
        included: Outcomes,
        rng: np.random.Generator,
    ) -> list[Fitted]:
        """Fit to classes, which then count equally, or to scores with `included` as weights."""
        weights = merit_weights(labels, included)
        # The first trees of a long fit are a short fit, so one serves every number of trees.
        longest: dict[tuple[int, float], int] = {}
        for setting in settings:
            longest[_kind(setting)] = max(longest.get(_kind(setting), 0), setting["n_estimators"])
        pairs = list(zip(labels, weights, strict=True))
        runs, bundles = possible_tests(students.encoding), _bundles(students)
        grown = {
            kind: [_boost(students, bundles, runs, *pair, *kind, count) for pair in pairs]
            for kind, count in longest.items()
        }
        return [
            Boosted(
                [start for start, _ in grown[_kind(setting)]],
                [trees.first(setting["n_estimators"]) for _, trees in grown[_kind(setting)]],
            )
            for setting in settings
        ]


def possible_tests(encoding: Encoding) -> Indices:
    """List the runs of levels that a tree may split off, as block, first level and end.

    Answers are cut in two along their order, and a category may also stand alone.
    """
    runs = []
    for block, (start, following) in enumerate(pairwise(encoding.level_starts)):
        count = following - start
        own = {(0, end) for end in range(1, count)}
        if block in encoding.with_no_answer:  # No answer may also side with the lower answers.
            own |= {(first, count - 1) for first in range(1, count - 1)}
        if not encoding.is_number(block):
            own |= {(level, level + 1) for level in range(1, count - 1)}
        runs += [(block, start + first, start + end) for first, end in sorted(own)]
    return np.array(runs, np.int64)


def _bundles(students: CodedStudents) -> Bundles:
    starts = students.encoding.level_starts
    sizes = np.diff(starts)
    members: list[list[int]] = []
    for block in np.argsort(sizes, kind="stable").tolist():
        if members and sizes[members[-1]].prod() * sizes[block] <= MOST_CELLS:
            members[-1].append(block)
        else:
            members.append([block])
    cells, links, first = [], [], 0
    for blocks in members:
        shape = tuple(sizes[blocks])
        cells.append(first + np.ravel_multi_index(tuple(students.codes[:, blocks].T), shape))
        levels = np.indices(shape).reshape(len(blocks), -1).T + starts[blocks]
        own = first + np.arange(len(levels))
        links.append(np.column_stack([own.repeat(len(blocks)), levels.ravel()]))
        first += len(levels)
    return Bundles(np.column_stack(cells).astype(np.uint16), np.vstack(links).astype(np.uint32))


def _kind(setting: Setting) -> tuple[int, float]:
    return setting["max_depth"], float(setting["learning_rate"])


def _boost(
    students: CodedStudents,
    bundles: Bundles,
    runs: Indices,
    labels: Outcomes,
    weights: Floats,
    depth: int,
    learning_rate: float,
    count: int,
) -> tuple[float, Trees]:
    is_logistic, kept = labels.dtype == bool, weights > 0
    students = CodedStudents(students.codes[kept], students.encoding)
    targets, weights = labels[kept].astype(float), weights[kept] / weights[kept].mean()
    # The classes weigh the same, so their log odds start at zero, where the curvature is 1/4.
    start, curvature = (
        (0.0, 0.25) if is_logistic else (float(targets @ weights) / len(targets), 1.0)
    )
    trees = Trees.empty(count, depth)
    grow(
        Bundles(bundles.cells[kept], bundles.links),
        _by_block(students),
        students.encoding.level_starts,
        runs,
        targets,
        weights,
        start,
        Growth(is_logistic, learning_rate, LEAF_STUDENTS * curvature, PENALTY_STUDENTS * curvature),
        trees,
    )
    return start, trees


def _by_block(students: CodedStudents) -> Codes:
    return np.ascontiguousarray(students.codes.T)
