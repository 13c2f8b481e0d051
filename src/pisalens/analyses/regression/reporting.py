"""Everything that one regression reports in a group, as the terms of a table."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np

from pisalens.analyses.regression import diagnosis
from pisalens.analyses.regression.effects import Averager, Effects, margin_names, outcomes_of
from pisalens.analyses.regression.fits import Fit, fit
from pisalens.analyses.regression.focal import Focal, Setting, setting_name
from pisalens.analyses.regression.regression import Regression
from pisalens.analyses.regression.term_names import (
    MARGIN,
    ODDS,
    PREDICTED,
    R2,
    R2_WITHIN,
    STANDARDISED,
    term,
)
from pisalens.design.joint_tests import observed_freedom, replicate_freedom
from pisalens.design.pooling import Floats
from pisalens.design.weighted import centred, variances
from pisalens.engine.query import Measured, Terms
from pisalens.engine.sample import Sample
from pisalens.language.model_matrix import INTERCEPT
from pisalens.language.variable import Variable

NOT_CHOSEN = "nobody is in this category of the outcome"


@dataclass(frozen=True)
class Test:
    """The coefficients of one joint test."""

    places: Sequence[int]
    """Their columns in the design."""
    terms: Sequence[str]
    """Their terms in the table."""


@dataclass(frozen=True)
class Reporter:
    regression: Regression
    has_odds: bool = False
    has_standardised: bool = False
    has_margins: bool = False
    focals: Sequence[Focal] = ()
    settings: Sequence[Setting] = ()
    tests: Mapping[str, Test] = field(default_factory=dict)

    def terms(self) -> list[str]:
        """All that it reports, in order, whether or not a group has an estimate of each."""
        own, equations = self.regression, self.regression.all_equations
        outcomes, slopes = outcomes_of(own, equations), [n for n in own.shown if n != INTERCEPT]
        found = [term(equation, name) for equation in equations for name in own.shown]
        if own.family == "linear":
            found += [R2, R2_WITHIN] if own.absorbed else [R2]
        for kind, is_wanted in ((ODDS, self.has_odds), (STANDARDISED, self.has_standardised)):
            if is_wanted:
                found += [term(kind, equation, name) for equation in equations for name in slopes]
        if self.has_margins:
            names = margin_names(self.focals, own)
            found += [term(MARGIN, outcome, name) for outcome in outcomes for name in names]
        predicted = [*map(setting_name, self.settings)]
        found += [term(PREDICTED, outcome, name) for outcome in outcomes for name in predicted]
        return [*found, *self.tests]

    def measure(self, cell: Sample) -> Terms:
        """Each term's draws. An odds ratio's are its log-odds, and a test's its design's freedom.

        The rows of those two are finished once the plausible values are pooled.
        """
        own, names = self.regression, self.terms()
        varying = [*own.model.predictors, *filter(None, [own.absorbed_variable])]
        flags, parts = own.model.flags(cell), []
        for view in cell.each_pv(varying):
            if isinstance(found := fit(own, view), str):
                return dict.fromkeys(names, found)
            parts.append(self._of_fit(found, flags))
        return {name: _joined([part.get(name, NOT_CHOSEN) for part in parts]) for name in names}

    def _of_fit(self, found: Fit, flags: Sequence[tuple[str, ...]]) -> Effects:
        own = self.regression
        terms: Effects = {name: Measured(draws) for name, draws in found.measures.items()}
        scales = self._scales(found) if self.has_standardised else None
        reference_flags = found.flags.get(outcomes_of(own, found.equations)[0], ())
        for number, equation in enumerate(found.equations):
            shared = found.flags.get(equation, ()) + (reference_flags if own.categories else ())
            for name, place in own.shown.items():
                kinds = [term(kind, equation, name) for kind in ("", ODDS, STANDARDISED)]
                if not found.basis.identified[place]:
                    terms |= dict.fromkeys(kinds, self._why_unidentified(found, place))
                    continue
                draws, own_flags = found.coefficients[:, :, number, place], flags[place] + shared
                terms |= dict.fromkeys(kinds[:2], Measured(draws, own_flags))
                if scales is not None:
                    terms[kinds[2]] = Measured(draws * scales[:, :, place], own_flags)
        averager = Averager(own, found, self.focals)
        terms |= averager.margins() if self.has_margins else {}
        terms |= averager.predictions(self.settings)
        outcome = own.model.outcome
        return terms | {name: _freedom(found, test, outcome) for name, test in self.tests.items()}

    def _why_unidentified(self, found: Fit, place: int) -> str:
        own, is_alone = self.regression, not len(found.basis.stand_ins(place))
        if own.absorbed and is_alone and found.matrix[place].any():
            return own.absorbed_reason
        return diagnosis.collinearity(found.basis, place, own.names)

    def _scales(self, found: Fit) -> Floats:
        """Each term's standard deviation over the outcome's, shaped (PVs, weights, terms)."""
        outcomes = found.sample.values(self.regression.model.outcome)
        of_x, of_y = (variances(own, found.sample.weight_sets) for own in (found.matrix, outcomes))
        return np.asarray(np.sqrt(of_x.T / of_y[:, :, None]))


def _freedom(found: Fit, test: Test, outcome: Variable) -> Measured | str:
    basis, weights = found.basis, found.sample.weights
    if not (places := [place for place in test.places if basis.identified[place]]):
        return "none of its terms has an estimate"
    directions, sample = basis.to_terms[:, places].T @ basis.columns, found.sample
    freedom = replicate_freedom(directions, weights)
    if sample.schools is not None and sample.column(outcome).dtype.is_numeric():
        parts = directions * weights[0] * centred(sample.values(outcome)).mean(axis=0)
        by_school = np.array([np.bincount(sample.schools, own) for own in parts], float)
        # The floor keeps a test possible wherever the design allows one.
        freedom = min(freedom, float(np.fmax(observed_freedom(by_school), len(places) + 1)))
    return Measured(np.full((1, len(weights)), freedom))


def _joined(parts: Sequence[Measured | str]) -> Measured | str:
    """One term under all plausible values of the predictors."""
    measured = [part for part in parts if isinstance(part, Measured)]
    if len(measured) < len(parts):
        return next(part for part in parts if isinstance(part, str))
    flags = tuple(dict.fromkeys(flag for part in measured for flag in part.flags))
    return Measured(np.concatenate([part.draws for part in measured]), flags)
