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
        labels, categories = variable.labels_of(codes), np.array(codes)[:, None, None]

        def kernel(cell: Sample) -> Terms:
            views = cell.each_pv([variable])
            is_in = np.array([view.codes(variable) for view in views]) == categories
            percent = 100 * cell.means(is_in.reshape(-1, len(cell)))
            return dict(zip(labels, percent.reshape(len(labels), len(views), -1), strict=True))

        who = query.data.respondents.plural
        return query.run(kernel, [variable], f"{variable.title}: percentage of {who}")
