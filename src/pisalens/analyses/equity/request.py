"""`equity`: its request and its computation."""

from dataclasses import replace
from functools import partial
from itertools import groupby
from typing import ClassVar

import numpy as np
import polars as pl
from numpy.typing import NDArray

from pisalens.analyses.equity.inclusion import (
    BETWEEN_SCHOOLS,
    ISCED_COLUMNS,
    NOT_MODAL,
    SOCIAL_INCLUSION,
    Inclusion,
)
from pisalens.analyses.moments import Mean
from pisalens.analyses.multilevel.level_weights import school_bounds
from pisalens.analyses.statistic import OfVariable
from pisalens.data.keys import COUNTRY, WEIGHT
from pisalens.data.scope import QUARTER
from pisalens.design.pooling import Floats
from pisalens.design.quantiles import quantiles
from pisalens.design.weighted import centred, covariances, weighted_means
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
        found = plain.run(partial(_terms, score, index), [score, index], f"{score.title}: equity")
        inclusion = Inclusion(plain)
        found = inclusion.filled_in(found, BETWEEN_SCHOOLS, score)
        found = inclusion.filled_in(found, SOCIAL_INCLUSION, index)
        found = query.with_average(_with_means(found, Mean(variable=self.text).estimate(plain)))
        notes = (*query.data.background_notes, *_unknown_background(query, index), inclusion.note)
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


def _terms(score: Variable, index: Variable, cell: Sample) -> Terms:
    scores, status, weights = cell.values(score), cell.values(index), cell.weights
    country = cell.whole.take(cell.whole.has_values([score, index]))
    cuts = EqualGroups(cell.whole.values(index)[0], cell.whole.weights)
    in_quarter = cuts.shares(status[0]) * weights
    means = [weighted_means(scores, quarter) for quarter in in_quarter]
    x, y = centred(status), centred(scores)
    together, spread = covariances(x, y, weights), covariances(x, x, weights)
    variance = covariances(y, y, weights)
    top_scores = quantiles(country.values(score), country.weights, [0.75])[0]
    terms: dict[str, Floats | str] = dict(zip(QUARTERS, means, strict=True))
    terms |= {
        GAP: means[3] - means[0],
        "slope": together / spread,
        "strength": 100 * together**2 / spread / variance,
        "resilient": 100 * _share_above(scores, top_scores, in_quarter[0]),
    }
    isolation: Floats | str = "no school IDs"
    if cell.schools is not None:
        isolation = _isolation(in_quarter[0], weights, school_bounds(cell)[:-1])
    # `Inclusion` fills in the other two, for every group that has students in its schools.
    return terms | {BETWEEN_SCHOOLS: NOT_MODAL, "isolation": isolation, SOCIAL_INCLUSION: NOT_MODAL}


def _share_above(scores: Floats, cuts: Floats, weights: Floats) -> Floats:
    members = weights.any(axis=0)
    scores, weights = scores[:, members], weights[:, members]
    above = np.einsum("mri,ri->mr", scores[:, None] > cuts[..., None], weights)
    return np.asarray(above / weights.sum(axis=1))


def _school_sums(weights: Floats, starts: NDArray[np.intp]) -> Floats:
    return np.array([school.sum(axis=0) for school in np.split(weights.T, starts[1:])]).T


def _isolation(members: Floats, weights: Floats, starts: NDArray[np.intp]) -> Floats:
    group, everyone = (_school_sums(w, starts) for w in (members, weights))
    outsiders = 1 - group / np.where(everyone > 0, everyone, 1)
    exposure = (group * outsiders).sum(axis=1) / group.sum(axis=1)
    return np.asarray(1 - exposure / (1 - group.sum(axis=1) / everyone.sum(axis=1)))[None]
