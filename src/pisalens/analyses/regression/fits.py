"""One model's fit to one group of students, whatever its family."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace

import numpy as np
from numpy.typing import NDArray

from pisalens.analyses.regression import diagnosis
from pisalens.analyses.regression.absorbing import Groups
from pisalens.analyses.regression.fitting import Basis, check_size, fit_linear
from pisalens.analyses.regression.logistic import fit_logistic
from pisalens.analyses.regression.multinomial import fit_multinomial
from pisalens.analyses.regression.regression import Regression
from pisalens.analyses.regression.term_names import R2, R2_WITHIN
from pisalens.design.pooling import Floats
from pisalens.engine.estimates import SMALL_CELL
from pisalens.engine.sample import Sample, is_small
from pisalens.errors import InputError, UnsupportedError

TOO_FEW = "no more students than terms"
TIED = "many outcomes tie at this percentile, so the standard error is unreliable"
MOST_TIED = 0.05
FEWEST_BEYOND = 10
FAR_OUT = f"fewer than {FEWEST_BEYOND} lie beyond this percentile"


@dataclass(frozen=True)
class Fit:
    sample: Sample
    matrix: Floats
    """The design, shaped (terms, students)."""
    basis: Basis
    """That of the design, or of what is left of it once effects are absorbed."""
    coefficients: Floats
    """Shaped (plausible values, weights, equations, terms)."""
    equations: tuple[str, ...] = ("",)
    """The percentiles, or the categories that occur beside the reference."""
    measures: Mapping[str, Floats] = field(default_factory=dict)
    flags: Mapping[str, tuple[str, ...]] = field(default_factory=dict)
    """By equation."""


def fit(regression: Regression, sample: Sample) -> Fit | str:
    """The fit, or else the reason why there is none."""
    matrix, weight = regression.model.matrix(sample), sample.weight_sets.full
    if not weight.any() or not matrix.any():
        return diagnosis.COLLINEAR
    check_size(matrix)
    if regression.absorbed:
        return _absorbed(regression, sample, matrix)
    basis = Basis.of(matrix, weight)
    if not regression.has_chances and np.count_nonzero(weight) <= len(basis.columns):
        return TOO_FEW
    return _FAMILIES[regression.family](regression, sample, matrix, basis)


def _linear(regression: Regression, sample: Sample, matrix: Floats, basis: Basis) -> Fit | str:
    coefficients, r2 = fit_linear(
        basis, sample.values(regression.model.outcome), sample.weight_sets
    )
    return Fit(sample, matrix, basis, coefficients[:, :, None], measures={R2: r2})


def _absorbed(regression: Regression, sample: Sample, matrix: Floats) -> Fit | str:
    variable = regression.absorbed_variable
    codes = sample.column(variable).rank("dense").to_numpy() if variable else sample.schools
    if codes is None:
        raise UnsupportedError(
            f"The data name no schools in {sample.country}, so there are none to absorb. Name "
            "their column with `school`, or another variable after the |."
        )
    groups, has_weight = Groups(codes, sample.weight_sets), sample.weight_sets.full > 0
    if not (within := groups.deviations(matrix)).any():
        return regression.absorbed_reason
    basis = Basis.of(within, sample.weight_sets.full)
    if has_weight.sum() <= len(basis.columns) + len(np.unique(codes[has_weight])):
        return TOO_FEW
    found = groups.fit(basis, sample.values(regression.model.outcome))
    measures = {R2: found.r2, R2_WITHIN: found.r2_within}
    return Fit(sample, matrix, basis, found.coefficients[:, :, None], measures=measures)


def _logistic(regression: Regression, sample: Sample, matrix: Floats, basis: Basis) -> Fit | str:
    outcome = regression.model.outcome
    if not np.isin(outcomes := sample.values(outcome), (0, 1)).all():
        raise InputError(
            f"A logistic outcome is 0 or 1, but {outcome.name} takes other values. "
            f"Write a condition, as in {outcome.name} = 1 ~ ESCS."
        )
    coefficients = fit_logistic(basis, outcomes, sample.weight_sets)
    if (has_failed := np.isnan(coefficients[:, 0]).any(axis=1)).any():
        return _separation(regression, sample, matrix, outcomes[has_failed][0].astype(np.intp))
    return Fit(sample, matrix, basis, coefficients[:, :, None])


def _multinomial(regression: Regression, sample: Sample, matrix: Floats, basis: Basis) -> Fit | str:
    categories = regression.categories
    assert categories
    outcome, others = regression.model.outcome, regression.equations
    codes = [categories.reference, *(c for c in categories.labels if c != categories.reference)]
    columns = [view.column(outcome) for view in sample.each_pv([outcome])]
    # Shaped (plausible values, the reference and then the other categories, students).
    chosen = np.array(
        [[(column == code).to_numpy() for code in codes] for column in columns], float
    )
    occurs = chosen @ sample.weight_sets.full > 0
    if not occurs[:, 0].all():
        return f"nobody is in {categories.labels[categories.reference]}, the outcome's reference"
    labels, is_fitted = [categories.labels[code] for code in codes], occurs[0, 1:]
    if (is_fleeting := (occurs != occurs[0]).any(axis=0)).any():
        return f"nobody is in {labels[is_fleeting.argmax()]} under some plausible values"
    if not is_fitted.any():
        return f"{diagnosis.SEPARATED}: it is the same for everyone"
    fits = []
    for own in chosen:
        fits.append(fit_multinomial(basis, own[1:][is_fitted], sample.weight_sets))
        if np.isnan(fits[-1][0]).any():
            return _separation(regression, sample, matrix, own.argmax(axis=0))
    is_few = [is_small(*sample.counts(members)) for members in chosen.mean(axis=0)]
    flags = {label: (SMALL_CELL,) for label, few in zip(labels, is_few, strict=True) if few}
    fitted = tuple(name for name, kept in zip(others, is_fitted, strict=True) if kept)
    return Fit(sample, matrix, basis, np.array(fits), fitted, flags=flags)


def _quantile(regression: Regression, sample: Sample, matrix: Floats, basis: Basis) -> Fit | str:
    from pisalens.analyses.regression.quantile import fit_quantiles

    outcomes = sample.values(regression.model.outcome)
    shares = [percent / 100 for percent in regression.percents]
    coefficients = fit_quantiles(basis, outcomes, sample.weights, shares)
    if np.isnan(coefficients[:, 0]).any():
        return diagnosis.NOT_CONVERGED
    residuals = outcomes[0] - coefficients[0, 0] @ matrix
    # A plane passes through as many students as it has terms in any case.
    on_plane = (np.abs(residuals) <= 1e-9 * outcomes[0].std()).sum(axis=1) - len(basis.columns)
    flags: dict[str, tuple[str, ...]] = {}
    for name, share, tied in zip(regression.equations, shares, on_plane, strict=True):
        if tied > MOST_TIED * len(sample):
            flags[name] = (TIED,)
        elif min(share, 1 - share) * len(sample) < FEWEST_BEYOND:
            flags[name] = (FAR_OUT,)
    found = Fit(sample, matrix, basis, coefficients, regression.equations, flags=flags)
    return _with_spread(found) if regression.has_spread else found


def _with_spread(found: Fit) -> Fit:
    """With one more equation, for how much more a term goes with the top than with the bottom."""
    top, bottom = (found.equations.index(name) for name in ("p90", "p10"))
    spread = found.coefficients[:, :, [top]] - found.coefficients[:, :, [bottom]]
    flags = (*found.flags.get("p90", ()), *found.flags.get("p10", ()))
    return replace(
        found,
        coefficients=np.concatenate([found.coefficients, spread], axis=2),
        equations=(*found.equations, "p90 - p10"),
        flags={**found.flags, "p90 - p10": flags},
    )


def _separation(
    regression: Regression, sample: Sample, matrix: Floats, categories: NDArray[np.intp]
) -> str:
    has_weight = sample.weight_sets.full > 0
    return diagnosis.separation(matrix[:, has_weight], categories[has_weight], regression.names)


_FAMILIES = {
    "linear": _linear,
    "logistic": _logistic,
    "multinomial": _multinomial,
    "quantile": _quantile,
}
