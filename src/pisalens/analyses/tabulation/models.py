"""The terms of regressions, two-level models and decompositions, in a reader's words."""

import re
from dataclasses import replace
from functools import cached_property
from math import isfinite

from pisalens.analyses.decomposition.arithmetic import EXPLAINED, GAP, PART, UNEXPLAINED
from pisalens.analyses.multilevel import terms as variances
from pisalens.analyses.regression.finishing import tested_names
from pisalens.analyses.regression.missing import ANY
from pisalens.analyses.regression.request import Regress
from pisalens.analyses.regression.term_names import (
    KINDS,
    LOST,
    MARGIN,
    ODDS,
    PREDICTED,
    R2,
    R2_WITHIN,
    STANDARDISED,
    TEST,
)
from pisalens.analyses.tabulation.statistics import Meaning, Subject, Wording, percentile
from pisalens.design.estimate import Summary
from pisalens.design.joint_tests import JointTest
from pisalens.engine.estimates import Row
from pisalens.engine.notes import ReferencesNote
from pisalens.errors import listing
from pisalens.language.formulas import parse_formula, split_absorbed
from pisalens.language.model_matrix import INTERCEPT
from pisalens.language.nodes import split_outside_brackets
from pisalens.present.manuscript.entries import EQUATION, Entry, Term
from pisalens.present.manuscript.names import TIMES
from pisalens.present.sentences import capitalised

_PERCENTILE = re.compile(r"(p[\d.]+(?: - p[\d.]+)?): (.*)", re.DOTALL)
_NO_INTERCEPT = re.compile(r"([~+]\s*0|-\s*1)\s*([+|-]|$)")
_POLYNOMIAL = re.compile(r"poly\((.+),[^,]+\)")


class Model(Wording):
    """What all statistics with a formula share: the words for its columns."""

    is_model = True

    @cached_property
    def formulas(self) -> list[str]:
        given = (self.settings.get(name) for name in ("formula", "variable", "of"))
        return Regress.from_settings({"formula": next(filter(None, given))}).formulas

    def outcome(self, model: int) -> str:
        return self.names.variable(parse_formula(f"{self._left(model)} ~ 1").outcome)

    def column(self, name: str) -> Term:
        """Put a column of the design into words. A category stands under its variable."""
        if len(self._factors(name)) > 1:
            return Term(self._flat(name), name=name)
        (variable, category), raw = self._piece(name), name.partition("[")[0]
        if not category:
            return Term(variable, name=name)
        if raw in self._references:
            return Term(category, f"{variable} (reference: {self._references[raw]})", name=name)
        if category == "missing":
            return Term(f"{variable}: missing", name=name)
        return Term(category, variable, name=name)

    def notes(self) -> list[str]:
        """Leave out the reference categories, if the table's headings show them all."""
        are_shown = self._references == self.result.references
        return [n for n in self.result.notes if not (are_shown and isinstance(n, ReferencesNote))]

    def numeric(self, variables: list[str]) -> list[str]:
        outcomes = (self._left(model).strip() for model in range(len(self.formulas)))
        further = tuple(f"{kind}: " for kind in KINDS)
        coefficients = (term for term in self.terms if not term.startswith(further))
        return [text for text in (*outcomes, *coefficients) if text not in self.result.references]

    def _is_group_mean(self, name: str, model: int) -> bool:
        """Tell whether a column stands in for the intercept, as in a formula that starts with 0."""
        is_compared = name.partition("[")[0] in self._references
        has_intercept = not _NO_INTERCEPT.search(self.formulas[model])
        return not (is_compared or has_intercept) and bool(self.column(name).heading)

    def _flat(self, name: str) -> str:
        """Put a column into words on one line, with each category after its variable."""
        crossed = (": ".join(filter(None, self._piece(each))) for each in self._factors(name))
        return "the intercept" if name == INTERCEPT else TIMES.join(crossed)

    def _left(self, model: int) -> str:
        return split_outside_brackets(self.formulas[model], "~")[0]

    @cached_property
    def _references(self) -> dict[str, str]:
        """The reference categories that can stand in a heading, as all models share them."""
        alone = [term.rpartition("[")[0] for term in self.terms if term.endswith("]")]
        return {
            name: label
            for name, label in self.result.references.items()
            if any(start == name or start.endswith(f": {name}") for start in alone)
            and not any(term.endswith(f"{name}[{label}]") for term in self.terms)
        }

    def _factors(self, name: str) -> list[str]:
        """Split an interaction. A colon within a category's label parts nothing."""
        factors: list[str] = []
        for part in name.split(":"):
            last = factors[-1] if factors else ""
            is_open = not last.endswith("]") if "[" in last else last.count("(") > last.count(")")
            start = part.partition("[")[0]
            is_factor = self.names.knows(start) or re.match(r"\(|\w+(\(|\[|$)", part)
            if factors and (is_open or not is_factor):
                factors[-1] += f":{part}"
            else:
                factors.append(part)
        return factors

    def _piece(self, factor: str) -> tuple[str, str]:
        """Give a factor's variable in words, and its category if it has one."""
        if self.names.knows(factor) or not factor.endswith("]"):
            return self.names.variable(factor), ""
        name, _, category = factor[:-1].partition("[")
        if (polynomial := _POLYNOMIAL.fullmatch(name)) and category.isdigit():
            return self.names.power(polynomial[1], category), ""
        return self.names.variable(name), category


class Regression(Model):
    def meaning(self, subject: Subject) -> Meaning:
        kind = next((kind for kind in KINDS if subject.term.startswith(f"{kind}: ")), "")
        equation, name = self._equation(subject.term.removeprefix(f"{kind}: " if kind else ""))
        term = self._term(kind, name)
        if kind in ("", ODDS) and self._is_group_mean(name, subject.model):
            term = replace(term, tested="")
        unit = f"{kind} {self._left(subject.model)}" if kind != LOST else ""
        return Meaning(replace(term, unit=unit), {EQUATION: equation} if equation else {})

    def title(self) -> str:
        models = range(len(self.formulas))
        families = re.sub(r"^\d+ ", "", self.kind)
        return capitalised(f"{families} of {listing(dict.fromkeys(map(self.outcome, models)))}")

    def notes(self) -> list[str]:
        if not re.search("logistic|multinomial", self.kind):
            return super().notes()
        return ["The coefficients of logistic and multinomial fits are log-odds.", *super().notes()]

    def with_companions(self, entry: Entry, row: Row, subject: Subject) -> list[Entry]:
        if subject.term == R2_WITHIN:
            absorbed = self.names.variable(split_absorbed(self.formulas[subject.model])[1] or "")
            term = Term(f"{capitalised(absorbed)} fixed effects", is_foot=True, is_counted=False)
            return [entry, Entry(entry.levels, term, "Yes")]
        if not isinstance(row.estimate, JointTest) or entry.is_withheld:
            return [entry]
        if not isfinite((test := row.estimate.wald).statistic):
            return [entry]
        facts: list[tuple[str, int, Summary | str]] = [
            ("df, numerator", 0, Summary(test.terms)),
            ("df, denominator", 0, Summary(test.denominator)),
            ("p", 3, "< 0.001" if test.p_value < 0.001 else Summary(test.p_value)),
        ]
        plain = replace(entry.term, tested="")
        return [entry] + [
            replace(entry, term=replace(plain, label=label, digits=digits), value=value)
            for label, digits, value in facts
        ]

    def _term(self, kind: str, name: str) -> Term:
        if kind == TEST:
            heading = listing(map(self._flat, tested_names(name)))
            return Term("F", heading, "Joint tests", name, tested="joint tests", digits=2)
        if kind == LOST:
            label = "Any of these" if name == ANY else self.names.variable(name)
            return Term(label, section="Missing, %", name=name, digits=1, is_counted=False)
        if kind == PREDICTED:
            return self._prediction(name)
        if not kind and name in (R2, R2_WITHIN):
            return Term(name.replace("2", "²"), is_foot=True, digits=3)
        section, tested = {
            "": ("Coefficients", "coefficients against 0"),
            ODDS: ("Odds ratios", "odds ratios against 1"),
            MARGIN: ("Average marginal effects", "marginal effects against 0"),
            STANDARDISED: ("Standardised coefficients", "coefficients against 0"),
        }[kind]
        tested = "" if name == INTERCEPT else tested
        return replace(self.column(name), section=section, tested=tested)

    def _prediction(self, name: str) -> Term:
        def in_words(found: re.Match[str]) -> str:
            return f"{found[1]}{self.names.variable(found[2])} = "

        label = re.sub(r"(^|, )([^,=]+?) = ", in_words, name)
        label = re.sub(r"(?<== )-(?=\d)", "\N{MINUS SIGN}", label)
        return Term(label, section="Predicted values", name=name)

    @cached_property
    def _categories(self) -> list[str]:
        """Those of a multinomial outcome, with the longest first."""
        if "multinomial" not in self.kind:
            return []
        ending = f": {INTERCEPT}"
        fitted = [term.removesuffix(ending) for term in self.terms if term.endswith(ending)]
        return sorted([*fitted, *self.result.references.values()], key=len, reverse=True)

    def _equation(self, term: str) -> tuple[str, str]:
        if self.settings.get("family") == "quantile" and (found := _PERCENTILE.fullmatch(term)):
            return f"{percentile(found[1])} percentile", found[2]
        category = next((own for own in self._categories if term.startswith(f"{own}: ")), "")
        return category, term.removeprefix(f"{category}: ") if category else term


class TwoLevels(Model):
    states_weight = False

    def meaning(self, subject: Subject) -> Meaning:
        name, section = subject.term, "Random part"
        percentages = {
            variances.ICC: "Intraclass correlation, %",
            variances.EXPLAINED_BETWEEN: "Variance explained between schools, %",
            variances.EXPLAINED_WITHIN: "Variance explained within schools, %",
        }
        if name in percentages:
            return Meaning(Term(percentages[name], is_foot=True, digits=1))
        if not (random := re.fullmatch(r"(var|cov)\((.*)\)", name, re.DOTALL)):
            is_level = name == INTERCEPT or self._is_group_mean(name, 0)
            tested = "" if is_level else "fixed coefficients against 0"
            term = replace(self.column(name), section="Fixed part", tested=tested)
            return Meaning(replace(term, unit=self._left(0)))
        if name in (variances.BETWEEN, variances.WITHIN):
            label = f"Variance {'between' if name == variances.BETWEEN else 'within'} schools"
        elif random[1] == "var":
            label = f"Variance of the slope of {self._flat(random[2])}"
        else:
            one, _, other = random[2].partition(", ")
            label = f"Covariance of {self._flat(one)} and {self._flat(other)}"
        return Meaning(Term(label, section=section, name=name, unit=f"var {self._left(0)}"))

    def title(self) -> str:
        return f"Two-level model of {self.outcome(0)}"


class Decomposition(Model):
    def meaning(self, subject: Subject) -> Meaning:
        name, tested = subject.term, "differences and their parts against 0"
        wholes = {GAP: "Difference", EXPLAINED: "Explained", UNEXPLAINED: "Unexplained"}
        if name in wholes:
            return Meaning(Term(wholes[name], tested=tested))
        block = name.removeprefix(PART)
        variable, category = self._piece(block)
        label, heading = (category, variable) if category else (variable, "")
        return Meaning(Term(label, heading, "Explained by", block, tested=tested))

    def title(self) -> str:
        subject = self.result.title.removesuffix(", difference").rpartition(": what explains ")[2]
        subject = "the gap" if subject.startswith("the gap by ") else subject
        return f"{self.outcome(0)}: decomposition of {subject}"

    def notes(self) -> list[str]:
        method = "The decomposition is Oaxaca and Blinder's, with one model for both sides."
        return [method, *super().notes()]

    def numeric(self, variables: list[str]) -> list[str]:
        """What a variable explains is the same whichever way its codes run."""
        return [self._left(0)]
