"""A two-stage sample from an invented country: schools within strata, respondents within schools.

The schools of a survey of adults are the areas in which they live, and its files do not show them.
"""

from dataclasses import dataclass

import numpy as np
import polars as pl
from numpy.typing import NDArray

from pisalens.data.cycles import Cycle
from pisalens.data.cycles.facts import AliasRule
from pisalens.data.simulation.population import PlantedCountry
from pisalens.data.simulation.questions import (
    alias_codes,
    background_index,
    declared,
    derived_answers,
    questions,
    with_gaps,
)
from pisalens.data.simulation.weights import Integers, design_columns
from pisalens.design.facts import Respondents
from pisalens.design.pooling import Floats

STRATA, SCHOOL_SIZE = 6, 30
# Strata are sampled equally but differ in size and score, so unweighted results are off.
STRATUM_SHARES = np.linspace(1, 3, STRATA) / np.linspace(1, 3, STRATA).sum()
STRATUM_SCORES = np.linspace(-12, 12, STRATA) - STRATUM_SHARES @ np.linspace(-12, 12, STRATA)
NO_QUESTIONNAIRE = 0.004
FIRST_COUNTRY_NUMBER = 20_000
"""Above every number that a publisher gives to a country or a region."""
MARK, OUTCOME, ENROLMENT = "SIMULATED", "SIM_OUTCOME", "SIM_ENROLMENT"
"""Columns of the simulator's own: its mark, what stands for a score, and a school's answer."""


@dataclass(frozen=True)
class Schools:
    """One country's sampled schools."""

    number: int
    """The country's place among the invented ones."""
    keys: pl.DataFrame
    """The columns that every file repeats for its school."""
    stratum: Integers
    weight: Floats


@dataclass(frozen=True)
class CountrySample:
    schools: Schools
    school_rows: pl.DataFrame
    respondents: pl.DataFrame
    """The rows of the main file, with missing codes in place."""
    school: Integers
    """The place of each respondent's school."""


def draw_sample(
    cycle: Cycle, country: PlantedCountry, number: int, size: int, rng: np.random.Generator
) -> CountrySample:
    """Draw the survey's main respondents and their schools."""
    count = max(size // SCHOOL_SIZE, 2 * STRATA)
    stratum = np.arange(count) * STRATA // count
    school = np.arange(size) * count // size
    private = rng.random(count) < country.private_share
    sector = (private - country.private_share)[school]
    status = 0.6 * sector + 0.5 * rng.normal(size=count)[school] + 0.83 * rng.normal(size=size)

    asked, answers, standard = questions(cycle), {}, {}
    for name, question in asked.items():
        if not question.known.derived:
            answers[name], standard[name] = question.draw(status, school, rng)
    answers |= derived_answers(asked, answers, standard)
    ability = (
        country.mean
        + STRATUM_SCORES[stratum][school]
        + country.school_sd * rng.normal(size=count)[school]
        + country.private_bonus * sector
        + country.escs_slope * status
        + sum(effect * standard[name] for name, effect in country.effects.items())
        + 42 * rng.normal(size=size)
    )
    scores = _scores(cycle, ability, rng)

    school_weight = (STRATUM_SHARES / np.bincount(stratum))[stratum] * rng.lognormal(0, 0.2, count)
    weight = 4000 * school_weight[school] * rng.lognormal(0, 0.05, size)
    keys = _school_keys(cycle, country.code, number, stratum)
    schools = Schools(number, keys, stratum, school_weight)
    absent = rng.random(size) < NO_QUESTIONNAIRE
    if (background := cycle.columns.background) and background not in cycle.lacks:
        answers[background] = background_index(cycle, country.escs + status)
    known = cycle.variables | {name: question.known for name, question in asked.items()}
    columns = {
        name: pl.Series(values)
        if name in asked and asked[name].is_from_list
        else with_gaps(declared(name, known[name]), values, absent, rng)
        for name, values in answers.items()
    }
    rows = keys[school].with_columns(
        **{cycle.columns.student or "": identifiers(number, size)},
        **columns,
        **design_columns(cycle.design, number, stratum, school, weight),
        **scores,
    )
    return CountrySample(schools, _school_rows(cycle, schools, private), rows, school)


def identifiers(number: int, count: int) -> Floats:
    """IDs that no other country has."""
    return (900 + number) * 100_000.0 + np.arange(1, count + 1, dtype=np.float64)


def sector_rule(cycle: Cycle) -> AliasRule | None:
    """The school file's question that tells private schools from public ones."""
    return next((rule for rule in cycle.aliases.get("sector", ()) if not rule.partial), None)


def _scores(cycle: Cycle, ability: Floats, rng: np.random.Generator) -> dict[str, Floats]:
    if not cycle.domains:
        return {OUTCOME: ability.round(3)}
    scores, (lowest, highest) = {}, cycle.scores.valid or (-np.inf, np.inf)
    for domain in cycle.domains.values():
        own = ability + 20 * rng.normal(size=len(ability))
        for pv in range(1, (cycle.scores.pvs or 1) + 1):
            drawn = own + 24 * rng.normal(size=len(ability))
            scores[domain.pvs.format(pv)] = drawn.clip(lowest, highest).round(3)
    return scores


def _school_keys(cycle: Cycle, code: str, number: int, stratum: Integers) -> pl.DataFrame:
    roles, count = cycle.columns, len(stratum)
    # The IEA numbers its countries, and only the files' names spell them out.
    country = float(FIRST_COUNTRY_NUMBER + number) if cycle.letters else code
    columns = {
        roles.country: [country] * count,
        roles.school: identifiers(number, count),
        "CYC" if cycle.cyc else None: [f"{cycle.cyc}MS"] * count,
        roles.stratum: [f"{code}01{s + 1:02}" for s in stratum],
        "IDGRADER" if cycle.two_grades else None: np.full(count, 2.0),
        MARK: np.ones(count),
    }
    return pl.DataFrame({name: values for name, values in columns.items() if name})


def _school_rows(cycle: Cycle, schools: Schools, private: NDArray[np.bool_]) -> pl.DataFrame:
    if Respondents.SCHOOLS not in cycle.sampled:
        return schools.keys.clear()
    if rule := sector_rule(cycle):
        answer = {rule.column: np.array(alias_codes(rule))[private.astype(int)]}
    else:
        answer = {ENROLMENT: (schools.weight / schools.weight.mean() * 400).round()}
    design = cycle.of_respondents(Respondents.SCHOOLS).design
    places = np.arange(len(private))
    return schools.keys.with_columns(
        **answer,
        **design_columns(design, schools.number, schools.stratum, places, 1000 * schools.weight),
    )
