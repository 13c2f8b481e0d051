"""The respondents of one cycle with their variables, as a value that never changes."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import TypedDict

import polars as pl

from pisalens.data.aliases import IMMIGRANT
from pisalens.data.background import background_notes
from pisalens.data.codebook import build_codebook
from pisalens.data.column_reader import ColumnReader, CountryChoice, table_notes
from pisalens.data.column_store import ColumnStore
from pisalens.data.contents import Contents
from pisalens.data.countries import without_overlaps
from pisalens.data.cycles import Cycle
from pisalens.data.hints import hint_for
from pisalens.data.keys import COUNTRY, KEYS, SCHOOL, STUDENT
from pisalens.data.layout import Layout
from pisalens.data.missing import read_all_or_warn
from pisalens.data.options import MAIN, Loading
from pisalens.data.points import POINTS
from pisalens.data.pooling_checks import check_one_country
from pisalens.data.roster import ROW
from pisalens.data.scope import QUARTER, DataScope
from pisalens.data.table import Table
from pisalens.data.teacher_rows import join_for
from pisalens.data.teachers import Teachers
from pisalens.data.unused import Unused
from pisalens.design.facts import Respondents
from pisalens.design.methods import STORED_WEIGHTS, Design
from pisalens.errors import InputError, UnsupportedError, listing
from pisalens.language.definitions import Definitions, parse_definitions
from pisalens.language.nodes import split_expressions
from pisalens.language.variable import Variable, stored_behind, with_inputs


class InputFile(TypedDict):
    name: str
    bytes: int


@dataclass(frozen=True, eq=False, repr=False)
class Dataset:
    """What `load` returns. Rows are ordered by country, school and student, whatever the file.

    Columns are read when they are first needed. Its rows, variables, options and notes never
    depend on what has been read, so analyses and threads can share one dataset.
    """

    contents: Contents
    options: Loading
    """The options that it was loaded with, apart from `define`."""
    _store: ColumnStore
    opening_notes: tuple[str, ...] = ()
    """What was assumed, and which files were left out, in putting the tables together."""
    weight_note: str = ""
    """The one of those notes that says how weights are split among teachers, if they are."""
    unused: tuple[Unused, ...] = ()
    """The files and tables that were left out."""
    sample: str = MAIN
    trend_files: tuple[Table, ...] = ()
    """The OECD's files of ESCS on a common scale that lay beside the data."""
    by_domain: Mapping[str, "Dataset"] = field(default_factory=dict)
    """PISA 2000 has a student file, with its own weights, for each domain."""
    other_samples: Mapping[str, "Dataset"] = field(default_factory=dict)
    """The samples beside the main one, by the scores that only they hold, such as `flit`."""
    teachers: Teachers | None = None
    """In TIMSS and PIRLS, the link and teacher files that lie beside the students'."""
    definitions: Definitions = field(default_factory=dict)
    """The user's own variables."""
    relabelled: Mapping[str, Variable] = field(default_factory=dict)
    """Variables that take the place of the file's own in the codebook."""
    stored_as: Mapping[str, str] = field(default_factory=dict)
    """The file's own name for each question that is read under a later cycle's."""
    _rows: pl.Series | None = None
    """The positions of its rows among the store's, if it has only some of them."""
    _replaced: Mapping[str, pl.Series] = field(default_factory=dict)
    """Values that take the place of the store's."""

    @classmethod
    def of(cls, contents: Contents, options: Loading) -> "Dataset":
        """The dataset of some tables, with no row read yet.

        Args:
            contents: The tables, with their cycle, layout and design.
            options: The options that they were opened with.
        """
        store = ColumnStore(ColumnReader(contents, options.pools_samples))
        return cls(contents, options, store).with_options(options)

    def __len__(self) -> int:
        return sum(self.sizes.values())

    def __repr__(self) -> str:
        return (
            f"<{self.title}: {len(self):,} rows, {len(self.codebook):,} variables; "
            f"{listing(self.countries)}>"
        )

    @property
    def cycle(self) -> Cycle:
        return self.contents.cycle

    @property
    def layout(self) -> Layout:
        return self.contents.layout

    @property
    def design(self) -> Design:
        return self.contents.design

    @property
    def respondents(self) -> Respondents:
        """Who the rows are."""
        return self.design.respondents

    @property
    def students(self) -> Table:
        return self.contents.students

    @property
    def schools(self) -> Table | None:
        return self.contents.schools

    @property
    def simulated(self) -> bool:
        return self.contents.simulated

    @property
    def title(self) -> str:
        if self.simulated:
            return f"Simulated data, laid out as {self.cycle.title}"
        if not self.cycle.is_known:
            return self.students.name
        if self.options.named_grade != self.options.main_grade:
            return f"{self.cycle.title}, lower grade"
        if self.options.pools_samples:
            return f"{self.cycle.study}, pooled from {self.students.name}"
        title = self.cycle.title + ("" if self.sample == MAIN else f", {self.sample} sample")
        is_main = self.cycle.others or self.respondents in (
            Respondents.STUDENTS,
            Respondents.ADULTS,
        )
        return title if is_main else f"{title}, {self.respondents.plural}"

    @property
    def inputs(self) -> list[InputFile]:
        """The name and size of each file."""
        sources = (source for table in self.contents.tables for source in table.sources)
        return [InputFile(name=source.name, bytes=source.size) for source in sources]

    @property
    def notes(self) -> tuple[str, ...]:
        """What was assumed or left out in opening the data."""
        self._store.get(KEYS)  # Reading the main table shows which of its rows are left out.
        return tuple(dict.fromkeys([*self.opening_notes, *table_notes(self.students)]))

    def notes_on(self, variables: Iterable[Variable]) -> tuple[str, ...]:
        """The notes for one analysis: the data's, and those of its own variables.

        Args:
            variables: What the analysis uses.
        """
        used = with_inputs(variables)
        names = [name for variable in stored_behind(used) for name in variable.columns]
        columns = self._store.get([self.stored_as.get(name, name) for name in names])
        own = [note for column in columns for note in column.notes]
        own += [v.derivation.note for v in used if v.derivation and v.derivation.note]
        if any(variable.name == QUARTER for variable in used):
            own += background_notes(self)
        return tuple(dict.fromkeys([*self.notes, *own]))

    @cached_property
    def sizes(self) -> Mapping[str, int]:
        """How many rows each country has, in their order."""
        return {code: size for size, code in self.read([])[COUNTRY].rle().struct.unnest().rows()}

    @cached_property
    def headcounts(self) -> Mapping[str, int]:
        """How many respondents each country has. A student with several teachers counts once."""
        if not (self.layout.teacher and self.layout.student):
            return self.sizes
        return dict(self.read([]).unique([COUNTRY, SCHOOL, STUDENT])[COUNTRY].value_counts().rows())

    @property
    def countries(self) -> tuple[str, ...]:
        """The countries' codes, in alphabetical order."""
        return tuple(self.sizes)

    @cached_property
    def country_names(self) -> dict[str, str]:
        return self.contents.country_names(self.countries)

    @cached_property
    def pool(self) -> tuple[str, ...]:
        """The countries that count in a pool or an average: no region beside its own country."""
        return without_overlaps(self.countries, self.cycle.regions, self.cycle.has_benchmarks)

    @property
    def oecd(self) -> tuple[str, ...]:
        """The OECD's members in that cycle's reports, whether or not the data hold them."""
        return self.cycle.oecd

    @property
    def domains(self) -> list[str]:
        """The main sets of plausible values, without subscales."""
        return self.contents.domains

    @property
    def main_score(self) -> str:
        """What is analysed if nothing is named: mathematics, or else the first domain."""
        scores = [*self.by_domain] or self.domains
        if not scores and (self.cycle.is_known and not self.cycle.domains):
            raise UnsupportedError(
                f"The {self.respondents.plural} of {self.cycle.title} have no test scores, so name "
                "the variable to analyse (in a report, as its domain). The command `pisalens "
                "variables DATA` lists them."
            )
        return "math" if "math" in scores or not scores else scores[0]

    @property
    def design_columns(self) -> list[str]:
        """What to `read` for the replicate weights."""
        return list(self.design.method.needs)

    @cached_property
    def codebook(self) -> Mapping[str, Variable]:
        """Every variable, alias and set of plausible values, by its upper-case name."""
        codebook = {**build_codebook(self.contents), **self.relabelled}
        for name in self.definitions:
            if codebook.get(name.upper()) is IMMIGRANT:
                del codebook[name.upper()]
        return codebook

    def has(self, name: str) -> bool:
        """Whether the codebook lists a variable.

        Args:
            name: Its name, in any letter case.
        """
        return name.upper() in self.codebook

    def variable(self, name: str) -> Variable:
        """A variable of the codebook, with its label and its codes.

        Args:
            name: Its name, in any letter case.
        """
        if self.has(name):
            return self.codebook[name.upper()]
        if name.lower() == "math" and list(self.layout.pvs) == ["score"]:
            return self.codebook["SCORE"]
        if name.lower() in [variable.name for variable in POINTS]:
            raise UnsupportedError(
                f"The variable {name} needs the cognitive file, with its labels, beside the "
                "student file."
            )
        raise InputError(f"The data hold no variable {name!r}. {hint_for(name, self)}")

    def define(self, **definitions: str | pl.Expr) -> "Dataset":
        """The same data with variables of your own, as in `data.define(GAP="math - read")`.

        Args:
            definitions: By each new name, SQL text or a Polars expression.
        """
        data = self.with_definitions(parse_definitions(definitions))
        for name in definitions:
            DataScope(data.with_teachers([name]), definitions).named(name)
        return data

    def to_polars(self, names: str | Iterable[str] | None = None) -> pl.DataFrame:
        """The students' values as a frame, with missing codes as null.

        Args:
            names: Variables or expressions; by default all that the main file holds.
        """
        if named := split_expressions(names):
            scope = DataScope(self.with_teachers(named), named)
            return scope.frame(map(scope.variable, named))
        return read_all_or_warn(self.read, [*self.students.variables.values()]).drop(KEYS)

    def read(self, names: Iterable[str], *, remember: bool = True) -> pl.DataFrame:
        """The `KEYS` and the columns of some variables, with missing codes as null.

        Args:
            names: Variables of the codebook, or `design_columns`. Those not yet in memory are
                read in one pass, so ask for all that are needed at once.
            remember: Whether to keep them in memory for the next call.
        """
        wanted = list(KEYS)
        for name in names:
            wanted += [name] if name == STORED_WEIGHTS else self.variable(name).columns
        store = self._store if remember else self._store.copy()
        stored = {name: self.stored_as.get(name, name) for name in wanted}
        columns = zip(stored, store.get([*stored.values()]), strict=True)
        return pl.DataFrame([self._own_values(own.values.alias(name)) for name, own in columns])

    def system_missing(self, names: Iterable[str]) -> pl.DataFrame:
        """Where some variables hold nothing at all, not even a missing code.

        Args:
            names: Variables of the codebook.
        """
        frame = self.read(names).drop(KEYS)
        if stored := [column for column in frame.columns if column in self.students.variables]:
            (places,) = self._store.get([ROW])
            codes = self.students.read(stored, keep_codes=True)
            frame = frame.with_columns(codes[self._own_values(places.values)])
        return frame.select(pl.all().is_null())

    def check_countries_apart(self, used: Collection[str]) -> None:
        """Refuses to count several countries as one.

        Args:
            used: The columns that an analysis names, one of which may keep the countries apart.
        """
        if not self.layout.country and "country" not in self.layout.waived:
            check_one_country(self.students, self.layout, used)

    def with_definitions(self, definitions: Definitions) -> "Dataset":
        """As `define`, but nothing is read or computed until an analysis uses a definition.

        Args:
            definitions: By each new name, SQL text or a Polars expression.
        """
        if not definitions:
            return self
        scope = DataScope(self)
        for name, expression in definitions.items():
            is_taken = scope.has(name) and self.codebook.get(name.upper()) is not IMMIGRANT
            if is_taken and str(self.definitions.get(name)) != str(expression):
                raise InputError(f"The data already have a variable {name}. Choose another name.")
        return replace(self, definitions={**self.definitions, **definitions})

    def with_options(self, options: Loading) -> "Dataset":
        """The same data for some of its countries, or with other item difficulties.

        Args:
            options: Only `countries` and `difficulties` count, and only if they are set.
        """
        assert self._rows is None and not self._replaced, "Choose before editing rows or values."
        countries = CountryChoice(options.countries, self.oecd) if options.countries else None
        merged = self.options.with_choices_of(options)
        store = self._store.with_choices(countries, merged.difficulties)
        return replace(self, options=merged, _store=store)

    def with_teachers(self, texts: Sequence[object], *selectors: object) -> "Dataset":
        """The same data, with a row for each student and teacher if a teacher's variable is named.

        Args:
            texts: Names and expressions. A score among them says which subject's teachers count.
            selectors: Those that only group or select. Their scores count if the texts have none.
        """
        if not (joined := join_for(self, texts, selectors)):
            return self
        return replace(
            self,
            contents=joined.contents,
            _store=self._store.with_contents(joined.contents),
            opening_notes=(*joined.notes, joined.weight_note),
            weight_note=joined.weight_note,
            teachers=None,
        )

    def with_cycle(self, cycle: Cycle) -> "Dataset":
        """The same values under another cycle's conventions, such as its proficiency levels.

        Args:
            cycle: The facts to go by from now on.
        """
        return replace(self, contents=replace(self.contents, cycle=cycle))

    def with_rows(self, kept: pl.Series) -> "Dataset":
        """The same data with fewer rows.

        Args:
            kept: For each row, whether it stays.
        """
        rows = kept.arg_true() if self._rows is None else self._rows.filter(kept)
        replaced = {name: values.filter(kept) for name, values in self._replaced.items()}
        return replace(self, _rows=rows, _replaced=replaced)

    def with_columns(self, *columns: pl.Series) -> "Dataset":
        """The same data with other values in some columns.

        Args:
            columns: The new values, each under the name of the column that it replaces.
        """
        replaced = {values.name: values for values in columns}
        return replace(self, _replaced={**self._replaced, **replaced})

    def _own_values(self, stored: pl.Series) -> pl.Series:
        """A column of the store after `with_rows` and `with_columns`."""
        if stored.name in self._replaced:
            return self._replaced[stored.name]
        return stored if self._rows is None else stored.gather(self._rows)
