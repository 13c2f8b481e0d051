"""Brings the columns of school files and supplements to the students."""

from collections.abc import Sequence
from dataclasses import dataclass

import polars as pl

from pisalens.data.cycles import Cycle
from pisalens.data.identifiers import as_identifier, lookup
from pisalens.data.keys import (
    COUNTRY,
    SCHOOL,
    STRATUM,
    STUDENT,
    WEIGHT,
    check_unique,
    extract_keys,
    has_duplicates,
    key_sources,
    student_keys,
)
from pisalens.data.layout import Layout
from pisalens.data.table import Table
from pisalens.errors import InputError

_FOUND = "_found"


@dataclass(frozen=True)
class Joined:
    columns: pl.DataFrame
    """One row for each student, in their order."""
    strays: pl.DataFrame
    """The keys of the table's rows that match no student."""


@dataclass(frozen=True)
class TeachersAnswers:
    columns: pl.DataFrame
    """One row for each row of the link file, in their order."""
    absent: frozenset[str]
    """The countries that have links, but no teachers in this table."""


def join(
    students: pl.DataFrame,
    table: Table,
    columns: Sequence[str],
    cycle: Cycle,
    layout: Layout,
    replicates: Sequence[str],
) -> Joined:
    """A table's columns: by student if it has their IDs, and else by school."""
    by_student = layout.student in table.variables or layout.school not in table.variables
    held = [c for key, c in key_sources(layout).items() if c in table.variables and key != WEIGHT]
    on = join_keys(students, table, cycle, layout, by_student=by_student)
    verbatim = [*held, *replicates]
    frame = table.read(list(dict.fromkeys([*held, *columns])), verbatim=verbatim)
    keys = extract_keys(frame, cycle, layout)
    check_unique(
        keys, on, cycle.design.respondents.singular if by_student else "school", table.name
    )
    known = keys.select(*on, STRATUM, pl.lit(True).alias(_FOUND)).hstack(frame.select(columns))
    joined = lookup(students.select(on), known)
    if not by_student:
        _check_same_schools(students, joined, table.name)
    is_matched = lookup(keys.select(on), joined.select(*on, _FOUND).unique(on))[_FOUND]
    strays = keys.filter(is_matched.is_null()).drop_nulls(on)
    return Joined(joined.select(columns), strays)


def join_teachers(
    links: pl.DataFrame, table: Table, columns: Sequence[str], cycle: Cycle, layout: Layout
) -> TeachersAnswers:
    """A teacher file's columns, for each row of the link file. `links` holds the teacher's IDs."""
    has_countries = layout.country in table.variables
    held = [*layout.teacher, *([layout.country] if layout.country and has_countries else [])]
    frame = table.read(list(dict.fromkeys([*held, *columns])), verbatim=held)
    if not has_countries and links[COUNTRY].n_unique() > 1:
        raise InputError(f"{table.name} cannot be joined: it needs {layout.country} too.")

    def ids(rows: pl.DataFrame, countries: pl.Series) -> pl.DataFrame:
        own = [as_identifier(rows[name]).alias(f"_{name}") for name in layout.teacher]
        return pl.DataFrame([countries, *own] if has_countries else own)

    theirs = ids(frame, extract_keys(frame.select(held), cycle, layout)[COUNTRY])
    ours = ids(links, links[COUNTRY])
    check_unique(theirs, theirs.columns, "teacher", table.name)
    absent = set(links[COUNTRY].unique()) - set(theirs[COUNTRY].unique()) if has_countries else ()
    answers = lookup(ours, theirs.hstack(frame.select(columns))).select(columns)
    return TeachersAnswers(answers, frozenset(absent))


def join_keys(
    students: pl.DataFrame, table: Table, cycle: Cycle, layout: Layout, *, by_student: bool
) -> list[str]:
    """The keys on which a table meets the students, once both are known to hold them."""
    on = student_keys(students, cycle) if by_student else [COUNTRY, SCHOOL]
    who = cycle.design.respondents.singular if by_student else "school"
    sources = key_sources(layout)
    if layout.student and by_student and students[STUDENT].null_count() == students.height:
        raise InputError(
            f"{table.name} cannot be joined, because the {who}s' IDs in {layout.student} look "
            "rounded or are missing. Save them again in full, from the original file."
        )
    if layout.student in table.variables and SCHOOL in on and layout.school not in table.variables:
        if has_duplicates(students.select(COUNTRY, STUDENT)):
            raise InputError(
                f"{table.name} cannot be joined: {who} IDs repeat from school to school, so it "
                f"needs {layout.school} too."
            )
        on = [COUNTRY, STUDENT]
    if any(sources.get(key) not in table.variables for key in on[1:]):
        raise InputError(f"{table.name} cannot be joined: both files need the {who}'s ID.")
    if layout.country in table.variables or not layout.country:
        return on
    if students.select(on[1:]).n_unique() < students.select(on).n_unique():
        raise InputError(
            f"{table.name} cannot be joined: {who} IDs repeat from country to country, so it "
            f"needs {layout.country} too."
        )
    return on[1:]


def _check_same_schools(students: pl.DataFrame, joined: pl.DataFrame, file: str) -> None:
    """IDs repeat from cycle to cycle, so a foreign school file shows in its gaps or its strata."""
    ours, theirs = students[STRATUM].cast(pl.String), joined[STRATUM].cast(pl.String)
    both = pl.DataFrame([students[COUNTRY], joined[_FOUND], (ours != theirs).alias("moved")])
    covered = both.filter(pl.col(_FOUND).any().over(COUNTRY))
    found = covered[_FOUND].count()
    # Strata that share no value at all are codes on one side, and labels on the other.
    are_comparable = {*ours.unique()} & {*theirs.unique()} - {None}
    moved = covered["moved"].sum() if are_comparable else 0
    if found == 0 or found < covered.height / 2 or moved > found / 10:
        raise InputError(
            f"The schools in {file} are not those of the students: their IDs or strata "
            "disagree. It may be from another cycle; use the school file of the same one."
        )
