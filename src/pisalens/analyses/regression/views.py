"""How a regression is shown: a figure for each kind of term that was asked for."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial

import altair as alt
import polars as pl

from pisalens.analyses import coefficients
from pisalens.analyses.regression import curves
from pisalens.analyses.regression.term_names import (
    KINDS,
    LOST,
    MARGIN,
    MODEL,
    ODDS,
    PREDICTED,
    R2_WITHIN,
    STANDARDISED,
    TEST,
)
from pisalens.analyses.statistic_axes import MODEL_AXES
from pisalens.present.atlas import Atlas
from pisalens.present.default_views import plain_table
from pisalens.present.figures.base import Chart, Figure
from pisalens.present.figures.estimates import POINTS_AND_LINES, draw_estimates, left_out
from pisalens.present.results import Result
from pisalens.present.terms import NO_TERM, Axes
from pisalens.present.views import Views

_LEVELS = Axes(is_contrast=NO_TERM, words=MODEL_AXES.words, more_digits=1)
_CONTRASTS = replace(_LEVELS, is_contrast=pl.lit(True))


def _caption(meaning: str, result: Result) -> str:
    return " ".join(filter(None, [meaning, POINTS_AND_LINES, left_out(result)]))


def _curve_caption(meaning: str, result: Result) -> str:
    is_crowded = len({row.country for row in result.rows}) > 1
    grey = "Any grey lines are the other countries." if is_crowded else ""
    return " ".join(filter(None, [meaning, grey, left_out(result)]))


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
    return draw_estimates(axes, own, atlas)


def _predicted(result: Result, atlas: Atlas) -> Chart | None:
    along_a_number = curves.predictions(_of_kind(result, PREDICTED), atlas)
    return along_a_number or _intervals(PREDICTED, _LEVELS, result, atlas)


def _quantiles(result: Result, atlas: Atlas) -> alt.ConcatChart | None:
    if result.run.settings.get("family") != "quantile":
        return None
    return curves.quantiles(_of_kind(result, ""), atlas)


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


VIEWS = Views(
    figures={
        "predicted": Figure(
            "Predicted values: what outcome does the model expect?",
            partial(
                _curve_caption,
                "Each point is the average outcome that the model expects if everyone had this "
                "value, and were otherwise as observed. A line or band around it is its 95% "
                "interval.",
            ),
            _predicted,
        ),
        "margins": Figure(
            "Marginal effects: how much does the outcome differ on average?",
            partial(
                _caption,
                "This is how much the outcome, or its probability, differs on average with one "
                "unit more of a number, or between a category and the one that it is compared "
                "with.",
            ),
            partial(_intervals, MARGIN, _CONTRASTS),
        ),
        "odds": Figure(
            "Odds ratios: what makes the outcome more or less likely?",
            partial(
                _caption,
                "Right of 1, the outcome is more likely with one unit more of a number, or in this "
                "category than in the one that it is compared with. Left of 1, it is less likely.",
            ),
            partial(_intervals, ODDS, replace(_CONTRASTS, are_ratios=True)),
        ),
        "standardised": Figure(
            "Standardised coefficients: which links are the strongest?",
            partial(
                _caption,
                "All variables are put on one scale, that of their standard deviations. The "
                "further a point is from zero, the stronger the link.",
            ),
            partial(_intervals, STANDARDISED, _CONTRASTS),
        ),
        "quantiles": Figure(
            "Are the links the same at each percentile?",
            partial(
                _curve_caption,
                "A flat line means that a variable goes with the same difference at the bottom of "
                "the outcome as at its top. A band around a line is its 95% interval.",
            ),
            _quantiles,
        ),
        "estimates": coefficients.TOGETHER,
        "by_country": coefficients.BY_COUNTRY,
        "losses": Figure(
            "What percentage lack each variable?",
            partial(_caption, "The further right a point, the more have no value for it."),
            partial(_intervals, LOST, Axes(is_contrast=NO_TERM, starts_at_zero=True)),
            is_diagnostic=True,
        ),
    },
    tables=partial(plain_table, MODEL_AXES),
    methods=_methods,
)
