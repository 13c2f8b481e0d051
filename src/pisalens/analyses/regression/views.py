"""How a regression is shown: a figure for each kind of term that was asked for."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial

import altair as alt
import polars as pl

from pisalens.analyses.regression import curves
from pisalens.analyses.regression.term_names import (
    KINDS,
    LOST,
    MARGIN,
    MODEL,
    ODDS,
    PREDICTED,
    R2,
    R2_WITHIN,
    STANDARDISED,
    TEST,
)
from pisalens.present.atlas import Atlas
from pisalens.present.default_views import plain_table
from pisalens.present.figures.base import Chart, Figure
from pisalens.present.figures.estimates import NO_TERM, Axes, estimates_figure
from pisalens.present.results import Result
from pisalens.present.views import Views

CURVES = "Of many countries, each is a grey line. Small cells are left out."
INTERVALS = "Each line is a 95% interval. Small cells are left out."
_IS_LEVEL = pl.col("term").str.ends_with("Intercept") | pl.col("term").is_in([R2, R2_WITHIN])
COEFFICIENTS = estimates_figure(Axes(is_contrast=~_IS_LEVEL, has_own_scales=True))


def _of_kind(result: Result, kind: str) -> Result:
    """The terms of one kind, without its name; or with no kind, the coefficients."""
    if not kind:
        others = tuple(f"{each}: " for each in KINDS)
        return result.with_rows(row for row in result.rows if not row.term.startswith(others))
    rows = (row for row in result.rows if row.term.startswith(f"{kind}: "))
    return result.with_rows(replace(row, term=row.term.removeprefix(f"{kind}: ")) for row in rows)


def _intervals(kind: str, axes: Axes, result: Result, atlas: Atlas) -> Chart | None:
    own = _of_kind(result, kind)
    if kind == LOST and own.by[-1:] == (MODEL,):
        rows = tuple(replace(row, group=row.group[:-1]) for row in own.rows)
        own = replace(own, by=own.by[:-1], groups=own.groups[:-1], rows=rows)
    return estimates_figure(axes).draw(own, atlas)


def _predicted(result: Result, atlas: Atlas) -> Chart | None:
    along_a_number = curves.predictions(_of_kind(result, PREDICTED), atlas)
    return along_a_number or _intervals(PREDICTED, Axes(is_contrast=NO_TERM), result, atlas)


def _quantiles(result: Result, atlas: Atlas) -> alt.ConcatChart | None:
    if result.run.settings.get("family") != "quantile":
        return None
    return curves.quantiles(_of_kind(result, ""), atlas)


def _coefficients(result: Result, atlas: Atlas) -> Chart | None:
    rows = sorted(_of_kind(result, "").rows, key=lambda row: row.term in (R2, R2_WITHIN))
    return COEFFICIENTS.draw(result.with_rows(rows), atlas)


def _methods(result: Result) -> Iterator[str]:
    kinds = {row.term.partition(": ")[0] for row in result.rows}
    if result.run.settings.get("family") == "quantile":
        yield "Each quantile regression minimised the weighted check loss exactly."
    if R2_WITHIN in kinds:
        yield (
            "The variable after a formula's | has an effect for each of its values, so the "
            "coefficients compare only those who share a value."
        )
    if ODDS in kinds:
        yield "An odds ratio's interval and p-value are those of its log-odds."
    if kinds & {MARGIN, PREDICTED}:
        yield (
            "Marginal effects and predicted values change one variable for everyone, leave the "
            "others as observed, and take the weighted average."
        )
    if STANDARDISED in kinds:
        yield (
            "A standardised coefficient is multiplied by the standard deviation of its term and "
            "divided by that of the outcome, both among those in the model."
        )
    if TEST in kinds:
        yield (
            "Joint tests are Wald tests on the sampling and imputation covariance, referred to an "
            "F distribution whose degrees of freedom allow for how well both are known."
        )


_CONTRASTS = Axes(is_contrast=pl.lit(True))
VIEWS = Views(
    figures={
        "predicted": Figure(
            "Predicted values",
            "The average outcome that the model expects if everyone had this value, and were "
            f"otherwise as observed, with its 95% interval. {CURVES}",
            _predicted,
        ),
        "margins": Figure(
            "Average marginal effects",
            "How much the outcome, or its probability, differs on average with one unit more of a "
            f"number, or between a category and its reference. {INTERVALS}",
            partial(_intervals, MARGIN, _CONTRASTS),
        ),
        "odds": Figure(
            "Odds ratios",
            "How many times as high the odds are with one unit more of a number, or in a category "
            f"against its reference. At 1 they are the same. {INTERVALS}",
            partial(_intervals, ODDS, replace(_CONTRASTS, are_ratios=True)),
        ),
        "standardised": Figure(
            "Standardised coefficients",
            "By how many standard deviations the outcome differs with one standard deviation more "
            f"of each term. {INTERVALS}",
            partial(_intervals, STANDARDISED, _CONTRASTS),
        ),
        "quantiles": Figure(
            "Coefficients at each percentile",
            "A flat line means that a term goes with the same difference at the bottom of the "
            f"outcome as at its top. Bands are 95% intervals. {CURVES}",
            _quantiles,
        ),
        "estimates": replace(COEFFICIENTS, draw=_coefficients, is_fallback=False),
        "losses": Figure(
            "Percentage who lack each variable",
            f"The weighted percentage who have no value for it. {INTERVALS}",
            partial(_intervals, LOST, Axes(is_contrast=NO_TERM, starts_at_zero=True)),
        ),
    },
    tables=plain_table,
    methods=_methods,
)
