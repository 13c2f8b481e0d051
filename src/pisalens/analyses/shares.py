"""The percentage of students in each category of a variable."""

from typing import ClassVar

import numpy as np

from pisalens.analyses.statistic import OfVariable
from pisalens.engine.estimates import Estimates
from pisalens.engine.query import Query, Terms
from pisalens.engine.sample import Sample
from pisalens.errors import InputError
from pisalens.language.variable import Variable

MOST_CATEGORIES = 500


class Shares(OfVariable):
    """The percentage of students in each category of a variable.

    It counts the students who have a value. A category that a country lacks is 0 there.
    """

    views: ClassVar[str] = "pisalens.analyses.statistic_views:SHARES"

    def estimate(self, query: Query) -> Estimates:
        return self.of(query.variable(self.text), query)

    @staticmethod
    def of(variable: Variable, query: Query) -> Estimates:
        if len(codes := query.scope.distinct(variable)) > MOST_CATEGORIES:
            raise InputError(
                f"{variable.name} has {len(codes):,} values, past the limit of {MOST_CATEGORIES} "
                "categories. For a score or an index, use `levels` or `percentiles`."
            )
        labels, categories = variable.labels_of(codes), np.array(codes)
        rising = categories.argsort()

        def kernel(cell: Sample) -> Terms:
            views, weights = cell.each_pv([variable]), cell.weight_sets
            totals = np.empty((len(codes), len(views), weights.count))
            for pv, view in enumerate(views):
                places = categories[rising].searchsorted(view.codes(variable))
                totals[rising, pv] = weights.totals_by(places, len(codes))
            return dict(zip(labels, 100 * (totals / totals.sum(axis=0)), strict=True))

        who = query.data.respondents.plural
        return query.run(kernel, [variable], f"{variable.title}: percentage of {who}")
