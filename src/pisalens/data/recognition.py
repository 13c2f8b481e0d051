"""Tells which cycle some tables belong to, from their content and then from their names."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import PurePath

from pisalens.data.cycles import OWN_TABLE, Cycle, common_cycle, cycles
from pisalens.data.dating import dating_columns, row_years
from pisalens.data.iea_files import iea_name
from pisalens.data.options import ALL, Loading
from pisalens.data.readers.source import Source
from pisalens.data.unused import Unused
from pisalens.errors import InputError, listing

Evidence = Callable[[Cycle], int]
"""How strongly something speaks for a cycle. The best-scoring cycles stay in the running."""
Candidates = dict[Source, list[Cycle]]
EVERYDAY_NAMES = ("AGE", "MALE", "sex", "STRATUM")
"""A survey's variables that any other table could hold too."""
USUAL_SURVEYS = ("pisa", "timss", "pirls")
"""Where nothing else tells, a year such as 2018 means a cycle of one of these."""


@dataclass(frozen=True)
class ChosenCycle:
    cycle: Cycle
    sources: list[Source]
    unused: list[Unused]


def key_columns() -> set[str]:
    """The names that mark a header row as that of a known study."""
    return {name for cycle in cycles().values() for name in cycle.role_columns}


def is_survey_table(source: Source) -> bool:
    return any(_layout_fit(source, cycle) >= 2 for cycle in cycles().values())


def choose_cycle(sources: Sequence[Source], options: Loading) -> ChosenCycle:
    """The one cycle that the tables share, or the one that the options pick among them."""
    named = None if options.named_cycle == ALL else options.named_cycle
    possible = {source: _possible_cycles(source, named) for source in sources}
    if not named and not any(possible.values()):
        return ChosenCycle(OWN_TABLE, list(sources), [])
    chosen = {source: found or [*cycles().values()] for source, found in possible.items()}
    if named:
        chosen = _of_cycle(chosen, named)
    if grade := options.main_grade:
        if not (graded := _narrowed(chosen, lambda cycle: cycle.grade == grade)):
            raise InputError(
                f"`grade` is {options.named_grade}, but the data are {_describe(chosen)}."
            )
        chosen = graded
    shared = [c for c in cycles().values() if all(c in found for found in chosen.values())]
    if not shared and options.named_cycle == ALL:
        shared = [c for c in cycles().values() if any(c in found for found in chosen.values())]
    shared = _usual(shared)
    studies = {cycle.study for cycle in shared}
    scored = {cycle.study for cycle in shared if any(score_column(s, cycle) for s in chosen)}
    if not shared or len(scored) > 1:
        raise _mixed(chosen)
    if len(studies) > 1 and not any(map(is_survey_table, chosen)):
        raise InputError(
            f"{listing(source.name for source in chosen)} could be of {listing(sorted(studies))}. "
            f"Say which with `cycle`: {listing(cycle.key for cycle in shared)}."
        )
    unused = [Unused.of(s, "being of another cycle or grade") for s in sources if s not in chosen]
    return ChosenCycle(common_cycle(shared), list(chosen), unused)


def named_cycle(named: str) -> Cycle:
    """The one cycle that a name such as `timss8-2019` stands for."""
    found = [cycle for cycle in cycles().values() if _is_named(cycle, named)]
    if len(found) != 1:
        keys = [cycle.key for cycle in found or cycles().values()]
        raise InputError(f"`cycle` is {named}, but must name one of {listing(keys, len(keys))}.")
    return found[0]


def score_column(source: Source, cycle: Cycle) -> str | None:
    """The first of the cycle's plausible values that a table holds."""
    firsts = (domain.pvs.format(1) for domain in cycle.domains.values())
    return next((column for column in firsts if column in source.variables), None)


def _layout_fit(source: Source, cycle: Cycle) -> int:
    return max(len(source.variables.keys() & names) for names in cycle.signatures)


def _possible_cycles(source: Source, named: str | None, *, by_name: bool = True) -> list[Cycle]:
    """The cycles that a table can belong to. None if it shows no sign of a survey."""
    is_survey = is_survey_table(source)
    found = [c for c in cycles().values() if not is_survey or _layout_fit(source, c) >= 2]
    dating = dating_columns(source, found)
    first_years = row_years(source.head(dating)) if dating else None
    year = None if first_years is None else first_years.drop_nulls()[0]
    asked = [cycle for cycle in found if named and _is_named(cycle, named)]
    is_stack = bool(asked and dating) and _stacks(source, dating, asked, year)
    found = asked if is_stack else found
    if not is_survey and not named and not any(_has_sign_of(source, cycle) for cycle in found):
        return []

    def stacked_fit(cycle: Cycle) -> int:
        # A table that stacks two grades has the scores of both, though perhaps not equally many.
        return 100 if cycle.grade and score_column(source, cycle) else _layout_fit(source, cycle)

    evidence: list[Evidence] = [
        stacked_fit if is_survey else lambda cycle: _has_sign_of(source, cycle),
        lambda cycle: cycle.year == year,
        *_content_evidence(source),
        *(_name_evidence(source) if by_name else []),
        lambda cycle: not any(_has(source, mark) for mark in cycle.lacks),
    ]
    for weigh in evidence:
        best = max(map(weigh, found))
        found = [cycle for cycle in found if weigh(cycle) == best]
    # A table of one's own counts as a survey's only if its year shows too.
    if is_survey or named:
        return found
    return _usual(found) if len(_usual(found)) == 1 else []


def _usual(possible: list[Cycle]) -> list[Cycle]:
    return [cycle for cycle in possible if cycle.survey in USUAL_SURVEYS] or possible


def _stacks(source: Source, dating: list[str], asked: list[Cycle], first_year: int | None) -> bool:
    """Whether the table's own column of years holds the cycle asked for, or leaves room for it."""
    wanted = {cycle.year for cycle in asked}
    if first_year in wanted:
        return len(wanted) == 1
    # The cycles' numbers mean other years in each study.
    study = max(asked, key=lambda cycle: _layout_fit(source, cycle)).study
    years = row_years(source.read(dating), study)
    return years is not None and (years.has_nulls() or not wanted.isdisjoint(years.unique()))


def _content_evidence(source: Source) -> list[Evidence]:
    def shows_sex(cycle: Cycle) -> int:
        """The early cycles keep sex in different columns, which its labels give away."""
        rules = cycle.aliases.get("sex", ())
        return any(_has_labels(source, rule.column, {"female", "male"}) for rule in rules)

    def is_official(cycle: Cycle) -> int:
        if cycle.samples:
            return bool((name := iea_name(source.name)) and cycle in name.cycles)
        return bool(cycle.files and re.search(cycle.files, source.name, re.IGNORECASE))

    def is_grade_in_name(cycle: Cycle) -> int:
        return bool((name := iea_name(source.name)) and cycle.grade == name.grade)

    def count_marks(cycle: Cycle) -> int:
        return sum(_has(source, mark) for mark in cycle.marks)

    # The IEA's names are sure signs. A PISA file's name is often another release's, or a user's.
    if iea_name(source.name):
        return [is_official, is_grade_in_name, count_marks]
    return [count_marks, is_official, shows_sex]


def _name_evidence(source: Source) -> list[Evidence]:
    path = PurePath(source.origin or source.name)

    def year_in(name: str) -> Evidence:
        return lambda cycle: bool(re.search(rf"(?<!\d){cycle.year}(?!\d)", name))

    return [year_in(source.part), year_in(path.name), year_in(path.parent.name)]


def _has(source: Source, mark: str) -> bool:
    """Whether a table has a mark: a column, or `COLUMN:word in its label`."""
    name, _, wording = mark.partition(":")
    return name in source.variables and wording in source.variables[name].label.lower()


def _has_labels(source: Source, column: str, labels: set[str]) -> bool:
    if column not in source.variables:
        return False
    variable = source.variables[column]
    held = variable.value_labels.values() or source.head([column])[column]
    return any(str(text).strip().lower() in labels for text in held)


def _has_sign_of(source: Source, cycle: Cycle) -> bool:
    """Whether a table under names of its own keeps a survey's variable, or has it in its name."""
    own = {*cycle.signatures[0], *cycle.variables} - {*EVERYDAY_NAMES, "CNT"}
    if cycle.reuses_names:
        sex = {rule.column for rule in cycle.aliases.get("sex", ())}
        own -= {name for name, known in cycle.variables.items() if known.theme} - sex
    return not own.isdisjoint(source.variables) or cycle.survey in source.name.lower()


def _is_named(cycle: Cycle, named: str) -> bool:
    """By `2018`, `pisa2018`, `PISA 2018`, `pisa`, `timss2019` or `timss8-2019`."""
    stem = cycle.key.removesuffix(str(cycle.year))
    spellings = (
        cycle.year,
        cycle.key,
        cycle.title,
        cycle.survey,
        stem,
        f"{cycle.survey}{cycle.year}",
    )
    plain = [re.sub(r"[\W_]", "", str(text).lower()) for text in (named, *spellings)]
    return plain[0] in plain[1:]


def _of_cycle(possible: Candidates, named: str) -> Candidates:
    def is_named(cycle: Cycle) -> bool:
        return _is_named(cycle, named)

    if chosen := _narrowed(possible, is_named):
        return chosen
    # A year in a file's or folder's name may be that of a thesis, so the user's word beats it.
    by_content = {s: _possible_cycles(s, named, by_name=False) for s in possible}
    if len({(*found,) for found in possible.values()}) == 1 and (
        chosen := _narrowed(by_content, is_named)
    ):
        return chosen
    raise InputError(f"`cycle` is {named}, but the data are {_describe(possible)}.")


def _narrowed(possible: Candidates, fits: Callable[[Cycle], bool]) -> Candidates:
    narrowed = {source: [*filter(fits, found)] for source, found in possible.items()}
    return {source: found for source, found in narrowed.items() if found}


def _mixed(possible: Candidates) -> InputError:
    every = [cycle for found in possible.values() for cycle in found]
    if {cycle.grade for cycle in every} == {4, 8} and len({c.survey for c in every}) == 1:
        return InputError(
            f"The data hold two grades: {_describe(possible)}. Choose one with `grade`, 4 or 8."
        )
    surest = min(possible.values(), key=len)[-1]
    return InputError(
        f"The files mix cycles: {_describe(possible)}. Keep each cycle in a folder of its own, or "
        f"choose one with `cycle`, such as {surest.key}."
    )


def _describe(possible: Candidates) -> str:
    files: dict[str, list[str]] = {}
    for source, found in possible.items():
        titles = listing((cycle.title for cycle in found), 4).replace(" and ", " or ")
        files.setdefault(titles, []).append(source.name)
    return "; ".join(f"{title} ({listing(names, 3)})" for title, names in sorted(files.items()))
