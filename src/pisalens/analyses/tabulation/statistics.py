"""The terms of the descriptive statistics, in a reader's words."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import ClassVar

from pisalens.analyses.description.request import MISSING
from pisalens.analyses.equity.inclusion import BETWEEN_SCHOOLS, SOCIAL_INCLUSION
from pisalens.analyses.equity.request import GAP, MEAN_OF_ALL, QUARTERS
from pisalens.analyses.reliability.request import ALPHA, ITEM_TOTAL, WITHOUT
from pisalens.engine.estimates import Row
from pisalens.errors import listing
from pisalens.present.manuscript.entries import MEASURE, Entry, Facet, Term
from pisalens.present.manuscript.names import Names, difference
from pisalens.present.results import Result

PERCENT = "%"


@dataclass(frozen=True)
class Meaning:
    term: Term
    levels: Mapping[Facet, str] = field(default_factory=dict)
    """Those that the term's own name holds, such as a percentile."""


@dataclass(frozen=True)
class Subject:
    """One row's term, without any cycle or difference in front, and what it is a term of."""

    term: str
    variable: str
    """Its label."""
    model: int = 0
    """The place of its formula."""


@dataclass
class Wording:
    """How a statistic's rows read. As it is, it serves a statistic that nothing is known of."""

    is_model: ClassVar[bool] = False
    """Whether its terms belong down the side, so that several results stand side by side."""
    has_variable_in_term: ClassVar[bool] = False
    shows_categories: ClassVar[bool] = False
    """Whether a question's answers are its terms."""
    heading: ClassVar[str] = "Estimate"
    states_weight: ClassVar[bool] = True
    """Whether the respondents' own weight is all that there is to say of the weights."""

    result: Result
    names: Names
    settings: Mapping[str, object]
    terms: list[str]
    """All of the result's, as `Subject` has them."""
    variables: list[str]
    """The labels of what it is a statistic of."""
    is_alone: bool
    """Whether it is of one country and no groups, so that the columns are free."""

    def meaning(self, subject: Subject) -> Meaning:
        return Meaning(Term(subject.term, unit=subject.term))

    def title(self) -> str:
        return ": ".join(filter(None, [listing(self.variables), self.kind]))

    @property
    def kind(self) -> str:
        """What the result's own title calls the statistic."""
        return self.result.title.removesuffix(", difference").rpartition(": ")[2]

    def notes(self) -> list[str]:
        """Choose among the result's notes, and add any others that its table needs."""
        is_one_score = self.result.is_of_scores and len(self.variables) == 1
        if is_one_score and not self.settings.get("by"):
            return [*self.result.notes]
        return ["Those who lack a value are left out.", *self.result.notes]

    def numeric(self, variables: list[str]) -> list[str]:
        """Give the expressions that count as numbers, given those that it is a statistic of."""
        if self.shows_categories:
            return [text for text in variables if not self.names.knows(text)]
        return variables

    def with_companions(self, entry: Entry, row: Row, subject: Subject) -> list[Entry]:
        """Give a row's entry, and any that are read from the same row."""
        return [entry]


class Moments(Wording):
    def meaning(self, subject: Subject) -> Meaning:
        label = {"mean": "Mean", "sd": "Standard deviation"}.get(subject.term, subject.term)
        return Meaning(Term(difference(label)))


class Percentiles(Wording):
    def meaning(self, subject: Subject) -> Meaning:
        return Meaning(Term(percentile(subject.term), "Percentile"))


def percentile(term: str) -> str:
    """Write `p1` as 1st, and `p90 - p10` as the difference of the 90th and the 10th."""

    def ordinal(number: str) -> str:
        is_plain = "." not in number and number[-2:-1] != "1"
        endings = {"1": "st", "2": "nd", "3": "rd"} if is_plain else {}
        return number + endings.get(number[-1], "th")

    return difference(" - ".join(ordinal(side.removeprefix("p")) for side in term.split(" - ")))


class Shares(Wording):
    shows_categories = True
    heading = PERCENT

    def meaning(self, subject: Subject) -> Meaning:
        return Meaning(Term(subject.term, digits=1))


class Levels(Wording):
    heading = PERCENT

    def meaning(self, subject: Subject) -> Meaning:
        # These two are sums of others, and would otherwise pass for further levels.
        term, has_sums = subject.term, self.settings.get("cuts") is None
        is_lowest = term.replace("Below ", "") == self._lowest_level(term)
        is_sum = term.endswith(" or above") or (term.startswith("Below ") and not is_lowest)
        return Meaning(Term(term, "In sum" if has_sums and is_sum else "", digits=1))

    def _lowest_level(self, term: str) -> str:
        """Find the level that follows a term. Only the lowest is followed by its own bound."""
        return next(iter(self.terms[self.terms.index(term) + 1 :]), "")


class Correlation(Wording):
    def notes(self) -> list[str]:
        return ["Only those who have both values are counted.", *self.result.notes]

    def meaning(self, subject: Subject) -> Meaning:
        return Meaning(Term("Correlation", tested="correlations against 0"))


class Equity(Wording):
    _TERMS: ClassVar[dict[str, Term]] = {
        **{name: Term(name, "Mean, by socio-economic quarter") for name in QUARTERS},
        GAP: Term(difference(GAP), "Mean, by socio-economic quarter", tested="the gap"),
        MEAN_OF_ALL: Term("Mean, including those without the index", is_counted=False),
        "slope": Term("Slope on the socio-economic index", tested="the slope"),
        "strength": Term("Variance explained by the index, %", digits=1),
        "resilient": Term("Resilient students, %", digits=1),
        BETWEEN_SCHOOLS: Term("Variance between schools, %", digits=1, is_counted=False),
        "isolation": Term("Isolation of the bottom quarter, 0 to 1", digits=2),
        SOCIAL_INCLUSION: Term("Social inclusion, %", digits=1, is_counted=False),
    }

    def meaning(self, subject: Subject) -> Meaning:
        return Meaning(self._TERMS[subject.term])

    def notes(self) -> list[str]:
        raw = f"{BETWEEN_SCHOOLS} and {SOCIAL_INCLUSION}"
        plain = "the variance between schools and social inclusion"
        return [
            "Resilient students are those of the bottom socio-economic quarter who score in their "
            "country's top quarter. Social inclusion is the share of the index's variance that "
            "lies within schools.",
            *(note.replace(raw, plain) if raw in note else note for note in self.result.notes),
        ]


class Description(Wording):
    has_variable_in_term = True
    shows_categories = True

    def meaning(self, subject: Subject) -> Meaning:
        name, variable = subject.term, subject.variable
        is_category = name not in ("mean", "sd", MISSING)
        label = {"mean": "Mean", "sd": "SD", MISSING: "Missing, %"}.get(name, f"{name}, %")
        digits = None if name in ("mean", "sd") else 1
        term = Term(label, variable, digits=digits, unit=variable, is_counted=name == MISSING)
        if not self.is_alone:
            return Meaning(term)
        if is_category:
            return Meaning(replace(term, label=name), {MEASURE: "%"})
        return Meaning(replace(term, label=variable, heading=""), {MEASURE: label})

    def title(self) -> str:
        return "Descriptive statistics"

    def notes(self) -> list[str]:
        return ["Each variable is described among those who have a value.", *self.result.notes]


class Reliability(Wording):
    def meaning(self, subject: Subject) -> Meaning:
        kinds = {WITHOUT: "Alpha without the item", ITEM_TOTAL: "Correlation with the other items"}
        for start, kind in kinds.items():
            if subject.term.startswith(start):
                item = subject.term.removeprefix(start)
                term = Term(self.names.variable(item), name=item, digits=3)
                if self.is_alone:
                    return Meaning(term, {MEASURE: kind})
                return Meaning(replace(term, heading=kind))
        assert subject.term == ALPHA
        if self.is_alone:
            return Meaning(Term("All items", digits=3), {MEASURE: "Cronbach's alpha"})
        return Meaning(Term("Cronbach's alpha", digits=3))

    def title(self) -> str:
        items = sum(term.startswith(ITEM_TOTAL) for term in self.terms)
        return f"Reliability of a scale of {items} items"

    def notes(self) -> list[str]:
        if self.settings.get("pairwise"):
            return ["Each pair of items rests on all who answered both.", *self.result.notes]
        return ["Only those who answered every item are counted.", *self.result.notes]
