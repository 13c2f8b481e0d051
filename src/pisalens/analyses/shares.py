"""The percentage of students in each category of a variable."""

from typing import ClassVar

import numpy as np

from pisalens.analyses.statistic import OfVariable
from pisalens.engine.estimates import Estimates
from pisalens.engine.query import Query, Terms
from pisalens.engine.sample import Sample
from pisalens.errors import InputError
from pisalens.language.variable import Code, Variable, with_inputs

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
        if len(codes := _categories(variable, query)) > MOST_CATEGORIES:
            raise InputError(
                f"{variable.name} has {len(codes):,} values, past the limit of {MOST_CATEGORIES} "
                "categories. For a score or an index, use `levels` or `percentiles`."
            )
        labels, categories = variable.labels_of(codes), np.array(codes)
        rising = categories.argsort()
        ordered, is_divided = categories[rising], _rests_on_cut(variable)

        def kernel(cell: Sample) -> Terms:
            views, weights = cell.each_pv([variable]), cell.weight_sets
            shares = np.empty((len(codes), len(views), weights.count))
            for pv, view in enumerate(views):
                places = ordered.searchsorted(own := view.codes(variable))
                if is_divided:
                    # A replicate moves the cuts, and may so make a value that no student has.
                    places[ordered.take(places, mode="clip") != own] = len(codes)
                totals = weights.totals_by(places, len(codes) + 1)
                shares[rising, pv] = totals[:-1] / totals.sum(axis=0)
            return dict(zip(labels, 100 * shares, strict=True))

        who = query.data.respondents.plural
        return query.run(kernel, [variable], f"{variable.title}: percentage of {who}")


def _rests_on_cut(variable: Variable) -> bool:
    """Whether it is computed from groups of equal size, among which a student may be split."""
    return not variable.is_cut and any(each.is_cut for each in with_inputs([variable]))


def _categories(variable: Variable, query: Query) -> list[Code]:
    """The values that occur, with those that only a part of a student tied at a cut has."""
    codes = query.scope.distinct(variable)
    if not _rests_on_cut(variable):
        return codes
    views = (view for cell in query.cells([variable]) for view in cell.each_pv([variable]))
    held = {code for view in views for code in view.column(variable).unique()}
    return variable.in_order({*codes, *held})
