"""The rows that are made from pooled coefficients: odds ratios and joint tests."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from math import isfinite

import numpy as np
import polars as pl

from pisalens.analyses.regression.focal import squeezed
from pisalens.analyses.regression.regression import Regression
from pisalens.analyses.regression.reporting import Test
from pisalens.analyses.regression.term_names import ODDS, TEST, term
from pisalens.design.estimate import Estimate
from pisalens.design.joint_tests import JointTest
from pisalens.engine.estimates import Key, Row
from pisalens.errors import listing
from pisalens.language.nodes import split_outside_brackets

UNTESTABLE = "the design cannot test so many terms at once"
WITHOUT_ERROR = "the tested terms have no sampling error"


def tested_names(text: str) -> list[str]:
    """The entries of `A,B`. A comma in a category's label, as in `X[Yes, often]`, parts none."""
    names: list[str] = []
    for part in filter(None, split_outside_brackets(text, ",")):
        if names and names[-1].count("[") > names[-1].count("]"):
            names[-1] += f", {part}"
        else:
            names.append(part)
    return names


def columns_named(name: str, regression: Regression) -> list[int]:
    """A coefficient by its own name, or all those of a term such as `IMMIG` or `ESCS:sex`."""
    factors = sorted(map(squeezed, split_outside_brackets(name, ":")))
    return [
        place
        for shown, place in regression.shown.items()
        if squeezed(shown) == squeezed(name)
        or factors
        == sorted(squeezed(each.predictor.name) for each in regression.model.columns[place].pieces)
    ]


def tests_of(names: Sequence[str], regression: Regression) -> dict[str, Test]:
    """A test for each percentile, or one across all categories; none if a name is not there."""
    if not all(found := [columns_named(name, regression) for name in names]):
        return {}
    places = sorted({place for own in found for place in own})
    if regression.family == "quantile":
        sets = {equation: [equation] for equation in regression.all_equations}
    else:
        sets = {"": [*regression.equations]}
    return {
        term(TEST, label, ", ".join(names)): Test(
            places, [term(each, regression.names[place]) for each in equations for place in places]
        )
        for label, equations in sets.items()
    }


def finished(rows: Sequence[Row], tests: Mapping[str, Test]) -> list[Row]:
    by_key = {row.key: row for row in rows} if tests else {}
    found = []
    for row in rows:
        if row.estimate and row.term in tests:
            keys = (Key(row.country, row.group, name) for name in tests[row.term].terms)
            found.append(_test_row(row, [by_key[key] for key in keys]))
        elif row.estimate and row.term.startswith(f"{ODDS}: "):
            found.append(replace(row, estimate=_odds_ratio(row.estimate)))
        else:
            found.append(row)
    return found


def _odds_ratio(log_odds: Estimate) -> Estimate:
    """The draws are linear in the log-odds, so the interval is exactly that of the log-odds."""
    value = log_odds.pooled[0]
    with np.errstate(over="ignore", invalid="ignore"):
        parts = {own: np.exp(value) * (1 + draws - value) for own, draws in log_odds.parts.items()}
    return Estimate(parts, is_ratio=True)


def _test_row(row: Row, coefficients: Sequence[Row]) -> Row:
    assert row.estimate
    usable = [each for each in coefficients if isfinite(each.pooled[1])]
    tested = {each.term: each.estimate for each in usable if each.estimate}
    test = JointTest(tested=tested, design_freedom=dict.fromkeys(row.estimate.parts, row.pooled[0]))
    flags = [flag for each in (*usable, row) for flag in each.flags]
    if absent := [each.term for each in coefficients if each.term not in tested]:
        flags.append(f"without {listing(absent, 4)}")
    if tested and not isfinite(test.wald.statistic):
        has_error = any(each.pooled[1] > 0 for each in usable)
        flags.append(UNTESTABLE if has_error else WITHOUT_ERROR)
    return replace(row, estimate=test, flags=tuple(dict.fromkeys(flags)))


def freedom_columns(rows: Sequence[Row]) -> list[pl.Series]:
    """The degrees of freedom of the rows that are tests."""
    walds = [row.estimate.wald if isinstance(row.estimate, JointTest) else None for row in rows]
    terms = pl.Series("df", [own and own.terms for own in walds], pl.Float64).fill_nan(None)
    denominators = pl.Series(
        "df_denominator", [own and own.denominator for own in walds], pl.Float64
    )
    return [terms.cast(pl.Int64), denominators.fill_nan(None)]
