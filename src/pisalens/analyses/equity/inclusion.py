"""How much of a variance lies between schools, from the OECD's empty two-level model."""

from dataclasses import replace
from functools import partial

import numpy as np
import polars as pl
from numpy.typing import NDArray

from pisalens.analyses.multilevel.fitting import NoFit, fit_empty
from pisalens.analyses.multilevel.formula import RandomEffects
from pisalens.analyses.multilevel.intervals import with_icc_interval
from pisalens.analyses.multilevel.level_weights import LevelWeights
from pisalens.analyses.multilevel.terms import ICC, variance_terms
from pisalens.design.pooling import Floats
from pisalens.engine.estimates import Estimates, Row
from pisalens.engine.query import Measured, Query, Terms
from pisalens.engine.sample import Sample
from pisalens.errors import UnsupportedError
from pisalens.language.values import derived
from pisalens.language.variable import ByCountry, ByRow, ValueType, Variable

BETWEEN_SCHOOLS, SOCIAL_INCLUSION = "between_schools", "social_inclusion"
LEVEL, PROGRAMME = ISCED_COLUMNS = ("ISCEDL", "ISCEDP")
"""PISA's columns for a student's level of education, and for a code that starts with it."""
MODAL_SHARE = 1 / 3
ALL_SCHOOLS = "all schools, as the ISCED level is unknown"
NOT_MODAL = "no students in schools of the modal ISCED level"


class Inclusion:
    """The terms that rest on the model. Each takes every student who has its one variable."""

    def __init__(self, query: Query) -> None:
        self._query, level = query, _isced_level(query)
        self._modal = level and derived("modal ISCED level", ByCountry(_in_modal_schools), [level])

    @property
    def note(self) -> str:
        terms, data = "the shares between and within schools", self._query.data
        if self._modal:
            return f"In {data.title}, {terms} cover the schools of the modal ISCED level."
        return f"In {data.title}, {terms} cover all schools, as the data give no ISCED level."

    def filled_in(self, found: Estimates, term: str, variable: Variable) -> Estimates:
        """The estimates, with the model's rows in place of those that they hold for a term."""
        variables = [variable, self._modal] if self._modal else [variable]
        try:
            fitted = self._query.run(partial(self._term, term, variable), variables, term).rows
        except UnsupportedError:  # The first run had students, so these are in other schools.
            fitted = ()
        is_reversed = term == SOCIAL_INCLUSION
        by_key = {
            r.key: with_icc_interval(r, is_reversed=is_reversed) for r in fitted if r.students
        }

        def filled(row: Row) -> Row:
            if row.term != term or not row.students:
                return row
            return by_key.get(row.key) or replace(row, students=0, schools=0)

        return replace(found, rows=tuple(map(filled, found.rows)))

    def _term(self, term: str, variable: Variable, cell: Sample) -> Terms:
        if cell.schools is None:
            return {term: "no school IDs"}
        try:
            fits = fit_empty(cell.values(variable), LevelWeights.oecd(cell))
        except NoFit as reason:
            return {term: str(reason)}
        icc = variance_terms(fits, RandomEffects())[ICC]
        is_unknown = self._modal and not cell.values(self._modal).any()
        draws = icc.draws if term == BETWEEN_SCHOOLS else 100 - icc.draws
        return {term: Measured(draws, (*icc.flags, ALL_SCHOOLS) if is_unknown else icc.flags)}


def _isced_level(query: Query) -> Variable | None:
    """A number for each student's level of education, if the data tell it."""
    data, own = query.data, pl.col("level")
    if data.has(LEVEL):
        source, number = data.variable(LEVEL), own.rank("dense")  # It may be text.
    elif data.has(PROGRAMME) and query.scope.type_of(data.variable(PROGRAMME)) is ValueType.NUMBER:
        source, number = (
            data.variable(PROGRAMME),
            pl.when(own.is_between(100, 899)).then(own // 100),
        )
    else:
        return None
    return derived("ISCED level", ByRow(number.cast(pl.Float64), ("level",)), [source])


def _in_modal_schools(levels: Floats, weights: Floats, schools: NDArray[np.int64] | None) -> Floats:
    """1 in the schools that teach a level with over a third of the students, and else missing.

    If a country's levels are unknown, it is 0 throughout, which leaves out nobody.
    """
    known = ~np.isnan(levels) & (weights > 0)
    if schools is None or not known.any():
        return np.zeros(len(levels))
    totals = np.bincount(levels[known].astype(int), weights[known])
    modal = np.flatnonzero((totals > MODAL_SHARE * totals.sum()) | (totals == totals.max()))
    teaching = schools[known & np.isin(levels, modal)]
    return np.where(np.isin(schools, teaching), 1.0, np.nan)
