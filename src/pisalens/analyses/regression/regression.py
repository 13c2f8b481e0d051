"""One of `regress`'s formulas: its family, its equations and what it absorbs."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Literal

from pisalens.analyses.regression.missing import Completed, with_indicators
from pisalens.analyses.regression.model import Model, Specification, find_categories
from pisalens.engine.groups import grouping
from pisalens.engine.query import Query
from pisalens.errors import InputError
from pisalens.language.formulas import MOST_TERMS, parse_formula, split_absorbed, too_many_terms
from pisalens.language.model_matrix import INTERCEPT, Categories, Predictor, predictor
from pisalens.language.variable import Variable

Family = Literal["linear", "logistic", "multinomial", "quantile"]
MOST_OUTCOMES = 12


@dataclass(frozen=True)
class Draft:
    """A formula's variables. Its categories must wait for the sample that all formulas share."""

    text: str
    family: Family
    completed: Completed
    categorical_outcome: Predictor | None
    absorbed: str | None
    absorbed_variable: Variable | None
    """None for the schools, which the design knows."""

    @classmethod
    def of(cls, text: str, family: Family | None, keeps_missing: bool, query: Query) -> "Draft":
        plain, absorbed = split_absorbed(text)
        formula, categorical = parse_formula(plain), None
        if formula.has_categorical_outcome:
            family = family or "multinomial"
            if family != "multinomial":
                raise InputError(f"{formula.outcome} has categories, so `family` is multinomial.")
            factor = parse_formula(f"y ~ {formula.outcome}").terms[-1][0]
            categorical = predictor(factor, query.scope)
            formula = replace(formula, outcome=categorical.name)
        specification = Specification.of(formula, query)
        outcome = specification.outcome
        if family == "multinomial":
            outcome = grouping(query.data, outcome)
            reference = categorical.reference if categorical else None
            categorical = Predictor(formula.outcome, outcome, True, reference)
            specification = replace(specification, outcome=outcome)
        family = family or ("logistic" if outcome.is_condition else "linear")
        if family == "quantile" and outcome.is_condition:
            raise InputError(f"{outcome.name} is true or false, so it has no useful percentiles.")
        if absorbed and family != "linear":
            raise InputError(
                f"Only a linear fit can absorb {absorbed}; a {family} one with so many effects is "
                "biased. Set `family` to linear, or enter school_mean(X) beside each X."
            )
        is_own = absorbed and (absorbed.lower() != "school" or query.scope.has(absorbed))
        variable = query.variable(absorbed) if absorbed and is_own else None
        completed = (
            with_indicators(specification, query) if keeps_missing else Completed(specification)
        )
        return cls(text, family, completed, categorical, absorbed, variable)

    @property
    def variables(self) -> list[Variable]:
        """Those that a student needs a value for."""
        own = self.completed.specification.variables
        return [*own, self.absorbed_variable] if self.absorbed_variable else own

    @property
    def variables_as_written(self) -> list[Variable]:
        """The same, before any was filled in for an indicator."""
        originals = {own.variable.name: each for own, each in self.completed.originals.items()}
        added = {own.variable.name for own in self.completed.indicators}
        return [originals.get(v.name, v) for v in self.variables if v.name not in added]


@dataclass(frozen=True)
class Regression(Draft):
    model: Model
    percents: Sequence[float]
    """For a quantile regression."""
    categories: Categories | None
    """Those of a multinomial outcome."""

    @classmethod
    def among(
        cls, draft: Draft, query: Query, required: Sequence[Variable], percents: Sequence[float]
    ) -> "Regression":
        """The regression for the students who have a value for each of the `required` variables."""
        model, categories = Model.among(draft.completed.specification, query, required), None
        if draft.absorbed and [column.name for column in model.columns] == [INTERCEPT]:
            raise InputError(
                f"{draft.text!r} has no term beside the absorbed effects. For the variance between "
                "schools, use `multilevel`."
            )
        if outcome := draft.categorical_outcome:
            if not 2 <= (count := len(query.scope.distinct(outcome.variable))) <= MOST_OUTCOMES:
                raise InputError(
                    f"A multinomial outcome has 2 to {MOST_OUTCOMES} categories, but "
                    f"{outcome.name} has {count:,}. Group its values with CASE or quantile_group."
                )
            categories = find_categories(query, [outcome], required)[outcome]
            if (terms := (len(categories.labels) - 1) * len(model.columns)) > MOST_TERMS:
                raise too_many_terms(f"{terms:,}")
        return cls(**vars(draft), model=model, percents=percents, categories=categories)

    @cached_property
    def names(self) -> list[str]:
        return [column.name for column in self.model.columns]

    @cached_property
    def shown(self) -> dict[str, int]:
        """The places of the coefficients to report. Absorbed effects replace the intercept."""
        hidden = INTERCEPT if self.absorbed else None
        return {name: place for place, name in enumerate(self.names) if name != hidden}

    @cached_property
    def equations(self) -> tuple[str, ...]:
        """What each set of coefficients is for. A model with just one leaves it unnamed."""
        if own := self.categories:
            return tuple(label for code, label in own.labels.items() if code != own.reference)
        return tuple(f"p{each:g}" for each in self.percents) if self.family == "quantile" else ("",)

    @property
    def all_equations(self) -> tuple[str, ...]:
        """Those that are reported, which include the difference of two percentiles."""
        return (*self.equations, "p90 - p10") if self.has_spread else self.equations

    @property
    def has_spread(self) -> bool:
        return self.family == "quantile" and {10, 90} <= {*self.percents}

    @property
    def has_chances(self) -> bool:
        """Whether it predicts probabilities, through log-odds."""
        return self.family in ("logistic", "multinomial")

    @property
    def absorbed_reason(self) -> str:
        return f"absorbed, as it does not vary within {self.absorbed}"

    @property
    def references(self) -> dict[str, str]:
        """By variable, the label of the category that the others are compared with."""
        if not (self.categories and self.categorical_outcome):
            return self.model.references
        label = self.categories.labels[self.categories.reference]
        return {self.categorical_outcome.name: label, **self.model.references}
