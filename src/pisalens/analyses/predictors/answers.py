"""What the students' answers show without a model: who gives each, and who gives none."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from pisalens.analyses.predictors.features import Feature
from pisalens.analyses.predictors.problem import Problem, Totals
from pisalens.analyses.study import TableRow
from pisalens.design.estimate import Estimate
from pisalens.design.pooling import Floats, Positions, Replication, of_students
from pisalens.engine.sample import is_small

NO_ANSWER, NO_ANSWER_LABEL = "no_answer", "No answer"
"""What the tables call the row on non-response to any of the variables."""


@dataclass(frozen=True)
class Groups:
    """Some groups of students, and how they do."""

    students: NDArray[np.int64]
    is_small: NDArray[np.bool_]
    shares: Totals
    """Of the population, shaped (groups, weights)."""
    outcomes: Totals
    """Their means, shaped (groups, plausible values, weights)."""


@dataclass(frozen=True)
class Population:
    outcome: NDArray[np.bool_] | Floats
    """Shaped (plausible values, students)."""
    weights: Totals
    schools: Positions
    replication: Replication

    def groups(self, members: Sequence[NDArray[np.bool_]]) -> Groups:
        """Describe groups given as (students, groups): once, or under each plausible value."""
        sizes, sums = [], []
        for pv, own in enumerate(members):
            totals = np.array([self._totals(rows) for rows in own.T])
            outcomes = totals[:, 1:] if len(members) == 1 else totals[:, 1 + pv, None]
            sizes.append(totals[:, :1].repeat(outcomes.shape[1], axis=1))
            sums.append(outcomes)
        size = np.hstack(sizes)
        students = np.rint(np.mean([own.sum(axis=0) for own in members], axis=0)).astype(int)
        schools = [int(np.count_nonzero(np.bincount(self.schools[rows]))) for rows in members[0].T]
        with np.errstate(invalid="ignore", divide="ignore"):
            return Groups(
                students,
                np.array([*map(is_small, students.tolist(), schools)]),
                size.mean(axis=1) / self._everyone[0],
                np.hstack(sums) / size,
            )

    @cached_property
    def _values(self) -> Totals:
        """For each student, a one and then their outcomes."""
        return np.vstack([np.ones(len(self.schools)), self.outcome]).T.astype(
            self.weights.dtype, "C"
        )

    @cached_property
    def _everyone(self) -> Totals:
        return self._values.T @ self.weights.T

    def _totals(self, members: NDArray[np.bool_]) -> Totals:
        """Sum some students' values under each weight. Most are quicker as all less the others."""
        is_most = members.mean() > 0.5
        rows = np.flatnonzero(members ^ is_most)
        totals = self._values.take(rows, axis=0).T @ of_students(self.weights, rows).T
        return np.asarray(self._everyone - totals if is_most else totals)

    def in_cells(self, problems: Sequence[Problem]) -> list[Groups]:
        """Describe the cells of each variable's what-if curve."""
        cells = problems[0].cells
        return [
            self.groups([cells.members(problem.codes[:, block], block) for problem in problems])
            for block in range(len(cells.encoding.blocks))
        ]

    def missingness(
        self, features: Sequence[Feature], outcome: str = "percent_above", scale: float = 100
    ) -> Iterator[TableRow]:
        """Tell who leaves any of the variables unanswered, and then each, and how they do."""
        gaps = [~feature.answered[: len(self.schools)] for feature in features]
        yield self._gap_row(NO_ANSWER, "Any of the variables", np.any(gaps, axis=0), outcome, scale)
        for feature, own in zip(features, gaps, strict=True):
            variable = feature.variable
            yield self._gap_row(variable.name, variable.title, own, outcome, scale)

    def _gap_row(
        self, name: str, label: str, gaps: NDArray[np.bool_], outcome: str, scale: float
    ) -> TableRow:
        groups = self.groups([np.column_stack([~gaps, gaps])])
        missing = self._estimate(100 * groups.shares[None, 1]).summary
        answered, unanswered = (
            self._estimate(np.where(small, np.nan, scale * draws))
            for draws, small in zip(groups.outcomes, groups.is_small, strict=True)
        )
        difference = (unanswered - answered).summary
        return {
            "variable": name,
            "label": label,
            "students": int(groups.students[1]),
            "percent_missing": missing.estimate,
            "percent_missing_se": missing.se,
            f"{outcome}_answered": answered.summary.estimate,
            f"{outcome}_unanswered": unanswered.summary.estimate,
            "difference": difference.estimate,
            "se": difference.se,
            "ci_low": difference.ci_low,
            "ci_high": difference.ci_high,
            "p_value": difference.p_value,
        }

    def _estimate(self, draws: Totals) -> Estimate:
        return Estimate({self.replication: draws.astype(float)})
