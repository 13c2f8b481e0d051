"""Cuts simulated tables into files as the publisher does, and labels their columns."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import PurePosixPath

import polars as pl

from pisalens.data.cycles import Cycle
from pisalens.data.cycles.facts import KnownVariable
from pisalens.data.iea_files import HOMES, STUDENTS
from pisalens.data.options import MAIN
from pisalens.data.simulation.questions import alias_variable, declared, questions, sex_question
from pisalens.data.simulation.respondents import ENROLMENT, MARK, OUTCOME, sector_rule
from pisalens.data.simulation.responses import planted_items
from pisalens.data.simulation.teachers import (
    SUBJECT,
    TEACHER_SEX,
    YEARS,
    sex_column,
    subject_column,
)
from pisalens.design.facts import Respondents
from pisalens.language.variable import Variable

SCHOOLS, TEACHERS, LINKS = "cg", "tg", "st"
"""The kinds of file, as the IEA's names spell them."""
_HOME_QUESTION = r"^AS[BD]H.*$"
_SCHOOL_FILE = re.compile("sc[hq]", re.IGNORECASE)
NamedFrames = Iterator[tuple[str, pl.DataFrame]]


@dataclass(frozen=True)
class Tables:
    """The rows of all countries."""

    students: pl.DataFrame
    """The survey's main respondents, who may be teachers or adults."""
    schools: pl.DataFrame
    responses: pl.DataFrame | None = None
    teachers: pl.DataFrame | None = None
    links: pl.DataFrame | None = None


def files(cycle: Cycle, codes: Sequence[str], tables: Tables) -> dict[str, pl.DataFrame]:
    """Each file's rows, by a name that is the publisher's where the name tells what it holds."""
    if cycle.cyc:
        frames = {
            "STU_QQQ": tables.students,
            "SCH_QQQ": tables.schools,
            "STU_COG": tables.responses,
        }
        return {f"{MARK}_{name}.sav": own for name, own in frames.items() if own is not None}
    if cycle.letters:
        named = _iea_files(cycle, codes, tables)
    elif cycle.country_file:
        parts = _by_country(cycle, codes, tables.students)
        named = ((cycle.country_file.format(code), frame) for code, frame in parts)
    else:
        named = _downloaded_files(cycle, tables)
    return {f"{name}_{MARK}.sav": frame for name, frame in named}


def codebook(cycle: Cycle) -> dict[str, Variable]:
    """What the files declare of each column that has a label."""
    known = {name: own for name, own in cycle.variables.items() if own.label or own.theme}
    known |= {name: question.known for name, question in questions(cycle).items()}
    if rule := sector_rule(cycle):
        known[rule.column] = alias_variable(cycle, rule, "Public or private school")
    for who in cycle.others:
        if sex := sex_question(cycle.of_respondents(who)):
            known[sex.name] = sex.known
    if cycle.links:
        known[sex_column(cycle)] = TEACHER_SEX
        for subject in cycle.links.subjects:
            label = f"Simulated lessons of {subject} a week"
            known[subject_column(cycle, subject)] = KnownVariable(label)
    variables = [
        *(declared(name, own) for name, own in known.items()),
        *(item.describe(on_paper) for item in planted_items() for on_paper in (False, True)),
        Variable(MARK, f"Simulated data, not real {cycle.design.respondents.plural}"),
        Variable(OUTCOME, "Simulated outcome"),
        Variable(ENROLMENT, "Simulated enrolment"),
        Variable(YEARS, "Simulated years of teaching"),
    ]
    return {variable.name: variable for variable in variables}


def _by_country(cycle: Cycle, codes: Sequence[str], frame: pl.DataFrame) -> NamedFrames:
    parts = frame.partition_by(cycle.columns.country or "")
    return zip(map(str.lower, codes), parts, strict=True)


def _iea_files(cycle: Cycle, codes: Sequence[str], tables: Tables) -> NamedFrames:
    letter, sample = (
        next(code for code, name in names.items() if name == MAIN)
        for names in (cycle.letters, cycle.samples)
    )
    for kind, frame in _iea_kinds(cycle, tables):
        for code, part in _by_country(cycle, codes, frame):
            yield f"{letter}{kind}{code}{sample}", part


def _iea_kinds(cycle: Cycle, tables: Tables) -> NamedFrames:
    main, roles = tables.students, cycle.columns
    kind = TEACHERS if cycle.design.respondents is Respondents.TEACHERS else STUDENTS
    yield kind, main.drop(pl.selectors.matches(_HOME_QUESTION))
    if main.select(_HOME_QUESTION).width:
        yield HOMES, main.select(roles.country, roles.school, roles.student, MARK, _HOME_QUESTION)
    yield SCHOOLS, tables.schools
    if tables.links is not None:
        yield LINKS, tables.links
    if tables.teachers is None:
        return
    # Only in grade 8 has each subject's questionnaire a file of its own.
    if not (cycle.links and cycle.links.subjects and cycle.grade == 8):
        yield TEACHERS, tables.teachers.drop(SUBJECT, strict=False)
        return
    for subject in cycle.links.subjects:
        others = [
            subject_column(cycle, other) for other in cycle.links.subjects if other != subject
        ]
        own = tables.teachers.filter(pl.col(SUBJECT) == subject)
        yield f"t{subject[0]}", own.drop(SUBJECT, *others)


def _downloaded_files(cycle: Cycle, tables: Tables) -> NamedFrames:
    """The student and school files, named after the archives in which they are published."""
    assert cycle.download
    paths = map(PurePosixPath, cycle.download.files)
    for name in (path.stem for path in paths if path.suffix == ".zip"):
        unwanted = [
            cycle.domains[domain].pvs.format(r"\d+")
            for domain, pattern in cycle.kinds.by_domain.items()
            if not re.search(pattern, name)
        ]
        own = tables.students.drop(*map(pl.selectors.matches, unwanted))
        yield name, tables.schools if _SCHOOL_FILE.search(name) else own
