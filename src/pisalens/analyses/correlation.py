"""Pearson's and Spearman's correlation."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import ClassVar, Literal

import numpy as np

from pisalens.analyses.statistic import Statistic
from pisalens.design.pooling import Floats
from pisalens.design.weighted import centred, covariances, variances
from pisalens.design.weights import Weights
from pisalens.engine.estimates import Estimates
from pisalens.engine.query import Query, Terms
from pisalens.engine.sample import Sample
from pisalens.options import argument, option


@dataclass(frozen=True, kw_only=True)
class Correlation(Statistic):
    """The correlation of two variables. Two sets of plausible values are paired by number."""

    views: ClassVar[str] = "pisalens.analyses.statistic_views:CORRELATION"

    x: str = argument("A variable or an expression.")
    y: str = argument("Another.")
    method: Literal["pearson", "spearman"] = option("pearson", "Of the values, or of their ranks.")

    def estimate(self, query: Query) -> Estimates:
        x, y = query.variable(self.x), query.variable(self.y)

        def kernel(cell: Sample) -> Terms:
            first, second = cell.values(x), cell.values(y)
            if not (np.ptp(first, axis=1).all() and np.ptp(second, axis=1).all()):
                return {self.method: "a variable is constant"}
            return {self.method: METHODS[self.method](first, second, cell.weight_sets)}

        title = f"{x.title} and {y.title}: {self.method.title()}'s correlation"
        return query.run(kernel, [x, y], title)


def pearson(x: Floats, y: Floats, weights: Weights) -> Floats:
    spread = variances(x, weights) * variances(y, weights)
    return np.asarray(covariances(centred(x), centred(y), weights) / np.sqrt(spread))


def spearman(x: Floats, y: Floats, weights: Floats | Weights, room: Floats | None = None) -> Floats:
    """Pearson's correlation of the weighted mid-ranks, which are taken anew under each weight.

    `room` is an array to work in, shaped (at least the students, weights).
    """
    from pisalens.design.ranks import MidRanks

    if len(x) > len(y):
        x, y = y, x
    weights = Weights.of(weights)
    ranks, found = MidRanks(weights), np.empty((len(y), weights.count))
    weighted = np.empty((y.shape[1], weights.count)) if room is None else room[: y.shape[1]]
    for pv in range(len(y)):
        if pv < len(x):
            first_spread = ranks.fill(x[pv], weighted)
        together, spread = ranks.sums(y[pv], weighted)
        found[pv] = together / np.sqrt(first_spread * spread)
    return found


METHODS: dict[str, Callable[[Floats, Floats, Weights], Floats]] = {
    "pearson": pearson,
    "spearman": spearman,
}
