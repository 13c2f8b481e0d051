"""Average marginal effects and predicted values, under every plausible value and weight.

Both are averages over the students as they are, with one variable changed for all of them.
"""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from pisalens.analyses.regression.fits import Fit
from pisalens.analyses.regression.focal import Focal, Setting, design_with, setting_name
from pisalens.analyses.regression.multinomial import CELLS_IN_CACHE, chances
from pisalens.analyses.regression.regression import Regression
from pisalens.analyses.regression.term_names import MARGIN, PREDICTED, term
from pisalens.design.pooling import Floats
from pisalens.engine.estimates import SMALL_CELL
from pisalens.engine.query import Measured
from pisalens.engine.sample import is_small
from pisalens.language.variable import Code

UNDETERMINED = "it rests on a term that has no estimate"
OUTSIDE = "outside the values that occur here"
STEP = 1e-5
"""For a derivative, in standard deviations of the variable."""
Effects = dict[str, Measured | str]


def outcomes_of(regression: Regression, equations: Sequence[str]) -> list[str]:
    """What is predicted: each equation's outcome, and a multinomial reference too."""
    if not (own := regression.categories):
        return list(equations)
    return [own.labels[own.reference], *equations]


def margin_names(focals: Iterable[Focal], regression: Regression) -> dict[str, tuple[Focal, Code]]:
    """Each margin's name, with its variable and the category that it compares, if any."""
    found: dict[str, tuple[Focal, Code]] = {}
    for own in focals:
        if not own.labels:
            found[own.name] = (own, 0.0)
        for code, label in own.labels.items():
            if code != own.reference:
                is_category = any(each.name == own.name for each in regression.model.categories)
                found[f"{own.name}[{label}]" if is_category else own.name] = (own, code)
    return found


@dataclass(frozen=True)
class Averager:
    """Works out what one fit expects of its students."""

    regression: Regression
    fit: Fit
    focals: Sequence[Focal]

    def margins(self) -> Effects:
        """A number's slope, and each category's difference from the reference."""
        effects: Effects = {}
        for name, (own, code) in margin_names(self.focals, self.regression).items():
            weights = self._weights([own])
            if own.reference is None:
                designs, flags = [self._derivative(own)], tuple[str, ...]()
                draws = self._slopes(designs[0], weights)
            else:
                sides = [{own: code}, {own: own.reference}]
                one, other = map(self._design, sides)
                draws = self._means(one, weights) - self._means(other, weights)
                flags = (*self._flags(sides[0]), *self._flags(sides[1]))
                designs = [one - other]
                if self.regression.has_chances:
                    designs.append(one - self.fit.matrix)
            effects |= self._named(MARGIN, name, draws, designs, flags)
        return effects

    def predictions(self, settings: Iterable[Setting]) -> Effects:
        effects: Effects = {}
        for setting in settings:
            design, weights = self._design(setting), self._weights(setting)
            change = design - self.fit.matrix
            if self.regression.absorbed:
                # The absorbed effects are whatever makes the fit meet the outcome's mean.
                observed = self.fit.sample.values(self.regression.model.outcome) @ weights.T
                draws = observed[:, :, None] + self._means(change, weights)
            else:
                draws = self._means(design, weights)
            name, flags = setting_name(setting), self._flags(setting)
            effects |= self._named(PREDICTED, name, draws, [change], flags)
        return effects

    def _named(
        self, kind: str, name: str, draws: Floats, changes: list[Floats], flags: tuple[str, ...]
    ) -> Effects:
        outcomes = outcomes_of(self.regression, self.fit.equations)
        if not all(map(self.fit.basis.determines, changes)):
            return {term(kind, outcome, name): UNDETERMINED for outcome in outcomes}
        if self.regression.categories:
            reference = (kind == PREDICTED) - draws.sum(axis=2, keepdims=True)
            draws = np.concatenate([reference, draws], axis=2)
        return {
            term(kind, outcome, name): Measured(
                draws[:, :, place], (*flags, *self.fit.flags.get(outcome, ()))
            )
            for place, outcome in enumerate(outcomes)
        }

    def _design(self, given: Mapping[Focal, object]) -> Floats:
        return design_with(self.regression, self.fit.sample, self.focals, given)

    def _weights(self, focals: Iterable[Focal]) -> Floats:
        """Each sums to 1, over the students who have a value for the variables."""
        sample = self.fit.sample
        known = sample.has_values(own.variable for own in focals)
        weights = np.multiply(sample.weights, known, order="C")
        weights /= weights.sum(axis=1, keepdims=True)
        return weights

    def _derivative(self, own: Focal) -> Floats:
        """How the design changes with a number. A step in it, such as I(x > 0), has no slope."""
        values = self.fit.sample.column(own.variable)
        step = STEP * float(np.nan_to_num(np.nanstd(values.to_numpy())) or 1)
        above = (self._design({own: values + step}) - self.fit.matrix) / step
        below = (self.fit.matrix - self._design({own: values - step})) / step
        is_smooth = np.abs(above - below) <= 0.1 * np.abs(above + below)
        flatter = np.where(np.isnan(below) | (np.abs(above) < np.abs(below)), above, below)
        return np.where(is_smooth, (above + below) / 2, flatter)

    def _means(self, design: Floats, weights: Floats) -> Floats:
        """The expected outcome, shaped (plausible values, weights, equations)."""
        coefficients = self.fit.coefficients
        if not self.regression.has_chances:
            return np.asarray(np.einsum("mret,rt->mre", coefficients, weights @ design.T))
        found = np.empty(coefficients.shape[:3])
        for pv, part in self._parts():
            chance = chances(_applied(coefficients[pv, part], design))
            found[pv, part] = (chance @ weights[part, :, None])[..., 0]
        return found

    def _slopes(self, derivative: Floats, weights: Floats) -> Floats:
        if not self.regression.has_chances:
            return self._means(derivative, weights)
        coefficients = self.fit.coefficients
        found = np.empty(coefficients.shape[:3])
        for pv, part in self._parts():
            chance = chances(_applied(coefficients[pv, part], self.fit.matrix))
            rates = chance * _applied(coefficients[pv, part], derivative)
            chance *= rates.sum(axis=1, keepdims=True) if rates.shape[1] > 1 else rates
            rates -= chance
            found[pv, part] = (rates @ weights[part, :, None])[..., 0]
        return found

    def _parts(self) -> Iterator[tuple[int, slice]]:
        """Each plausible value with so few weights that their chances stay in the cache."""
        pvs, weights, equations, _ = self.fit.coefficients.shape
        stride = max(CELLS_IN_CACHE // (equations * len(self.fit.sample)), 1)
        starts = range(0, weights, stride)
        return ((pv, slice(start, start + stride)) for pv in range(pvs) for start in starts)

    def _flags(self, setting: Setting) -> tuple[str, ...]:
        sample, flags = self.fit.sample, []
        members = np.ones(len(sample))
        for own, code in setting.items():
            values = sample.column(own.variable)
            if own.labels:
                members *= (values == code).fill_null(False).to_numpy()
            elif not ((values <= code).any() and (values >= code).any()):
                flags.append(OUTSIDE)
        return (*flags, SMALL_CELL) if is_small(*sample.counts(members)) else tuple(flags)


def _applied(coefficients: Floats, design: Floats) -> Floats:
    """Shaped (weights, equations, students), by one matrix product."""
    flat = coefficients.reshape(-1, len(design)) @ design
    return flat.reshape(*coefficients.shape[:2], -1)
