"""Teachers: a sample in their own right, or those who teach the sampled students."""

import numpy as np
import polars as pl

from pisalens.data.cycles import Cycle
from pisalens.data.cycles.facts import KnownVariable
from pisalens.data.simulation.questions import sex_question
from pisalens.data.simulation.respondents import CountrySample, Schools, identifiers
from pisalens.data.simulation.weights import design_columns
from pisalens.design.facts import Respondents
from pisalens.design.pooling import Floats

TEACHERS_PER_SCHOOL = 10
SHARED_CLASSES = 0.25
"""The share of classes that have two teachers in a subject."""
YEARS = "SIM_YEARS"
TEACHER_SEX = KnownVariable("Sex of teacher", {1.0: "Female", 2.0: "Male"}, (1, 2))
SUBJECT, _PLACE, _SHARE = "_subject", "_place", "_share"


def draw_teachers(cycle: Cycle, schools: Schools, rng: np.random.Generator) -> pl.DataFrame:
    """Draw teachers from the sampled schools, with weights of their own."""
    own = cycle.of_respondents(Respondents.TEACHERS)
    school = np.repeat(np.arange(len(schools.stratum)), TEACHERS_PER_SCHOOL)
    weight = 2000 * schools.weight[school] * rng.lognormal(0, 0.1, len(school))
    sex = sex_question(own)
    return schools.keys[school].with_columns(
        **{own.columns.student or "": identifiers(schools.number, len(school))},
        **({sex.name: rng.choice(sex.levels, len(school))} if sex else {}),
        **{YEARS: _years(len(school), rng)},
        **design_columns(own.design, schools.number, schools.stratum, school, weight),
    )


def sex_column(cycle: Cycle) -> str:
    """The question on a linked teacher's sex, under the name that it has had since 2011."""
    return f"{_letter(cycle)}TBG02"


def subject_column(cycle: Cycle, subject: str) -> str:
    """An invented question that only one subject's teachers answer, named as the IEA's are."""
    return f"{_letter(cycle)}TB{subject[0].upper()}SIM"


def draw_links(
    cycle: Cycle, sample: CountrySample, rng: np.random.Generator
) -> tuple[pl.DataFrame, pl.DataFrame]:
    """Give the teachers' answers, with their `SUBJECT`, and a row for each student and teacher."""
    facts, keys, weight = cycle.links, sample.schools.keys, pl.col(cycle.design.weight or "")
    assert facts
    classes = []
    for subject in facts.subjects or [""]:
        staff = 1 + (rng.random(keys.height) < SHARED_CLASSES)
        places = np.repeat(np.arange(keys.height), staff)
        classes.append(pl.DataFrame({_PLACE: places, SUBJECT: subject, _SHARE: 1 / staff[places]}))
    taught = pl.concat(classes)
    numbers = identifiers(sample.schools.number, taught.height)
    # Each teacher has one class, so the first of a set of IDs tells them apart.
    ids = {
        name: numbers if name == own[0] else np.ones(taught.height)
        for own in facts.ids
        for name in own
    }
    taught = taught.with_columns(**ids)

    teachers = keys[taught[_PLACE]].hstack(taught.select(SUBJECT, *ids))
    teachers = teachers.with_columns(
        **{sex_column(cycle): rng.choice([1.0, 2.0], taught.height)},
        **{YEARS: _years(taught.height, rng)},
        **{
            subject_column(cycle, subject): pl.when(pl.col(SUBJECT) == subject).then(
                pl.Series(rng.integers(2, 7, taught.height), dtype=pl.Float64)
            )
            for subject in facts.subjects
        },
    )

    zones = cycle.design.zones
    repeated = [*keys.columns, cycle.columns.student, *((zones.zone, zones.half) if zones else ())]
    students = sample.respondents.with_columns(pl.Series(_PLACE, sample.school))
    links = students.join(taught, on=_PLACE, maintain_order="left_right").select(
        *repeated,
        *ids,
        (weight / pl.len().over(cycle.columns.student)).alias(facts.weight),
        *(
            (weight * pl.col(_SHARE) * (pl.col(SUBJECT) == name)).alias(subject.weight)
            for name, subject in facts.subjects.items()
        ),
    )
    return teachers, links


def _letter(cycle: Cycle) -> str:
    return next(iter(cycle.letters)).upper()


def _years(count: int, rng: np.random.Generator) -> Floats:
    return rng.integers(1, 36, count).astype(float)
