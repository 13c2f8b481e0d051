"""A cycle's questions, and answers to them that lean on a respondent's status and school."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, replace
from statistics import NormalDist

import numpy as np
import polars as pl
from numpy.typing import NDArray

from pisalens.data.cycles import Cycle
from pisalens.data.cycles.facts import AliasRule, KnownVariable
from pisalens.data.wordings import means_no_answer
from pisalens.design.pooling import Floats
from pisalens.language.variable import Code, Variable

NO_RESPONSE = 0.02
UNKNOWN_ANSWERS: dict[Code, str] = {float(code): f"Answer {code}" for code in range(1, 6)}
"""For a question whose codes are not among the cycle's facts."""
_BEST_FIRST = re.compile(r"Yes|Tick|Always|Language of the test|ISCED 3|1 or younger")
"""How the first answer starts, on the scales whose first code is the most favourable."""


@dataclass(frozen=True)
class Question:
    name: str
    known: KnownVariable
    levels: tuple[float, ...]
    """Its answers, from the least favourable."""
    is_from_list: bool = False
    """Age and sex come from the school's own list, so they have no gaps and lean on nothing."""

    def draw(
        self, status: Floats, school: NDArray[np.int64], rng: np.random.Generator
    ) -> tuple[Floats, Floats]:
        """Give equally common answers, and their standard scores."""
        lean, clustering = (0.4, 0.2) if self.known.value_labels else (0.1, 0.6)
        if self.is_from_list:
            lean = clustering = 0.0
        noise = np.sqrt(1 - lean**2 - clustering**2) * rng.normal(size=len(school))
        latent = lean * status + clustering * rng.normal(size=school[-1] + 1)[school] + noise
        rank, ranks = self._rank(latent), np.arange(len(self.levels))
        return np.array(self.levels)[rank], (rank - ranks.mean()) / ranks.std()

    def answers_at(self, latent: Floats) -> Floats:
        """Give the answer that goes with each standard score."""
        return np.array(self.levels)[self._rank(latent)]

    def _rank(self, latent: Floats) -> NDArray[np.intp]:
        count = len(self.levels)
        cuts = [NormalDist().inv_cdf(step / count) for step in range(1, count)]
        return np.searchsorted(cuts, latent)


def questions(cycle: Cycle) -> dict[str, Question]:
    """The cycle's default predictors, and sex in any case."""
    sex = sex_question(cycle)
    found = {
        name: _question(name, known, cycle)
        for name, known in cycle.variables.items()
        if known.theme and name != "sex"
    }
    return found | {sex.name: sex} if sex else found


def sex_question(cycle: Cycle) -> Question | None:
    if not (rules := cycle.aliases.get("sex")):
        return None
    known = alias_variable(cycle, rules[0], "Sex")
    levels = sorted(map(float, known.value_labels))
    return Question(rules[0].column, known, tuple(levels), is_from_list=True)


def alias_variable(cycle: Cycle, rule: AliasRule, label: str) -> KnownVariable:
    """What is known of an alias's column, with codes and labels that its rule understands."""
    known = cycle.variables.get(rule.column, KnownVariable())
    labels: dict[Code, str] = {}
    for (answer, pattern), code in zip(rule.matches.items(), alias_codes(rule), strict=True):
        labels[code] = answer if re.fullmatch(pattern, answer, re.IGNORECASE) else _word(pattern)
    labels = dict(known.value_labels or labels)
    valid = known.valid or (min(alias_codes(rule)), max(alias_codes(rule)))
    return replace(known, label=known.label or label, value_labels=labels, valid=valid)


def alias_codes(rule: AliasRule) -> list[float]:
    """The code of each of a rule's answers: the one that it names, or else the answer's place."""
    named = (re.match(r"\d", pattern) for pattern in rule.matches.values())
    return [float(code[0] if code else place) for place, code in enumerate(named, 1)]


def _word(pattern: str) -> str:
    """A label that a pattern such as `1|girl` matches."""
    return pattern.rpartition("|")[2].replace(".*", "").capitalize()


def _question(name: str, known: KnownVariable, cycle: Cycle) -> Question:
    if name.endswith("AGE"):
        youngest = cycle.grade + 5.75 if cycle.grade else 15.33
        ages = (youngest + np.arange(13) / 12).round(2)
        return Question(name, known, tuple(ages.tolist()), is_from_list=True)
    answers = {
        float(code): label
        for code, label in known.value_labels.items()
        if not means_no_answer(label)
    }
    if answers:
        is_falling = _BEST_FIRST.match(answers[min(answers)])
        return Question(name, known, tuple(sorted(answers, reverse=bool(is_falling))))
    if not known.valid:
        unknown = replace(known, value_labels=UNKNOWN_ANSWERS, valid=(1, len(UNKNOWN_ANSWERS)))
        return _question(name, unknown, cycle)
    # A count, such as of lessons, takes its first eight values.
    low, high = known.valid
    return Question(name, known, tuple(np.arange(max(low, 1), high + 1)[:8].tolist()))


def derived_answers(
    asked: Mapping[str, Question], answers: Mapping[str, Floats], standard: Mapping[str, Floats]
) -> dict[str, Floats]:
    """The variables that are computed from the other answers of their theme."""
    if "ST005Q01TA" in answers:
        return _parents_education(answers)
    found = {}
    for name, question in asked.items():
        if question.known.derived:
            theme = [
                own for n, own in standard.items() if asked[n].known.theme == question.known.theme
            ]
            found[name] = question.answers_at(np.max(theme, axis=0))
    return found


def _parents_education(answers: Mapping[str, Floats]) -> dict[str, Floats]:
    """As the OECD computes it in 2015 and 2018."""

    def highest(schooling: str, degrees: str) -> Floats:
        holds = [answers[f"{degrees}Q0{number}TA"] == 1 for number in (1, 2, 3)]
        return np.select([holds[0] & holds[1], holds[2]], [6.0, 5.0], 5 - answers[schooling])

    mother, father = highest("ST005Q01TA", "ST006"), highest("ST007Q01TA", "ST008")
    return {"MISCED": mother, "FISCED": father, "HISCED": np.maximum(mother, father)}


def background_index(cycle: Cycle, status: Floats) -> Floats:
    """The cycle's socio-economic index, from a status that has the scale of PISA's."""
    name = cycle.columns.background
    known = cycle.variables[name]
    if known.value_labels or not known.valid:
        return _question(name, known, cycle).answers_at(status / 1.3)
    low, high = known.valid
    if low == -high:
        return status.round(4)
    return ((low + high) / 2 + (high - low) / 10 * status).clip(low, high).round(4)


def declared(name: str, known: KnownVariable) -> Variable:
    """A variable with its labels and missing codes, as the publishers' files declare them."""
    highest = known.valid[1] if known.valid else 20
    nines = 9.0 if highest < 5 else 99.0 if highest < 10 else 999.0
    labels = {**known.value_labels, nines - 4: "Valid Skip", nines: "No Response"}
    return Variable(name, known.label, labels, ((nines - 4, nines),))


def with_gaps(
    variable: Variable, values: Floats, absent: NDArray[np.bool_], rng: np.random.Generator
) -> pl.Series:
    """Some skip the question, and those who were `absent` answer none."""
    coded = np.where(rng.random(len(values)) < NO_RESPONSE, variable.missing[0][1], values)
    return pl.Series(np.where(absent, np.nan, coded), nan_to_null=True)
