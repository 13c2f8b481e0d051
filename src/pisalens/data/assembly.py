"""Puts the tables of one cycle together as a `Dataset`, and names every table that is left over."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace

from pisalens.data.contents import Contents
from pisalens.data.cycles import Cycle, cycles
from pisalens.data.dataset import Dataset
from pisalens.data.designs import find_design
from pisalens.data.discovery import NO_TABLE, Sources
from pisalens.data.factors import with_factors_as_text
from pisalens.data.iea_files import COMBINED, iea_name
from pisalens.data.kinds import Kind, Kinds, by_columns, is_link, is_named_supplement, sort_by_kind
from pisalens.data.layout import find_layout
from pisalens.data.options import ALL, MAIN, Loading
from pisalens.data.overlaps import sort_overlaps
from pisalens.data.pooling_checks import check_can_pool
from pisalens.data.preparation import country_numbers, prepare
from pisalens.data.readers.source import Source
from pisalens.data.recognition import choose_cycle, is_survey_table, score_column
from pisalens.data.respondents import choose_respondents
from pisalens.data.side_samples import holds_side_scores, is_side_file, split_samples
from pisalens.data.stated import check_stated_names
from pisalens.data.summary_tables import summary_tables
from pisalens.data.synonyms import with_usual_names
from pisalens.data.table import Table
from pisalens.data.teachers import Teachers, is_about_teachers
from pisalens.data.unused import Unused, unused_notes
from pisalens.errors import InputError, listing

TREND_ESCS = "ESCS_TREND"


def assemble(sources: Sources, options: Loading) -> Dataset:
    """The dataset that some student, school, cognitive and supplementary tables make together."""
    found = [with_factors_as_text(with_usual_names(source), options) for source in sources.found]
    trend = [s for s in found if TREND_ESCS in s.variables and not _holds_students(s)]
    tables = [source for source in found if source not in trend]
    relevant = _relevant(tables, options)
    if not relevant:
        names = [table.name for table in sources.found] + [entry.name for entry in sources.unused]
        raise InputError(
            f"{listing(names, 4) or 'The folder'} is no data of a known survey: expected "
            "columns such as CNT, W_FSTUWT and PV1MATH. For a table of your own, name its columns "
            "with `weight`, `replicates`, `pvs`, `school` and `country`."
        )
    summaries = summary_tables(relevant, options.column_for("weight"))
    relevant = [table for table in relevant if table not in summaries]
    columns = {name for table in relevant for name in table.variables}
    check_stated_names(options.missing_codes, columns)
    chosen = choose_cycle(relevant, options)
    unused = [*sources.unused, *chosen.unused]
    unused += [
        Unused.of(table, "being a summary of another table" if table in summaries else NO_TABLE)
        for table in tables
        if table not in relevant
    ]
    trend_files = tuple(Table([source], chosen.cycle) for source in trend)
    cycle = chosen.cycle
    of_teachers = [source for source in chosen.sources if is_about_teachers(source, cycle)]
    own = [source for source in chosen.sources if source not in of_teachers]
    if not any(cycle.design.weight in source.variables for source in own):
        # Without the student file, a link file or a merge with it holds the students.
        own += [source for source in of_teachers if is_link(source, cycle)]
    rows = choose_respondents(own or of_teachers, cycle, options)
    assembly = _Assembly(rows.cycle, options, trend_files, unused + rows.unused, rows.notes)
    data = assembly.of_samples(rows.sources)
    if not (data.cycle.links and (of_teachers or sources.of_teachers)):
        return data
    teachers = Teachers(data.contents, options, of_teachers, sources.of_teachers)
    waiting = () if data.layout.teacher else (teachers.waiting_note,)
    return replace(data, teachers=teachers, opening_notes=(*data.opening_notes, *waiting))


def _holds_students(source: Source) -> bool:
    return "W_FSTUWT" in source.variables or any(name[:3] == "PV1" for name in source.variables)


def _relevant(tables: list[Source], options: Loading) -> list[Source]:
    """The surveys' tables, and those that the user's own column names point to."""
    surveys, weight = [*filter(is_survey_table, tables)], options.column_for("weight")
    if surveys or options.weight is None:
        # A table with nothing but the respondents' or the schools' ID can still be joined.
        roles = [cycle.columns for cycle in cycles().values()]
        ids = {name for role in roles for name in (role.student, role.school)}
        marks = {weight, *(name for table in surveys for name in table.variables if name in ids)}
        return [t for t in tables if t in surveys or not marks.isdisjoint(t.variables)]
    with_columns = [table for table in tables if table.variables]
    return [table for table in tables if weight in table.variables] or with_columns


@dataclass(frozen=True)
class _Assembly:
    cycle: Cycle
    options: Loading
    trend_files: tuple[Table, ...]
    unused: list[Unused]
    notes: tuple[str, ...]

    def of_samples(self, sources: list[Source]) -> Dataset:
        """The sample that was asked for. The others stand by, for scores that only they hold."""
        samples = split_samples(sources, self.cycle)
        named = self.options.named_sample
        if named == ALL:
            return self._of_domains(sources, MAIN)
        names = filter(None, (iea_name(source.name) for source in sources))
        if iea := next((name for name in names if name.sample != COMBINED), None):
            return self._of_domains(sources, iea.sample)
        if (stacks := self.cycle.populations) and any(
            stacks.column_in(s.variables) for s in sources
        ):
            return self._of_domains(sources, named or MAIN)
        if (wanted := self.options.named_sample or next(iter(samples))) not in samples:
            raise InputError(
                f"The data hold no {wanted} sample. `sample` takes {listing(samples)} here."
            )
        built = {name: self._of_sample(name, samples) for name in samples}
        main = built.pop(wanted)
        others = {
            word.lower(): other
            for other in ({} if self.options.named_sample else built).values()
            for name, columns in other.layout.pvs.items()
            if name not in main.layout.pvs and name not in self.cycle.domains
            for word in (name, *columns)
        }
        return replace(main, other_samples=others)

    def _of_sample(self, sample: str, samples: dict[str, list[Source]]) -> Dataset:
        own = [*samples[sample]]
        if sample != MAIN and not sort_by_kind(own, self.cycle, self.options)[Kind.SCHOOLS]:
            own += sort_by_kind(samples.get(MAIN, own), self.cycle, self.options)[Kind.SCHOOLS]
        others = [
            Unused.of(source, f"being of the {name} sample, which `sample` can choose")
            for name, tables in samples.items()
            for source in tables
            if source not in own
        ]
        return replace(self, unused=self.unused + others)._of_domains(own, sample)

    def _of_domains(self, sources: list[Source], sample: str) -> Dataset:
        """PISA 2000 has a student file, with weights of its own, for each domain."""
        kinds = sort_by_kind(sources, self.cycle, self.options)
        students = kinds[Kind.STUDENTS]
        files = {
            domain: own
            for domain, pattern in self.cycle.kinds.by_domain.items()
            if (own := [s for s in students if re.search(pattern, s.name, re.IGNORECASE)])
        }
        if len(files) < 2:
            return self._dataset(kinds, sample)
        by_domain = {}
        for domain, own in files.items():
            others = [Unused.of(s, f"not being for {domain}") for s in students if s not in own]
            assembly = replace(self, unused=self.unused + others)
            by_domain[domain] = assembly._dataset(kinds | {Kind.STUDENTS: own}, sample)
        return replace(next(iter(by_domain.values())), by_domain=by_domain)

    def _dataset(self, kinds: Kinds, sample: str) -> Dataset:
        cycle, options, notes = self.cycle, self.options, [*self.notes]
        main_kind = next(kind for kind in Kind if kinds[kind])
        kinds, unused = self._joinable(kinds, main_kind)
        kinds = prepare(kinds, main_kind, cycle, options)
        of_students = [*kinds[main_kind], *kinds[Kind.SUPPLEMENT]]
        main = {name for source in kinds[main_kind] for name in source.variables}
        columns = {name for source in of_students for name in source.variables}
        layout = find_layout(cycle, main, columns, options)
        design = find_design(cycle, layout, main=main, columns=columns, options=options)
        layout = replace(layout, country_numbers=country_numbers(kinds[main_kind], layout, cycle))
        if "country" in layout.waived and not options.pools_samples:
            check_can_pool(kinds[main_kind], cycle, layout)
        if not layout.country:
            notes.append("There is no column of countries, so all rows count as one, named All.")

        tables: dict[Kind, Table] = {}
        beside: list[Source] = []
        for kind in dict.fromkeys((main_kind, Kind.SCHOOLS, Kind.ITEMS)):
            if kinds[kind]:
                overlaps = sort_overlaps(kinds[kind], cycle, layout)
                tables[kind] = self._table(overlaps.stacked)
                beside += overlaps.beside
                unused += overlaps.copies
        supplements = []
        for alike in by_columns([*beside, *kinds[Kind.SUPPLEMENT]]):
            if main_kind is not Kind.SUPPLEMENT:
                self._check_adds_columns(alike, tables[main_kind], beside)
                overlaps = sort_overlaps(alike, cycle, layout)
                supplements.append(self._table(overlaps.stacked))
                unused += overlaps.copies
        contents = Contents(
            cycle,
            layout,
            design,
            students=tables[main_kind],
            schools=tables.get(Kind.SCHOOLS),
            supplements=tuple(supplements),
            items=tables.get(Kind.ITEMS),
        )
        return replace(
            Dataset.of(contents, self.options),
            trend_files=self.trend_files,
            sample=sample,
            unused=(*self.unused, *unused),
            opening_notes=(*notes, *unused_notes([*self.unused, *unused])),
        )

    def _joinable(self, kinds: Kinds, main_kind: Kind) -> tuple[Kinds, list[Unused]]:
        """The tables without those that have no place beside the main one."""
        kept: Kinds = {kind: [] for kind in Kind}
        unused = []
        for kind, sources in kinds.items():
            for source in sources:
                if kind is main_kind:
                    kept[kind].append(source)
                elif kind is Kind.OTHER:
                    unused.append(Unused.of(source, "being no student, school or cognitive file"))
                elif main_kind is Kind.SCHOOLS:
                    unused.append(Unused.of(source, "for want of the student file"))
                elif not is_side_file(source, self.cycle) or self._is_side(kinds[main_kind]):
                    kept[kind].append(source)
                elif holds_side_scores(source, self.cycle):
                    kept[Kind.SUPPLEMENT].append(source)
                else:
                    unused.append(Unused.of(source, "for want of its own student file"))
        return kept, unused

    def _is_side(self, sources: list[Source]) -> bool:
        return all(is_side_file(source, self.cycle) for source in sources)

    def _check_adds_columns(self, alike: list[Source], main: Table, beside: list[Source]) -> None:
        """A student file that lacks the weight looks like a supplement, and would get lost."""
        for source in alike:
            if source in beside or is_named_supplement(source, self.cycle):
                continue
            lacking = main.variables.keys() - source.variables.keys()
            weight = self.cycle.design.weight
            repeats_scores = score_column(source, self.cycle) in main.variables
            if lacking and (repeats_scores or lacking == {weight}):
                raise InputError(
                    f"{source.name} has the columns of {main.name}, but not their weight. Add "
                    f"{weight} to it, or move it out of the folder."
                )

    def _table(self, sources: Sequence[Source]) -> Table:
        return Table(sources, self.cycle, self.options.missing_codes)
