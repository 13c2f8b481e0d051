"""Tells what each table of a cycle is: students, schools, test items or more columns."""

import re
from collections.abc import Collection, Sequence
from enum import Enum

from pisalens.data import iea_files
from pisalens.data.cycles import Cycle
from pisalens.data.iea_files import iea_name
from pisalens.data.options import Loading
from pisalens.data.readers.source import Source
from pisalens.data.recognition import is_survey_table, score_column
from pisalens.data.synonyms import named_country
from pisalens.errors import InputError, listing

ITEM_LABEL = re.compile(r"Scored Response|Coded (Paper )?Response", re.IGNORECASE)
TEACHER_IDS = ("CNTTCHID", "IDTEACH")


class Kind(Enum):
    STUDENTS = "student"
    """The main table, also where its rows are teachers, schools or adults."""
    SCHOOLS = "school"
    ITEMS = "cognitive"
    SUPPLEMENT = "supplementary"
    """More columns for the same students, such as Viet Nam's plausible values of 2018."""
    OTHER = "other"


Kinds = dict[Kind, list[Source]]


def sort_by_kind(sources: Sequence[Source], cycle: Cycle, options: Loading) -> Kinds:
    kinds = {source: _kind_of(source, cycle) for source in sources}
    # An achievement file repeats its country's students, and adds their test items.
    names = {source: name for source in sources if (name := iea_name(source.name))}
    asked = {
        (name.country, name.code) for name in names.values() if name.kind == iea_files.STUDENTS
    }
    for source, name in names.items():
        if name.kind in iea_files.REPEATING_STUDENTS and (name.country, name.code) in asked:
            kinds[source] = Kind.SUPPLEMENT
    schools = [source for source in sources if kinds[source] is Kind.SCHOOLS]
    if schools and Kind.STUDENTS in kinds.values():
        widest = max(schools, key=lambda source: (is_survey_table(source), len(source.variables)))
        for source in schools:
            if _adds_to(source, widest):
                kinds[source] = Kind.SUPPLEMENT
    if Kind.STUDENTS not in kinds.values():
        scored = [source for source in sources if score_column(source, cycle)]
        students = _own_students(sources, cycle, options) if options.weight is not None else scored
        kinds |= dict.fromkeys(students, Kind.STUDENTS)
    return {kind: [source for source in sources if kinds[source] is kind] for kind in Kind}


def is_named_supplement(source: Source, cycle: Cycle) -> bool:
    """Whether its name is that of a file with which the publisher adds to the student file."""
    if name := iea_name(source.name):
        return name.kind in (iea_files.HOMES, *iea_files.REPEATING_STUDENTS)
    return _name_fits(source, cycle.kinds.supplement)


def is_link(source: Source, cycle: Cycle) -> bool:
    """Whether it has a row for each student and teacher, with a weight that is split among them."""
    return bool(cycle.links and cycle.links.weights_in(source.variables))


def by_columns(sources: Sequence[Source]) -> list[list[Source]]:
    """Tables with the same columns, or of one IEA kind, are one table cut up by country."""
    alike: dict[str | frozenset[str], list[Source]] = {}
    for source in sources:
        name = iea_name(source.name)
        alike.setdefault(name.kind if name else frozenset(source.variables), []).append(source)
    return list(alike.values())


def _kind_of(source: Source, cycle: Cycle) -> Kind:
    roles, columns = cycle.columns, source.variables
    is_weighted = cycle.design.weight in columns or is_link(source, cycle)
    if _name_fits(source, cycle.kinds.other):
        return Kind.OTHER
    if _name_fits(source, cycle.kinds.supplement):
        return Kind.SUPPLEMENT
    if is_weighted:
        return Kind.STUDENTS
    if any(name in columns for name in TEACHER_IDS if name != roles.student):
        return Kind.OTHER
    if any(ITEM_LABEL.search(variable.label) for variable in columns.values()):
        return Kind.ITEMS
    if roles.student in columns or score_column(source, cycle):
        return Kind.SUPPLEMENT
    return Kind.SCHOOLS if roles.school in columns else Kind.OTHER


def _adds_to(source: Source, schools: Source) -> bool:
    """Whether a table keyed by the school's ID alone has more columns, and not more schools."""
    if is_survey_table(source) or source.variables.keys() == schools.variables.keys():
        return False
    countries = {named_country(source), named_country(schools)} - {None}
    return len(countries) < 2 or is_survey_table(schools)


def _name_fits(source: Source, pattern: str | None) -> bool:
    return bool(pattern and re.search(pattern, source.name, re.IGNORECASE))


def _own_students(sources: Sequence[Source], cycle: Cycle, options: Loading) -> list[Source]:
    """The tables that the user's own column names point to, where nothing else marks students."""
    named = {options.column_for(role) for role in ("weight", "school", "country", "stratum")}

    def fit(source: Source) -> tuple[bool, int]:
        return bool(score_column(source, cycle)), len(named.intersection(source.variables))

    weighted = [source for source in sources if options.column_for("weight") in source.variables]
    best = max(map(fit, weighted or sources))
    first, *rivals = [source for source in weighted or sources if fit(source) == best]
    if unlike := [s.name for s in rivals if not _are_alike(s.variables, first.variables)]:
        raise InputError(
            f"{listing([first.name, *unlike], 4)} have different columns, and nothing tells which "
            "holds the students. Name that file as the data, with the table alone in it."
        )
    return [source for source in sources if _are_alike(source.variables, first.variables)]


def _are_alike(columns: Collection[str], others: Collection[str]) -> bool:
    return len({*columns} & {*others}) > len({*columns, *others}) / 2
