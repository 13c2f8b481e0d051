"""The tables of SHAP values: their size, their direction at each answer, and interactions."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from pisalens.analyses.predictors.countries import Country
from pisalens.analyses.predictors.performance import interval
from pisalens.analyses.predictors.score.tallies import Pooled, Tally
from pisalens.analyses.predictors.what_if import curve_points
from pisalens.analyses.study import TableRow
from pisalens.design.estimate import Estimate
from pisalens.design.pooling import Floats

STRONGEST_PAIRS = 10


@dataclass(frozen=True)
class Attributions:
    """One model's SHAP values in one country, over all folds."""

    country: Country
    model: str

    def sizes(self) -> list[Estimate]:
        """Give each unit's mean absolute value, and then that of non-response if it has a level."""
        sizes = self._pooled([each.sizes for each in self.country.explained[self.model]])
        return [self._mean(sizes, row, self._all_students) for row in range(len(sizes.keys))]

    def dependence(self) -> Iterator[TableRow]:
        """Give the mean value of the students with each answer, unless they are a small cell."""
        values = self._pooled([each.at_levels for each in self.country.explained[self.model]])
        for point in curve_points(self.country):
            totals = self._weights[point.levels].sum(axis=0)
            yield {
                **point.about,
                "percent_of_students": 100 * float(totals[0] / self._all_students[0]),
                **interval(self._mean(values, point.levels, totals)),
            }

    def interactions(self) -> Iterator[TableRow]:
        """Give the pairs of units with the largest mean absolute interaction."""
        pairs = self._pooled([each.interactions for each in self.country.explained[self.model]])
        units, strength = self.country.problem.units, pairs.by_weight[:, 0]
        strongest = np.argsort(-strength, kind="stable")[:STRONGEST_PAIRS]
        for rank, row in enumerate(strongest[strength[strongest] > 0].tolist(), 1):
            one, other = (units[place] for place in divmod(pairs.keys[row], len(units)))
            yield {
                "variable": self.country.names[one[0]],
                "label": self.country.label_of(one),
                "other_variable": self.country.names[other[0]],
                "other_label": self.country.label_of(other),
                **without_negatives(interval(self._mean(pairs, row, self._all_students))),
                "rank": rank,
            }

    @cached_property
    def _weights(self) -> Floats:
        """The weight of the students at each level, shaped (levels, weights)."""
        return self._pooled([each.weights for each in self.country.explained[self.model]]).by_weight

    @cached_property
    def _all_students(self) -> Floats:
        return np.asarray(
            self._weights[: self.country.problem.encoding.level_starts[1]].sum(axis=0)
        )

    def _pooled(self, tallies: list[Tally]) -> Pooled:
        return Pooled.of(tallies, self.country.splits)

    def _mean(self, pooled: Pooled, rows: int | slice, totals: Floats) -> Estimate:
        return pooled.mean(rows, totals, self.country.uncertainty.replication)


def without_negatives(row: TableRow) -> TableRow:
    """Stop the interval of a mean absolute value at zero."""
    return {**row, "ci_low": 0.0} if isinstance(low := row["ci_low"], float) and low < 0 else row
