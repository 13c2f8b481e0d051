"""`multilevel`: its request, and one group's terms."""

from dataclasses import dataclass, replace
from typing import ClassVar

import numpy as np

from pisalens.analyses.multilevel.fitting import Errors, Fits, NoFit, fit, fit_empty
from pisalens.analyses.multilevel.formula import SCHOOL, RandomEffects, TwoLevelFormula
from pisalens.analyses.multilevel.intervals import with_icc_interval
from pisalens.analyses.multilevel.level_weights import LevelWeights
from pisalens.analyses.multilevel.sandwich import sandwich_variances
from pisalens.analyses.multilevel.terms import (
    EXPLAINED_BETWEEN,
    EXPLAINED_WITHIN,
    ICC,
    explained_terms,
    failures,
    variance_names,
    variance_terms,
)
from pisalens.analyses.multilevel.weighting import Weighting
from pisalens.analyses.regression.diagnosis import collinearity
from pisalens.analyses.regression.missing import LossCounter
from pisalens.analyses.regression.model import Model, references_note
from pisalens.analyses.statistic import Statistic
from pisalens.data.dataset import Dataset
from pisalens.design.facts import Respondents
from pisalens.engine.estimates import Estimates
from pisalens.engine.query import Measured, Query, Terms
from pisalens.engine.sample import Sample
from pisalens.errors import InputError, UnsupportedError
from pisalens.language.formulas import parse_formula
from pisalens.language.nodes import is_call
from pisalens.options import Names, argument, option


@dataclass(frozen=True, kw_only=True)
class Multilevel(Statistic):
    """A two-level linear model of students or teachers within schools.

    Beside the coefficients it gives the variance components, `icc`, which is the percentage of the
    variance that lies between schools, and the percentage explained at each level.
    """

    views: ClassVar[str] = "pisalens.analyses.multilevel.views:VIEWS"

    formula: str = argument(
        'Such as "read ~ ESCS + (1 | school)". For a random slope, write (1 + ESCS | school), or '
        "(1 + ESCS || school) without its covariance."
    )
    level_weights: Names = option(
        "oecd",
        "The weights at the two levels: oecd, school, or two variables, of which the first is the "
        "weight within the school and the second the school's.",
    )
    se: Errors = option("replicates", "Where a two-level model's standard errors come from.")

    def expressions(self) -> list[object]:
        return [TwoLevelFormula.of(self.formula).fixed, *Weighting.named_in(self.level_weights)]

    def estimate(self, query: Query) -> Estimates:
        formula = TwoLevelFormula.of(self.formula)
        _check_schools(query.data, formula)
        weighting = Weighting.of(self.level_weights, query)
        model = Model.of(formula.fixed, query)
        if model.outcome.is_condition:
            _check_meant_as_number(parse_formula(formula.fixed).outcome)
        variables = [model.outcome, *model.predictors, *weighting.variables]
        counter = LossCounter(query, variables)
        kernel = _Kernel(model, formula.effects(model.columns), weighting, self.se, counter)
        found = query.run(kernel, variables, f"{self.formula}: two-level model")
        countries = query.data.countries
        rows = (
            with_icc_interval(row) if row.term == ICC and row.country in countries else row
            for row in found.rows
        )
        found = replace(found, rows=tuple(rows))
        notes = [weighting.note, *counter.notes()]
        if model.references:
            notes.append(references_note(model.references.items()))
        if self.se == "sandwich":
            notes.append("Standard errors are the sandwich's, with schools as clusters.")
            found = _without_replicate_flags(found)
        return replace(found, notes=(*found.notes, *notes), references=model.references)


@dataclass(frozen=True)
class _Kernel:
    model: Model
    effects: RandomEffects
    weighting: Weighting
    errors: Errors
    counter: LossCounter

    def __call__(self, cell: Sample) -> Terms:
        self.counter.count(cell)
        try:
            if cell.schools is None:
                raise NoFit("no school IDs")
            levels = self.weighting.levels(cell)
            terms = self._terms(cell, levels)
        except NoFit as reason:
            names = [*(each.name for each in self.model.columns), *variance_names(self.effects)]
            explained = [EXPLAINED_BETWEEN, EXPLAINED_WITHIN] if self.model.predictors else []
            return dict.fromkeys([*names, *explained], str(reason))
        if self.errors == "replicates":
            return terms
        schools = int(np.count_nonzero(levels.schools[0]))
        return {
            name: term
            if isinstance(term, str)
            else Measured(
                term.draws[:, :1], term.flags, sandwich_variances(term.draws, schools), schools - 1
            )
            for name, term in terms.items()
        }

    def _terms(self, cell: Sample, levels: LevelWeights) -> dict[str, Measured | str]:
        model = self.model
        fits = self._fits(cell, levels, self.effects)
        names = [column.name for column in model.columns]
        terms: dict[str, Measured | str] = {}
        for place, flags in enumerate(model.flags(cell)):
            if lacking := [basis for basis in fits.bases if not basis.identified[place]]:
                terms[names[place]] = collinearity(lacking[0], place, names)
            else:
                terms[names[place]] = Measured(
                    fits.coefficients[..., place], flags + failures(fits)
                )
        terms |= variance_terms(fits, self.effects)
        if model.predictors:
            # With random slopes the variance between schools depends on where it is measured, so
            # what is explained comes from the same model without them.
            plain = self._fits(cell, levels, RandomEffects()) if self.effects.slopes else fits
            empty = fit_empty(cell.values(model.outcome), levels, self.errors)
            terms |= explained_terms(plain, empty)
        return terms

    def _fits(self, cell: Sample, levels: LevelWeights, effects: RandomEffects) -> Fits:
        model = self.model
        return Fits.joined(
            [
                fit(view.values(model.outcome), model.matrix(view), effects, levels, self.errors)
                for view in cell.each_pv(model.predictors)
            ]
        )


def _check_meant_as_number(condition: str) -> None:
    from pisalens.language.parser import parse

    if not is_call(parse(condition), "i"):
        raise InputError(
            f"`multilevel` fits linear models, and {condition} is true or false. Write "
            f"I({condition}) for a linear model of its probability, or use `regress`."
        )


def _check_schools(data: Dataset, formula: TwoLevelFormula) -> None:
    who = data.respondents
    if who is Respondents.ADULTS:
        raise UnsupportedError(
            f"{data.cycle.title} samples adults, who are in no schools, so it has no second level. "
            "Use `regress`, whose standard errors allow for how they were sampled."
        )
    if who is Respondents.SCHOOLS:
        raise UnsupportedError(
            "Each row is a school, so there is no level within it. Leave out `respondents`, or use "
            "`regress`."
        )
    if not data.layout.school:
        raise UnsupportedError(
            f"A two-level model needs the school of each {who.singular}. Name the column of school "
            "IDs with `school`."
        )
    for part in formula.parts:
        if part.group.upper() not in (SCHOOL.upper(), data.layout.school.upper()):
            raise InputError(
                f"The model has two levels, and the upper one is the school, not {part.group}. "
                "Write (1 | school). Another column of IDs can take its place with `school`."
            )


def _without_replicate_flags(found: Estimates) -> Estimates:
    """The sandwich uses no replicates, so how they were built is beside the point."""
    rows = (
        replace(row, flags=tuple(flag for flag in row.flags if "replicates" not in flag))
        for row in found.rows
    )
    return replace(found, rows=tuple(rows))
