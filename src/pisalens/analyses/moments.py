"""Means and standard deviations."""

from typing import ClassVar

import numpy as np

from pisalens.analyses.statistic import OfVariable
from pisalens.design.weighted import variances
from pisalens.engine.estimates import Estimates
from pisalens.engine.query import Query, Terms
from pisalens.engine.sample import Sample


class Mean(OfVariable):
    """The weighted mean of a variable in each country."""

    views: ClassVar[str] = "pisalens.analyses.statistic_views:MEAN"

    def estimate(self, query: Query) -> Estimates:
        variable = query.variable(self.text)

        def kernel(cell: Sample) -> Terms:
            return {"mean": cell.means(cell.values(variable))}

        return query.run(kernel, [variable], f"{variable.title}: mean")


class Sd(OfVariable):
    """The standard deviation, which divides by the sum of the weights, as the OECD's does."""

    views: ClassVar[str] = "pisalens.analyses.statistic_views:SD"

    def estimate(self, query: Query) -> Estimates:
        variable = query.variable(self.text)

        def kernel(cell: Sample) -> Terms:
            return {"sd": np.sqrt(variances(cell.values(variable), cell.weight_sets).clip(min=0))}

        return query.run(kernel, [variable], f"{variable.title}: standard deviation")
