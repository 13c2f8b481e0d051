"""Chooses whom the rows stand for, where a survey samples students, teachers and schools."""

from collections.abc import Sequence
from dataclasses import dataclass

from pisalens.data.cycles import Cycle
from pisalens.data.iea_files import about_others
from pisalens.data.kinds import TEACHER_IDS, is_named_supplement
from pisalens.data.options import Loading
from pisalens.data.readers.source import Source
from pisalens.data.readers.view import View
from pisalens.data.recognition import score_column
from pisalens.data.selections import OnePerSchool
from pisalens.data.unused import Unused
from pisalens.design.facts import Respondents
from pisalens.errors import InputError, listing


@dataclass(frozen=True)
class ChosenRows:
    cycle: Cycle
    """With the design of these respondents."""
    sources: list[Source]
    unused: list[Unused]
    notes: tuple[str, ...] = ()


def choose_respondents(sources: Sequence[Source], cycle: Cycle, options: Loading) -> ChosenRows:
    """The respondents that the user named, or else the main ones that the tables hold."""
    main, named = cycle.design.respondents, options.named_respondents
    whose = {source: _whose(source, cycle) for source in sources}
    who = named or _held(whose, cycle, options)
    if who not in cycle.sampled:
        raise _not_sampled(cycle, who)
    if who is main:
        others = [s for s in sources if whose[s] in cycle.others and not _is_school(whose[s])]
        unused = [Unused.of(source, about_others(Respondents.TEACHERS)) for source in others]
        return ChosenRows(cycle, [s for s in sources if s not in others], unused)

    own = cycle.of_respondents(who)
    weight = options.column_for("weight") or own.design.weight
    kept = [source for source in sources if whose[source] is who or _is_school(whose[source])]
    unused = [
        Unused.of(source, _why_unused(source, whose[source], cycle, is_chosen=bool(named)))
        for source in sources
        if source not in kept
    ]
    if not any(whose[source] is who for source in sources):
        merged = [s for s in sources if whose[s] and weight in s.variables and _is_school(who)]
        if not merged:
            raise InputError(
                f"The data hold no table of {who.plural}, which would have the weight {weight}. "
                f"Add the {who.singular} file, or leave out `respondents`."
            )
        selection = (cycle.columns.country, cycle.columns.school, weight)
        kept = [View(source, selections=[OnePerSchool.of(source, *selection)]) for source in merged]
        unused = [entry for entry in unused if entry.name not in {s.name for s in merged}]
    note = (
        f"There is no {main.singular} file, so rows are {who.plural}, under the {who.singular} "
        "weight."
    )
    return ChosenRows(own, kept, unused, () if named else (note,))


def _is_school(who: Respondents | None) -> bool:
    """Schools' answers can be joined to anyone, and anyone's table may repeat them."""
    return who is Respondents.SCHOOLS


def _whose(source: Source, cycle: Cycle) -> Respondents | None:
    """Whom a table has a row for. It is None for teachers who have no weights of their own."""
    columns = source.variables
    if score_column(source, cycle):
        return cycle.design.respondents
    for who in cycle.sampled:
        own = cycle.of_respondents(who)
        if _is_school(who) and any(name in columns for name in TEACHER_IDS):
            return None
        marks = (own.design.weight, own.columns.school if _is_school(who) else own.columns.student)
        if any(name in columns for name in marks):
            return who
    return cycle.design.respondents


def _held(whose: dict[Source, Respondents | None], cycle: Cycle, options: Loading) -> Respondents:
    """The first of the survey's respondents whose table has its weight, or the user's."""
    main, given = cycle.design.respondents, options.column_for("weight")
    for who in cycle.sampled:
        usual = cycle.design.weights.get(who)
        # A table with a weight of the user's own and no IDs but the schools' may be anyone's.
        weight = usual if _is_school(who) else given or usual
        for source in (source for source in whose if whose[source] is who):
            if score_column(source, cycle) and not is_named_supplement(source, cycle):
                return main
            if weight in source.variables and (given or weight) == weight:
                return who
    return main


def _why_unused(source: Source, whose: Respondents | None, cycle: Cycle, *, is_chosen: bool) -> str:
    if whose is None:
        return "being about teachers"
    if (
        is_chosen
        or whose is not cycle.design.respondents
        or cycle.design.weight in source.variables
    ):
        return about_others(whose)
    if is_named_supplement(source, cycle) or not any(n[:3] == "PV1" for n in source.variables):
        return f"for want of the {whose.singular} file"
    return (
        f"for want of the {whose.plural}' weight {cycle.design.weight} "
        "(name other columns with `weight`, `replicates` and `pvs`)"
    )


def _not_sampled(cycle: Cycle, who: Respondents) -> InputError:
    if not cycle.is_known:
        return InputError(
            "`respondents` chooses among a survey's files. In a table of your own, the rows are "
            "whatever `weight` weighs, so leave it out."
        )
    choices = listing(each.plural for each in cycle.sampled).replace(" and ", " or ")
    remedy = f"`respondents` takes {choices} here."
    if cycle.links and who is Respondents.TEACHERS:
        remedy = "Leave out `respondents`: naming a teacher's variable joins it to their students."
    return InputError(f"{cycle.title} has no sample of {who.plural} in their own right. {remedy}")
