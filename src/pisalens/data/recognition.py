"""Tells from its content what a table is, and which cycle it belongs to."""

import re
from collections.abc import Callable, Sequence
from enum import Enum
from pathlib import PurePath

from pisalens.data.cycles import Cycle, common_cycle, cycles
from pisalens.data.readers.source import Source
from pisalens.errors import InputError, listing

TREND_ESCS = "ESCS_TREND"
ITEM_LABEL = re.compile(r"Scored Response|Coded (Paper )?Response", re.IGNORECASE)


class Kind(Enum):
    STUDENTS = "student"
    SCHOOLS = "school"
    ITEMS = "cognitive"
    SUPPLEMENT = "supplementary"
    """More columns for the same students, such as Viet Nam's plausible values of 2018."""
    OTHER = "other"


def key_columns() -> set[str]:
    """The names that mark a header row as that of a known study."""
    return {name for cycle in cycles().values() for name in cycle.facts["columns"].values()}


def possible_cycles(source: Source) -> list[Cycle]:
    """The cycles that a table can belong to, narrowed by each kind of evidence in turn."""
    columns, path = source.variables, PurePath(source.origin or source.name)
    code = next(iter(source.head(["CYC"])["CYC"]), None) if "CYC" in columns else None

    def has(mark: str) -> bool:
        name, _, wording = mark.partition(":")
        return name in columns and wording in columns[name].label.lower()

    def year_in(name: str) -> Callable[[Cycle], int]:
        return lambda cycle: bool(re.search(rf"(?<!\d){cycle.year}(?!\d)", name))

    evidence: list[Callable[[Cycle], int]] = [
        lambda cycle: sum(name in columns for name in cycle.signature),
        lambda cycle: str(code).strip().startswith(cycle.facts.get("cyc", "?")),
        lambda cycle: sum(map(has, cycle.facts.get("marks", ()))),
        lambda cycle: bool(re.search(cycle.facts["files"], path.name, re.IGNORECASE)),
        year_in(path.name),
        year_in(path.parent.name),
        lambda cycle: not any(map(has, cycle.facts.get("lacks", ()))),
    ]
    found = [cycle for cycle in cycles().values() if evidence[0](cycle) >= 2]
    for weigh in evidence:
        best = max(map(weigh, found), default=0)
        found = [cycle for cycle in found if weigh(cycle) == best]
    return found


def kind_of(source: Source, cycle: Cycle) -> Kind:
    roles, columns = cycle.facts["columns"], source.variables
    patterns = cycle.facts["kinds"]
    if re.search(patterns["other"], source.name, re.IGNORECASE) or "CNTTCHID" in columns:
        return Kind.OTHER
    if re.search(patterns["supplement"], source.name, re.IGNORECASE):
        return Kind.SUPPLEMENT
    if roles["weight"] in columns:
        return Kind.STUDENTS
    if any(ITEM_LABEL.search(variable.label) for variable in columns.values()):
        return Kind.ITEMS
    if roles.get("student") in columns:
        return Kind.SUPPLEMENT
    return Kind.SCHOOLS if roles.get("school") in columns else Kind.SUPPLEMENT


def one_cycle(
    sources: Sequence[Source], named: str | int | None
) -> tuple[Cycle, list[Source]] | None:
    """The cycle of the tables that belong to a known study, and those tables."""
    possible = {source: found for source in sources if (found := possible_cycles(source))}
    if not possible:
        return None
    if named is not None:
        chosen = {s: kept for s, found in possible.items() if (kept := _named(found, named))}
        if not chosen:
            raise InputError(f"`cycle` is {named}, but the data are {_describe(possible)}.")
        possible = chosen
    shared = [c for c in cycles().values() if all(c in found for found in possible.values())]
    if not shared:
        raise InputError(
            f"The files mix cycles: {_describe(possible)}. Keep each cycle in a folder of its "
            "own, or choose one with `cycle`."
        )
    return common_cycle(shared), list(possible)


def _named(found: list[Cycle], named: str | int) -> list[Cycle]:
    return [cycle for cycle in found if str(named).lower() in (cycle.key, str(cycle.year))]


def _describe(possible: dict[Source, list[Cycle]]) -> str:
    files: dict[str, list[str]] = {}
    for source, found in possible.items():
        files.setdefault(" or ".join(cycle.title for cycle in found), []).append(source.name)
    return "; ".join(f"{title} ({listing(names, 3)})" for title, names in sorted(files.items()))
