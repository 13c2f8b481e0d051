"""The comparison of sectors in one cycle."""

from dataclasses import dataclass, replace
from itertools import product

import numpy as np
import polars as pl

from pisalens.analyses.network.students import CountryStudents, read_students, study_variables
from pisalens.analyses.sectors.adjustment import GAPS, TOO_FEW
from pisalens.analyses.sectors.breaks import SectorRecord, sector_records
from pisalens.analyses.sectors.compared import RAW
from pisalens.analyses.sectors.distributions import density, extent, histograms
from pisalens.analyses.sectors.grades import compare_grades, subject_domain
from pisalens.analyses.sectors.measures import band_width
from pisalens.analyses.sectors.overlap import TOO_LITTLE
from pisalens.analyses.sectors.request import Sectors
from pisalens.analyses.sectors.settings import SectorSettings
from pisalens.analyses.sectors.tables import Tabulated, Tabulation
from pisalens.analyses.study import RowsByTable
from pisalens.cores import map_on_threads
from pisalens.data.codebook import alias_hint
from pisalens.data.dataset import Dataset
from pisalens.data.points import POINTS
from pisalens.engine.estimates import Row
from pisalens.errors import UnsupportedError, listing
from pisalens.garbage import reuse_freed_arrays
from pisalens.language.variable import Variable
from pisalens.progress import progress


@dataclass(frozen=True)
class CycleResults:
    tables: RowsByTable
    tracked: list[Row]
    """The rows of `segregation`."""
    records: dict[str, SectorRecord]
    """How each country's sector is recorded, if there are other cycles to compare with."""
    notes: list[str]


def survey_name(data: Dataset) -> str:
    """Name the survey for a sentence, as in `in line with PISA`."""
    return data.cycle.study if data.cycle.is_known else "the test"


def check_has_sector(data: Dataset) -> None:
    """Refuse data in which no school's sector can be known, before anything is read."""
    if not data.has("sector"):
        raise _no_sector(data)


def _no_sector(data: Dataset) -> UnsupportedError:
    columns = [rule.column for rule in data.cycle.aliases.get("sector", ()) if not rule.partial]
    hint = alias_hint(data.contents, "sector")
    if columns:
        remedy = f"That takes values in {' or '.join(columns)}."
        remedy += "" if data.schools else " Add the school file."
    elif "`cycle`" in hint:  # The data do not show their year, on which the column depends.
        remedy = hint
    else:
        remedy = "To compare other kinds of schools, use `gap` with `by`."
    return UnsupportedError(
        f"The data ({data.title}) do not say which schools are public or private. {remedy}"
    )


def compare_cycle(
    request: Sectors, data: Dataset, grades: pl.DataFrame | None, over_time: bool, jobs: int | None
) -> CycleResults:
    settings = request.preset
    score, index = study_variables(data, settings)
    extras = _further_scores(data, score, grades)
    needs_design = settings.by_design or over_time or grades is not None
    countries, notes = read_students(data, settings, request.where, extras, needs_design)
    if all(np.isnan(students.sector).all() for students in countries):
        raise _no_sector(data)
    names = [score.name, *(extra.name for extra in extras)]
    rows, found = _all_rows(Tabulation(names, index.name, settings, request.seed), countries, jobs)
    notes += _gap_notes(rows, countries)

    if needs_design and not settings.by_design:
        # A verdict or a change needs the real sampling error, whatever the protocol.
        sound = Tabulation(names, index.name, SectorSettings(), request.seed)
        graded = [] if grades is None else grades["country"].to_list()
        wanted = [own for own in countries if over_time or own.country in graded]
        found = map_on_threads(sound.country, wanted, jobs)
    if grades is not None:
        gaps = [row for own in found for row in own.tables.get("sector_gaps", ())]
        survey, margin = survey_name(data), request.grade_margin
        rows["grades"] = compare_grades(grades, gaps, score.name, survey, margin)
    tracked = [row for own in found for row in own.tracked]
    return CycleResults(
        rows,
        tracked if settings.by_design or over_time else [],
        sector_records(data, countries) if over_time else {},
        notes,
    )


def _all_rows(
    tabulation: Tabulation, countries: list[CountryStudents], jobs: int | None
) -> tuple[RowsByTable, list[Tabulated]]:
    reuse_freed_arrays()
    in_pool = [students for students in countries if students.in_pool]
    everyone, weight = (
        tabulation.together(in_pool),
        tabulation.pooled_weights(in_pool, range(1)).full,
    )
    tabulation = replace(tabulation, band_width=band_width(extent(everyone.background, weight)))

    def pool() -> Tabulated:
        rows = tabulation.pooled_rows(in_pool, everyone, weight) if len(in_pool) > 1 else {}
        names = (tabulation.score_names[0], tabulation.background_name)
        rows["sector_histograms"] = [*histograms(everyone, weight, *names)]
        return Tabulated(rows | {"density": [*density(everyone, weight)]}, [])

    with progress("Comparing sectors", len(countries) + 1) as advance:

        def measure(students: CountryStudents | None) -> Tabulated:
            advance(1)
            return tabulation.country(students) if students else pool()

        # The pool takes nearly as long as all countries together, so it starts first.
        (rows, _), *found = map_on_threads(measure, [None, *countries], jobs)
    for own in found:
        for name, more in own.tables.items():
            rows.setdefault(name, []).extend(more)
    return rows, found


def _gap_notes(rows: RowsByTable, countries: list[CountryStudents]) -> list[str]:
    gaps, notes = rows.get("sector_gaps", ()), []
    compared = {row["country"] for row in gaps if row["gap"] == RAW and not row["flag"]}
    if lacking := [own.country for own in countries if own.country not in compared]:
        notes.append(
            "Too few schools of one sector, or no sector on record, for a gap: "
            f"{listing(lacking, 100)}."
        )
    for (level, gap), reason in product(GAPS.items(), (TOO_LITTLE, TOO_FEW)):
        if apart := [row["country"] for row in gaps if (row["gap"], row["flag"]) == (gap, reason)]:
            notes.append(f"Not compared among like {level}, with {reason}: {listing(apart, 100)}.")
    return notes


def _further_scores(data: Dataset, score: Variable, grades: pl.DataFrame | None) -> list[Variable]:
    if score in POINTS:
        return [
            variable
            for variable in POINTS
            if variable != score and data.read([variable.name])[variable.name].count()
        ]
    domains = {subject_domain(subject) for subject in ([] if grades is None else grades["subject"])}
    return [data.variable(name) for name in data.domains if name in domains and name != score.name]
