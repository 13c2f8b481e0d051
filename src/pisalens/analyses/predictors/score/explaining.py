"""The SHAP values of one fold's models, summed so that no student's own value leaves the task."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import combinations

import numpy as np

from pisalens.analyses.predictors.encoding import CodedStudents, Singles
from pisalens.analyses.predictors.models.base import Fitted, Linear
from pisalens.analyses.predictors.models.boosting import Boosted
from pisalens.analyses.predictors.models.rules import Rules
from pisalens.analyses.predictors.problem import Totals
from pisalens.analyses.predictors.score.tallies import Explained, Keys, Tally
from pisalens.compiling import jit
from pisalens.design.pooling import Floats, Positions

STUDENTS_AT_ONCE = 1024
"""Interactions take a number for each student and each of thousands of pairs."""


@dataclass(frozen=True)
class Explainer:
    students: CodedStudents
    """All of a country's, whether the models were trained or are tested on them."""
    full_weight: Totals
    test: Positions
    test_weights: Singles
    """Shaped (weights, test students)."""
    units: list[list[int]]
    """The blocks that get one value together. Every block is in one."""

    def explain(self, fitted: Fitted, outcomes: int) -> Explained:
        sizes, at_levels, interactions = [], [], []
        for model in map(fitted.one, range(outcomes)):
            answers, gaps = self._apart_from_gaps(self._shap(model))
            grouped = np.array([answers[unit].sum(axis=0) for unit in self.units])
            has_gaps = bool(self.students.encoding.with_no_answer)
            sizes.append(self._tally(np.abs(np.vstack([grouped, gaps]) if has_gaps else grouped)))
            at_levels.append(self._tally_levels(grouped[self._unit_of_block]))
            interactions.append(self._tally_interactions(model))
        weights = [self._tally_levels(np.ones_like(answers))] * outcomes
        return Explained(*map(_side_by_side, (sizes, at_levels, weights, interactions)))

    def _shap(self, model: Fitted) -> Singles:
        """Give one outcome's SHAP values, shaped (blocks, students)."""
        if isinstance(model, Boosted):
            return model.shap(self.students)[0]
        assert isinstance(model, Linear)
        at_levels = self.students.encoding.levels @ model.coefficients[0, :-1].astype(np.float32)
        terms, training = at_levels.take(self.students.own_levels.T), self.full_weight.copy()
        training[self.test] = 0
        return np.asarray(terms - (terms @ training / training.sum())[:, None])

    def _apart_from_gaps(self, shap: Singles) -> tuple[Singles, Singles]:
        """Part SHAP values into what the answers say, and what answering or not says.

        A variable's values lean one way for all who answered, only because they did. That lean
        goes to non-response, with the values of those who did not answer, so the sum is kept.
        """
        answered, weight = self.students.answered.T, self.full_weight
        lean = (shap * answered) @ weight / (answered @ weight) - shap @ weight / weight.sum()
        answers = (shap - lean[:, None]) * answered
        return answers, (shap - answers).sum(axis=0)

    @property
    def _unit_of_block(self) -> Keys:
        unit_of = np.empty(self.students.codes.shape[1], np.int64)
        for position, unit in enumerate(self.units):
            unit_of[unit] = position
        return unit_of

    def _tally(self, values: Singles) -> Tally:
        by_weight = values[:, self.test] @ self.test_weights.T
        return Tally(np.arange(len(values)), by_weight[:, :1], by_weight, values @ self.full_weight)

    def _tally_levels(self, values: Singles) -> Tally:
        """Sum each block's values over the students at each of its levels."""
        count = self.students.encoding.level_starts[-1]
        by_weight, everyone = np.zeros((count, len(self.test_weights)), np.float32), np.zeros(count)
        values = np.ascontiguousarray(values, np.float32)
        _add_at_levels(
            self._levels, values, self.full_weight, self.test, self._by_student, everyone, by_weight
        )
        return Tally(np.arange(count), by_weight[:, :1], by_weight, everyone)

    @cached_property
    def _levels(self) -> Positions:
        return np.ascontiguousarray(self.students.own_levels.T, np.intp)

    @cached_property
    def _by_student(self) -> Singles:
        return np.ascontiguousarray(self.test_weights.T)

    def _tally_interactions(self, model: Fitted) -> Tally:
        keys, rows = self._pairs_in(model)
        by_weight = self._interaction_sums(model, keys, rows, self.test, self.test_weights)
        # Pairs are costly, and an even spread of students shows how the folds' models differ.
        common = np.arange(0, len(self.students), -(-len(self.students) // STUDENTS_AT_ONCE))
        weight = self.full_weight[common] * self.full_weight.sum() / self.full_weight[common].sum()
        everyone = self._interaction_sums(model, keys, rows, common, weight[None])
        return Tally(keys, by_weight[:, :1], by_weight, everyone[:, 0])

    def _interaction_sums(
        self, model: Fitted, keys: Keys, rows: Keys, positions: Positions, weights: Totals
    ) -> Singles:
        """Sum each pair's absolute interaction over those of some students who answered both."""
        sums = np.zeros((len(keys), len(weights)), np.float32)
        if isinstance(model, Boosted) and len(keys):
            one, other = np.divmod(keys, len(self.units))
            for start in range(0, len(positions), STUDENTS_AT_ONCE):
                part = slice(start, start + STUDENTS_AT_ONCE)
                students = self.students.take(positions[part])
                answered = np.array([students.answered[:, g].any(axis=1) for g in self.units])
                sizes = np.abs(model.interactions(students, rows)[0])
                sizes *= answered[one] & answered[other]
                sums += sizes @ weights[:, part].T
        return sums

    def _pairs_in(self, model: Fitted) -> tuple[Keys, Keys]:
        """Find the pairs of units that some rule combines, and each two blocks' place among them.

        A pair's key is its first unit times the number of units, plus its second.
        """
        count, unit_of = len(self.units), self._unit_of_block
        combined = np.zeros((count, count), bool)
        if isinstance(model, Boosted):
            rules = Rules.of(model.trees[0])
            for one, other in combinations(range(rules.blocks.shape[1]), 2):
                units = unit_of[rules.blocks[rules.sizes > other]]
                combined[units[:, one], units[:, other]] = True
        keys, places = np.flatnonzero(np.triu(combined | combined.T, 1)), np.full(count**2, -1)
        places[keys] = np.arange(len(keys))
        table = places.reshape(count, count)
        return keys, np.ascontiguousarray(np.maximum(table, table.T)[np.ix_(unit_of, unit_of)])


@jit()
def _add_at_levels(
    levels: Positions,
    values: Singles,
    full_weight: Totals,
    test: Positions,
    test_weights: Singles,
    everyone: Floats,
    tested: Singles,
) -> None:
    """Sum values shaped (blocks, students) by level, for everyone and for the tested."""
    for block in range(len(levels)):
        for student in range(len(full_weight)):
            everyone[levels[block, student]] += values[block, student] * full_weight[student]
        for place in range(len(test)):
            level, value = levels[block, test[place]], values[block, test[place]]
            for weight in range(test_weights.shape[1]):
                tested[level, weight] += value * test_weights[place, weight]


def _side_by_side(tallies: Sequence[Tally]) -> Tally:
    """Join the tallies of single plausible values."""
    keys = np.unique(np.concatenate([tally.keys for tally in tallies]))
    by_pv, everyone = np.zeros((len(keys), len(tallies)), np.float32), np.zeros(len(keys))
    by_weight = np.zeros((len(keys), tallies[0].by_weight.shape[1]), np.float32)
    for pv, tally in enumerate(tallies):
        rows = np.searchsorted(keys, tally.keys)
        by_pv[rows, pv] = tally.by_pv[:, 0]
        by_weight[rows] += tally.by_weight
        everyone[rows] += tally.everyone
    return Tally(keys, by_pv, by_weight, everyone)
