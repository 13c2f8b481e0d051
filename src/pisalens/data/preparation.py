"""Gives each table its countries, and leaves it only the rows of one cycle and grade."""

import re
from collections.abc import Sequence

from pisalens.data.cycles import Cycle, cycles, cycles_of_study
from pisalens.data.dating import dating_columns
from pisalens.data.identifiers import as_country
from pisalens.data.iea_files import EVERY_COUNTRY, iea_name
from pisalens.data.kinds import Kind, Kinds
from pisalens.data.layout import Layout
from pisalens.data.options import ALL, Loading
from pisalens.data.readers.source import Source
from pisalens.data.readers.view import RowSelection, View
from pisalens.data.recognition import score_column
from pisalens.data.selections import OneCycle, OneGrade, OnePopulation, TestedIn
from pisalens.data.summary_rows import WithoutSummaryRows
from pisalens.data.synonyms import country_column, named_country
from pisalens.errors import InputError, listing

GRADE_COLUMNS = ("IDGRADER", "IDGRADE")


def prepare(kinds: Kinds, main_kind: Kind, cycle: Cycle, options: Loading) -> Kinds:
    main = kinds[main_kind]
    usual = options.column_for("country") or cycle.columns.country
    column = country_column((name for source in main for name in source.variables), usual)
    # A name stands in for the column only where it tells several tables apart.
    lacking = [source for source in main if not country_column(source.variables, usual)]
    names = {named_country(source) for source in lacking} if len(main) > 1 else {None}
    by_name = None not in names and (len(names) > 1 or column is not None)
    target = column or usual or "CNT"

    def view(source: Source, kind: Kind) -> Source:
        source.check_names()
        if target not in source.variables and not options.is_waived("country"):
            if column and (own := country_column(source.variables)):
                source = View(source, synonyms={target: [own]})
            elif by_name and (country := named_country(source)):
                source = View(source, constants={target: country})
        selections = _cycle_rows(source, cycle, options, target)
        stacks = cycle.populations
        if (
            stacks
            and (levels := stacks.column_in(source.variables))
            and options.named_sample != ALL
        ):
            selections.append(OnePopulation(levels, stacks.codes, options.named_sample))
        if kind is main_kind:
            design = cycle.design
            weights = (options.column_for("weight"), design.weight, *design.weights.values())
            weight = next((name for name in weights if name in source.variables), None)
            selections.insert(0, WithoutSummaryRows(source, weight))
            selections += _grade_rows(source, cycle, options, target)
        return View(source, selections=selections)

    return {kind: [view(source, kind) for source in sources] for kind, sources in kinds.items()}


def country_numbers(sources: Sequence[Source], layout: Layout, cycle: Cycle) -> dict[str, str]:
    """For a country number that is not known here, the three letters in its file's name."""
    found: dict[str, str] = {}
    for source in sources:
        name = iea_name(source.name)
        if (
            name
            and name.country != EVERY_COUNTRY
            and layout.country
            and layout.country in source.variables
        ):
            codes = as_country(source.head([layout.country])[layout.country], cycle).drop_nulls()
            found |= {code: name.country for code in codes.head(1) if code.isdigit()}
    return found


def _cycle_rows(source: Source, cycle: Cycle, options: Loading, country: str) -> list[RowSelection]:
    selections: list[RowSelection] = []
    study = cycle.study if cycle.is_known else None
    possible = cycles_of_study(cycle.study) or [*cycles().values()]
    if options.named_cycle != ALL and (dating := dating_columns(source, possible)):
        witness = country if country in source.variables else next(iter(source.variables))
        selections.append(
            OneCycle(tuple(dating), witness, cycle.year if options.named_cycle else None, study)
        )
    if options.named_cycle != ALL and not selections:
        _check_one_questionnaire(source, possible if cycle.is_known else [])
    others = [other for other in cycles().values() if other.grade and other.grade != cycle.grade]
    if (score := score_column(source, cycle)) and any(score_column(source, c) for c in others):
        selections.append(TestedIn(score))
    return selections


def _check_one_questionnaire(source: Source, possible: Sequence[Cycle]) -> None:
    """Where each cycle names its questions anew, the names show that a table stacks several."""
    years = [
        cycle.year
        for cycle in possible
        if cycle.questions and any(map(re.compile(cycle.questions).match, source.variables))
    ]
    if len(set(years)) > 1 and len({cycle.study for cycle in possible}) == 1:
        raise InputError(
            f"{source.name} holds questions of {listing(years)}, so it stacks cycles. Add a YEAR "
            "column and choose one with `cycle`, or count all rows as one with `cycle` set to all."
        )


def _grade_rows(source: Source, cycle: Cycle, options: Loading, country: str) -> list[RowSelection]:
    is_lower = options.named_grade != options.main_grade
    if not cycle.two_grades:
        if is_lower:
            raise InputError(
                f"{cycle.title} has no grade {options.named_grade}; only TIMSS 1995 has."
            )
        return []
    if options.named_sample == ALL:
        return []
    if columns := [name for name in GRADE_COLUMNS if name in source.variables]:
        return [
            OneGrade(country if country in source.variables else None, columns, cycle, is_lower)
        ]
    if not options.named_grade and score_column(source, cycle):
        raise InputError(
            f"{cycle.title} tested two grades, and {source.name} lacks IDGRADER, which tells them "
            "apart. Extract it too; or, if the file holds one grade, name that with `grade`."
        )
    return []
