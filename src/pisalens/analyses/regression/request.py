"""`regress`: its request, and the steps from its formulas to one table."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import ClassVar, Literal

import polars as pl

from pisalens.analyses.percentiles import parse_percents
from pisalens.analyses.regression.finishing import (
    columns_named,
    finished,
    freedom_columns,
    tested_names,
    tests_of,
)
from pisalens.analyses.regression.focal import (
    Focal,
    entangled,
    find_focal,
    focal_variables,
    parse_predict,
    settings_for,
)
from pisalens.analyses.regression.missing import LossCounter, count_losses
from pisalens.analyses.regression.model import references_note
from pisalens.analyses.regression.regression import Draft, Family, Regression
from pisalens.analyses.regression.reporting import Reporter
from pisalens.analyses.regression.term_names import MODEL
from pisalens.analyses.statistic import Statistic
from pisalens.engine.estimates import Estimates, Row
from pisalens.engine.notes import AnalystNote
from pisalens.engine.query import Query, Terms
from pisalens.engine.sample import Sample
from pisalens.errors import InputError, listing, nearest
from pisalens.language.nodes import split_expressions
from pisalens.language.variable import Variable
from pisalens.options import Names, argument, option

MOST_MODELS, MOST_PERCENTILES = 20, 99
USUAL_PERCENTILES = (10, 50, 90)
ALL_MODELS = "All models"


@dataclass(frozen=True, kw_only=True)
class Regress(Statistic):
    """Linear, logistic, multinomial or quantile regression, with plausible values on either side.

    Several formulas are fitted on one sample: the students who have every variable of all of them.
    """

    views: ClassVar[str] = "pisalens.analyses.regression.views:VIEWS"

    formula: str | Sequence[str] = argument(
        'Such as "read ~ ESCS * sex" or "math >= 420.07 ~ ESCS + IMMIG"; or several, with commas. '
        'An ending "| school" absorbs an effect for each school.'
    )
    more: Sequence[str] = argument("Further formulas.", default=(), takes_several=True)
    family: Family | None = option(
        None, "By default, logistic if the outcome is a condition, and multinomial for C(X)."
    )
    at: str | Sequence[float | str] | None = option(
        None, "The percentiles, as in 10,50,90. A quantile regression takes those by default."
    )
    odds: bool = option(False, "Add the odds ratios of a logistic or multinomial fit.")
    margins: bool = option(False, "Add each variable's average marginal effect.")
    predict: Names = option(
        None, "Add predicted values across these variables, as in sex or ESCS=-1,0,1."
    )
    test: Names = option(
        None, 'Add a test that some terms are all zero, as in "IMMIG,ESCS:sex". Repeat it for more.'
    )
    standardise: bool = option(False, "Add the coefficients in standard deviations.")
    missing: Literal["drop", "indicator"] = option(
        "drop", "Leave out those who lack a predictor, or keep them with an indicator of that."
    )
    losses: bool = option(False, "Add how many lack each variable, by country and group.")

    @property
    def formulas(self) -> list[str]:
        given = [self.formula] if isinstance(self.formula, str) else [*self.formula]
        parts = split_expressions([*given, *self.more])
        # A comma between terms is a slip, which the parser should show within its formula.
        return parts if parts and all("~" in part for part in parts) else [*given, *self.more]

    def settings(self) -> dict[str, object]:
        settings = {name: value for name, value in super().settings().items() if name != "more"}
        return settings | {"formula": tuple(self.formulas)} if self.more else settings

    def estimate(self, query: Query) -> Estimates:
        if not 1 <= (count := len(self.formulas)) <= MOST_MODELS:
            raise InputError(f"`regress` takes 1 to {MOST_MODELS} formulas, but got {count}.")
        if self.more and (stray := [text for text in self.formulas if "~" not in text]):
            raise InputError(f"{stray[0]!r} is not a formula. Put quotes around each formula.")
        keeps_missing = self.missing == "indicator"
        drafts = [Draft.of(text, self.family, keeps_missing, query) for text in self.formulas]
        self._check_families({draft.family for draft in drafts})
        required = [*{v.name: v for draft in drafts for v in draft.variables}.values()]
        regressions = [Regression.among(own, query, required, self._percents()) for own in drafts]
        reporters = self._reporters(regressions, query)
        counter = LossCounter(query, required)
        parts = [_estimates(reporter, query, required, counter) for reporter in reporters]
        estimates = replace(
            parts[0],
            title=_title(regressions),
            notes=(*parts[0].notes, *self._notes(reporters), *counter.notes()),
            references={n: label for own in regressions for n, label in own.references.items()},
        )
        rows = {f"Model {number}": part.rows for number, part in enumerate(parts, 1)}
        written = {v.name: v for draft in drafts for v in draft.variables_as_written}
        losses = count_losses(query, [*written.values()]) if self.losses else None
        if losses:
            rows[ALL_MODELS] = tuple(losses.rows)
        estimates = query.with_average(_together(estimates, rows, is_labelled=count > 1))
        columns = self.columns_for(estimates.rows)
        if losses:
            keys = [row.key._replace(group=row.group[: len(query.by)]) for row in estimates.rows]
            columns += losses.columns(keys)
        return replace(estimates, extra_columns=tuple(columns))

    def columns_for(self, rows: Sequence[Row]) -> list[pl.Series]:
        return freedom_columns(rows) if self.test else []

    def _percents(self) -> list[float]:
        percents = [
            *dict.fromkeys(parse_percents(USUAL_PERCENTILES if self.at is None else self.at))
        ]
        if len(percents) > MOST_PERCENTILES:
            raise InputError(f"`at` takes up to {MOST_PERCENTILES} percentiles.")
        return percents

    def _check_families(self, families: set[Family]) -> None:
        if self.at is not None and families != {"quantile"}:
            raise InputError(
                "`at` gives a quantile regression's percentiles. Set `family` to quantile."
            )
        with_odds = families & {"logistic", "multinomial"}
        if self.odds and not with_odds:
            raise InputError(
                "`odds` needs a logistic or multinomial fit. Make the outcome a condition, as in "
                "math >= 420.07 ~ ESCS."
            )
        if self.standardise and families == with_odds:
            raise InputError(
                "Log-odds have no standard deviation to `standardise` by. Enter z(X) for the "
                "effect of one standard deviation of X, or use `margins`."
            )

    def _reporters(self, regressions: Sequence[Regression], query: Query) -> list[Reporter]:
        """Each model reports the tests and predictions whose variables it has."""
        wanted = parse_predict(self.predict) if self.predict is not None else {}
        texts = [self.test] if isinstance(self.test, str) else self.test or ()
        tests = [*map(tested_names, texts)]
        reporters = []
        for own in regressions:
            focals = focal_variables(own, query) if self.margins or wanted else []
            found = {f: texts for name, texts in wanted.items() if (f := find_focal(name, focals))}
            reporters.append(
                Reporter(
                    own,
                    has_odds=self.odds and own.has_chances,
                    has_standardised=self.standardise and not own.has_chances,
                    has_margins=self.margins,
                    focals=focals,
                    settings=settings_for(found, query) if 0 < len(found) == len(wanted) else (),
                    tests={n: t for names in tests for n, t in tests_of(names, own).items()},
                )
            )
        if wanted and not any(own.settings for own in reporters):
            raise _not_predictable([*wanted], [f for own in reporters for f in own.focals])
        for names in tests:
            if not names or not any(tests_of(names, own) for own in regressions):
                raise _not_testable(names, regressions)
        return reporters

    def _notes(self, reporters: Sequence[Reporter]) -> list[str]:
        regressions, notes = [own.regression for own in reporters], list[str]()
        if len(regressions) > 1:
            named = (f"Model {number} is {own.text}" for number, own in enumerate(regressions, 1))
            notes.append(AnalystNote(f"{'. '.join(named)}. All are fitted on one sample."))
        pairs = dict.fromkeys(pair for own in regressions for pair in own.references.items())
        if pairs:
            notes.append(references_note(pairs))
        if filled := dict.fromkeys(p.name for own in regressions for p in own.completed.originals):
            notes.append(
                f"Those who lack {listing(filled, len(filled))} stay in, with an indicator. The "
                "other terms are not adjusted for what they lack, which can bias those terms."
            )
        if names := dict.fromkeys(name for own in reporters for name in entangled(own.focals)):
            notes.append(
                f"{listing(names)} rest on the same variables, but a margin or a prediction moves "
                "each with the others held fixed."
            )
        return notes


def _estimates(
    reporter: Reporter, query: Query, required: Sequence[Variable], counter: LossCounter
) -> Estimates:
    def kernel(cell: Sample) -> Terms:
        counter.count(cell)
        return reporter.measure(cell)

    estimates = replace(query, average="none").run(kernel, required, "")
    return estimates.with_rows(finished(estimates.rows, reporter.tests))


def _together(first: Estimates, rows: dict[str, tuple[Row, ...]], is_labelled: bool) -> Estimates:
    """All models' rows, country by country, with the column `model` if there are several."""
    places = {country: place for place, country in enumerate(first.country_names)}
    every = [
        replace(row, group=(*row.group, label)) if is_labelled else row
        for label, own in rows.items()
        for row in own
    ]
    if len(rows) > 1:
        every.sort(key=lambda row: places.get(row.country, len(places)))
    if not is_labelled:
        return first.with_rows(every)
    by = (*(f"{name}_group" if name == MODEL else name for name in first.by), MODEL)
    return replace(first.with_rows(every), by=by, groups=(*first.groups, tuple(rows)))


def _title(regressions: Sequence[Regression]) -> str:
    families = listing(dict.fromkeys(own.family for own in regressions))
    if len(regressions) == 1:
        return f"{regressions[0].text}: {families} regression"
    outcomes = listing(dict.fromkeys(own.model.outcome.name for own in regressions))
    return f"{outcomes}: {len(regressions)} {families} regressions"


def _not_predictable(names: Sequence[str], focals: Sequence[Focal]) -> InputError:
    for name in names:
        if not find_focal(name, focals):
            hint = nearest(name, (own.name for own in focals))
            return InputError(f"`predict` names {name!r}, which no formula has as such. {hint}")
    return InputError(f"`predict` names {listing(names)}, but no one formula has them all.")


def _not_testable(names: Sequence[str], regressions: Sequence[Regression]) -> InputError:
    for name in names or [""]:
        if not name or not any(columns_named(name, own) for own in regressions):
            hint = nearest(name, (term for own in regressions for term in own.shown))
            return InputError(f"`test` names {name!r}, which is no term of a formula. {hint}")
    return InputError(f"`test` names {listing(names)}, but no one formula has them all.")
