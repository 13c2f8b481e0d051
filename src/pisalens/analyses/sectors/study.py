"""`sectors`: public against private schools, from the cycles' data to the tables."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import polars as pl

from pisalens.analyses.network.students import study_variables
from pisalens.analyses.sectors.changes import (
    TrackedCycle,
    across_countries,
    changes,
    comparison_notes,
    mean_scores,
)
from pisalens.analyses.sectors.compared import PRIVATE_SHARE, RAW
from pisalens.analyses.sectors.grades import read_grades
from pisalens.analyses.sectors.one_cycle import (
    CycleResults,
    check_has_sector,
    compare_cycle,
    survey_name,
)
from pisalens.analyses.sectors.request import Sectors
from pisalens.analyses.sectors.settings import SectorSettings
from pisalens.analyses.sectors.tables import numbers
from pisalens.analyses.study import RowsByTable, TableRow, table
from pisalens.analyses.trend.comparable import (
    NOT_RESCALED,
    Comparable,
    check_meanings,
    made_comparable,
)
from pisalens.analyses.trend.link_errors import given_errors
from pisalens.data.dataset import Dataset
from pisalens.data.scope import DataScope
from pisalens.design.estimate import Summary
from pisalens.engine.estimates import Row
from pisalens.engine.request import Running
from pisalens.present.results import Study

PAPER_INTERVALS = (
    "As in the paper, the sectors' intervals are those of the mean of {} resamples of students. "
    "They are far narrower than the sampling error, which the `survey` protocol gives."
)
BY_DESIGN = "Segregation and the changes between cycles follow the `survey` protocol."
RESCALED = (
    "ESCS comes from the OECD's trend file, so an earlier cycle's figures can differ from those of "
    "a run on that cycle alone."
)
RANKS_ONLY = (
    "Quarters and adjustments are made within each cycle, so a mere shift or stretch of the "
    "background's scale changes nothing. A change in what the index is made of can."
)


@dataclass(frozen=True, repr=False, kw_only=True)
class SectorsStudy(Study):
    """`country` is `Pooled` for all together. A table is None if no country can fill it."""

    settings: SectorSettings
    background_label: str
    survey: str
    cycles: tuple[str, ...]
    """Their titles, the earliest first. With several, every table has the column `cycle`."""
    years: tuple[int, ...]
    scale_flags: tuple[str, ...] = ()
    """What could not be put on one scale across the cycles."""
    sector_means: pl.DataFrame
    sector_correlations: pl.DataFrame
    density: pl.DataFrame
    sector_gaps: pl.DataFrame | None = None
    overlap: pl.DataFrame | None = None
    sector_bands: pl.DataFrame | None = None
    sector_thirds: pl.DataFrame | None = None
    sector_histograms: pl.DataFrame | None = None
    third_histograms: pl.DataFrame | None = None
    grades: pl.DataFrame | None = None
    segregation: pl.DataFrame | None = None
    segregation_changes: pl.DataFrame | None = None
    change_correlations: pl.DataFrame | None = None

    @cached_property
    def latest(self) -> Self:
        """The study with the rows of its last cycle alone."""
        if len(self.cycles) == 1:
            return self
        kept = {name: each.filter(cycle=self.cycles[-1]) for name, each in self.tables.items()}
        tables = {name: each if each.height else None for name, each in kept.items()}
        return replace(self, **tables)  # type: ignore[arg-type]


def sectors(request: Sectors, opened: Sequence[Dataset], running: Running) -> SectorsStudy:
    settings, over_time = request.preset, len(opened) > 1
    for data in opened:
        check_has_sector(data)
    score, index = study_variables(opened[-1], settings)
    names = opened[-1].country_names
    grades = None if request.grades is None else read_grades(request.grades, names)
    comparable = _comparable(request, opened) if over_time else None
    cycles = [*comparable.datasets.values()] if comparable else opened
    results = [compare_cycle(request, data, None, over_time, running.jobs) for data in cycles[:-1]]
    results.append(compare_cycle(request, cycles[-1], grades, over_time, running.jobs))

    rows: RowsByTable = {"segregation": []}
    notes = []
    for data, own in zip(cycles, results, strict=True):
        cycle = {"cycle": data.title} if over_time else {}
        for name, more in own.tables.items():
            rows.setdefault(name, []).extend({**cycle, **row} for row in more)
        rows["segregation"] += (_tracked_row(data, row) for row in own.tracked)
        notes += [f"{data.title}: {note}" if over_time else note for note in own.notes]
    if not settings.by_design:
        notes.append(PAPER_INTERVALS.format(settings.resamples))
    if comparable:
        notes += _add_changes(rows, request, opened, results, comparable, running)
    return SectorsStudy(
        run=request.record_of(opened, settings),
        notes=tuple(dict.fromkeys(notes)),
        settings=settings,
        domain=score.name,
        domain_label=score.title,
        background_label=index.title,
        survey=survey_name(opened[-1]),
        cycles=tuple(data.title for data in cycles),
        years=tuple(data.cycle.year or 0 for data in cycles),
        scale_flags=comparable.flags if comparable else (),
        **{name: _table(own, score.name) for name, own in rows.items() if own},
    )


def _table(rows: Sequence[TableRow], domain: str) -> pl.DataFrame:
    """Make a table whose numbers keep their type even if all are withheld."""
    frame = table(rows, domain=domain)
    return frame.cast({name: pl.Float64 for name in vars(Summary()) if name in frame})


def _tracked_row(data: Dataset, row: Row, since: int | None = None) -> TableRow:
    when = {"cycle": data.title, "year": data.cycle.year} | ({"since": since} if since else {})
    return {**when, "country": row.country, "term": row.term, **numbers(row, bool(since))}


def _comparable(request: Sectors, opened: Sequence[Dataset]) -> Comparable:
    """Put the cycles on one scale of background, as far as a trend can."""
    datasets = {data.cycle.year or 0: data for data in opened}
    given_errors(request.link_error, [*datasets][:-1])  # A slip in it is refused before the work.
    variables = [study_variables(data, request.preset) for data in opened]
    texts = [request.where, *(variable.name for variable in variables[-1])]
    mentioned = DataScope(opened[-1], texts).mentioned
    used = [each for each in mentioned if all(data.has(each.name) for data in opened)]
    check_meanings(datasets, used)
    found = made_comparable(datasets, used, request.escs, vouched=())
    if len({index.name for _, index in variables}) > 1:
        flag = "the background is another variable in each cycle"
        found = replace(found, flags=(*found.flags, flag), notes=[*found.notes, f"T{flag[1:]}."])
    has_escs = opened[-1].cycle.study == "PISA" and any(each.name == "ESCS" for each in used)
    if has_escs and NOT_RESCALED not in found.flags:
        found.notes.append(RESCALED)
    if found.flags:
        found.notes.append(RANKS_ONLY)
    return found


def _add_changes(
    rows: RowsByTable,
    request: Sectors,
    opened: Sequence[Dataset],
    results: Sequence[CycleResults],
    comparable: Comparable,
    running: Running,
) -> list[str]:
    """Add the mean scores and the tables of changes to `rows`, and give the notes on them."""
    datasets, latest = dict(zip(comparable.datasets, opened, strict=True)), opened[-1]
    score = study_variables(latest, request.preset)[0].name
    cycles = [
        TrackedCycle(year, own.tracked, own.records)
        for year, own in zip(datasets, results, strict=True)
    ]
    means = mean_scores(request, datasets, score, running)
    for year, own in means.by_year.items():
        rows["segregation"] += (_tracked_row(datasets[year], row) for row in own)
    rows["segregation"].sort(key=lambda row: (str(row["year"]), str(row["country"])))
    # These rest on no background, unless a condition selects by one.
    spared = {PRIVATE_SHARE, RAW} if request.where is None else set()
    if any(flag in row.flags for _, row in means.changes for flag in comparable.flags):
        spared.discard(RAW)  # The score's own scale is in doubt.
    found = [*changes(cycles, comparable.flags, score, spared), *means.changes]
    found.sort(key=lambda change: (change.since, change.row.country))
    rows["segregation_changes"] = [_tracked_row(latest, row, since) for since, row in found]
    when = {"cycle": latest.title, "year": latest.cycle.year}
    rows["change_correlations"] = [{**when, **row} for row in across_countries(found, latest.pool)]
    told = {note for own in results for note in own.notes}
    notes = [*comparable.notes, *comparison_notes(cycles)]
    notes += [note for note in means.notes if note not in told]
    return notes if request.preset.by_design else [BY_DESIGN, *notes]
