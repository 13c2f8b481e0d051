"""`equity`: its request and its computation."""

from dataclasses import replace
from itertools import groupby
from typing import ClassVar, NamedTuple

import numpy as np
import polars as pl

from pisalens.analyses.equity.inclusion import (
    BETWEEN_SCHOOLS,
    ISCED_COLUMNS,
    NOT_MODAL,
    SOCIAL_INCLUSION,
    Inclusion,
)
from pisalens.analyses.moments import Mean
from pisalens.analyses.statistic import OfVariable
from pisalens.data.background import background_notes
from pisalens.data.keys import COUNTRY, WEIGHT
from pisalens.data.scope import QUARTER
from pisalens.design.pooling import Floats
from pisalens.design.quantiles import quantiles
from pisalens.design.weighted import centred, covariances, variances, weighted_means
from pisalens.design.weights import Weights
from pisalens.engine.estimates import Estimates, Row
from pisalens.engine.query import Query, Terms
from pisalens.engine.sample import Sample
from pisalens.errors import InputError, listing
from pisalens.language.equal_groups import EqualGroups, group_labels
from pisalens.language.variable import Variable, with_inputs

QUARTERS = list(group_labels(4).values())
GAP = "Top quarter - Bottom quarter"
MEAN_OF_ALL = "mean of all"
MANY_UNKNOWN = 0.1


class Equity(OfVariable):
    """Gaps by ESCS quarter, the gradient, resilience and segregation.

    `strength` is the variance that ESCS explains; `resilient` the bottom quarter's students who
    score in the top quarter; `between_schools` the variance between schools; `social_inclusion` the
    variance in ESCS within schools; and `isolation` runs from 0 to 1 as the bottom quarter has
    schools to itself. Quarters are always the country's. `mean of all` is the mean score, with the
    students who lack ESCS.
    """

    views: ClassVar[str] = "pisalens.analyses.equity.views:VIEWS"

    def expressions(self) -> list[object]:
        return [*super().expressions(), QUARTER]

    def estimate(self, query: Query) -> Estimates:
        # The ISCED level is read with the rest, but is no variable that cycles must share.
        plain = replace(query, average="none", expected=[*query.expected, *ISCED_COLUMNS])
        score, index = plain.variable(self.text), plain.scope.background()
        if any(variable.name == QUARTER for variable in with_inputs(plain.selectors)):
            raise InputError("`equity` already compares the quarters; leave out escs_quarter.")
        found = plain.run(_Kernel(score, index), [score, index], f"{score.title}: equity")
        inclusion = Inclusion(plain)
        found = inclusion.filled_in(found, BETWEEN_SCHOOLS, score)
        found = inclusion.filled_in(found, SOCIAL_INCLUSION, index)
        found = query.with_average(_with_means(found, Mean(variable=self.text).estimate(plain)))
        notes = (*background_notes(query.data), *_unknown_background(query, index), inclusion.note)
        return replace(found, notes=(*found.notes, *notes))


def _with_means(found: Estimates, means: Estimates) -> Estimates:
    """End each group's rows with its mean, which counts those without a background too."""
    own = {(row.country, row.group): replace(row, term=MEAN_OF_ALL) for row in means.rows}
    rows: list[Row] = []
    for cell, terms in groupby(found.rows, lambda row: (row.country, row.group)):
        rows += terms
        if cell in own:
            rows.append(own[cell])
    return replace(found, rows=tuple(rows))


def _unknown_background(query: Query, index: Variable) -> list[str]:
    """Those who do not answer tend to score low, so the others' means lie above the country's."""
    lacking = (pl.col(index.name).is_null() * pl.col(WEIGHT)).sum() / pl.col(WEIGHT).sum()
    shares = query.data.read([index.name]).group_by(COUNTRY, maintain_order=True).agg(share=lacking)
    named = [f"{code} ({share:.0%})" for code, share in shares.rows() if MANY_UNKNOWN < share < 1]
    if not named:
        return []
    return [
        "Results by background leave out the students who lack it, and these are many in "
        f"{listing(named, len(named))}."
    ]


class _Cuts(NamedTuple):
    """What a country's groups are all measured against."""

    quarters: EqualGroups
    top_scores: Floats


class _Kernel:
    def __init__(self, score: Variable, index: Variable) -> None:
        self._score, self._index = score, index
        self._cuts: dict[tuple[str, int | None], _Cuts] = {}

    def __call__(self, cell: Sample) -> Terms:
        scores, status = cell.values(self._score), cell.values(self._index)
        cuts, weights = self._cuts_of(cell), cell.weight_sets
        members = cuts.quarters.members(status[0])
        shared_out = members.weights(weights)
        pairs = [np.flatnonzero(members.groups == number) for number in range(len(QUARTERS))]
        quarters = [(members.students[own], shared_out.take(own)) for own in pairs]
        means = [weighted_means(scores.take(rows, axis=1), own) for rows, own in quarters]
        together = covariances(centred(status), centred(scores), weights)
        spread, variance = variances(status, weights), variances(scores, weights)
        bottom, bottom_weights = quarters[0]
        terms: dict[str, Floats | str] = dict(zip(QUARTERS, means, strict=True))
        terms |= {
            GAP: means[3] - means[0],
            "slope": together / spread,
            "strength": 100 * together**2 / spread / variance,
            "resilient": 100 * _share_above(scores[:, bottom], cuts.top_scores, bottom_weights),
        }
        isolation: Floats | str = "no school IDs"
        if cell.schools is not None:
            held, schools = np.unique(cell.schools, return_inverse=True)
            group = bottom_weights.totals_by(schools[bottom], len(held))
            isolation = _isolation(group.T, weights.totals_by(schools, len(held)).T)
        # `Inclusion` fills in the other two, for every group that has students in its schools.
        later = NOT_MODAL
        return terms | {BETWEEN_SCHOOLS: later, "isolation": isolation, SOCIAL_INCLUSION: later}

    def _cuts_of(self, cell: Sample) -> _Cuts:
        if (key := (cell.country, cell.pv)) not in self._cuts:
            whole, score, index = cell.whole, self._score, self._index
            known = whole.take(whole.has_values([score, index]))
            self._cuts[key] = _Cuts(
                EqualGroups(whole.values(index)[0], whole.weight_sets),
                quantiles(known.values(score), known.weight_sets, [0.75])[0],
            )
        return self._cuts[key]


def _share_above(scores: Floats, cuts: Floats, weights: Weights) -> Floats:
    """Only the few students between the lowest and the highest cut are compared with each."""
    is_above = scores > np.fmax.reduce(cuts, axis=1)[:, None]
    is_near = (scores > np.fmin.reduce(cuts, axis=1)[:, None]) & ~is_above
    above = weights.sums(np.vstack([is_above, np.ones(scores.shape[1], bool)]))
    for found, own, cut, near in zip(above, scores, cuts, is_near, strict=False):
        found += ((own[near, None] > cut) * weights.take(np.flatnonzero(near)).by_student).sum(0)
    return np.asarray(above[:-1] / above[-1])


def _isolation(group: Floats, everyone: Floats) -> Floats:
    """From the weight of the group's students and of all, each shaped (weights, schools)."""
    outsiders = 1 - group / np.where(everyone > 0, everyone, 1)
    exposure = (group * outsiders).sum(axis=1) / group.sum(axis=1)
    return np.asarray(1 - exposure / (1 - group.sum(axis=1) / everyone.sum(axis=1)))[None]
