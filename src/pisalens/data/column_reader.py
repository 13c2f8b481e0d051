"""Reads columns from a dataset's tables, and lines them up with its respondents."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import polars as pl

from pisalens.data.aliases import ALIASES, alias_values
from pisalens.data.contents import Contents
from pisalens.data.countries import select_countries
from pisalens.data.joins import join, join_teachers
from pisalens.data.kept_weights import KeptWeights
from pisalens.data.keys import COUNTRY, KEYS, WEIGHT, key_sources
from pisalens.data.points import POINTS, student_points
from pisalens.data.readers.slow_source import kept_elsewhere
from pisalens.data.roster import ROW, roster
from pisalens.data.small_tables import SmallTable
from pisalens.data.table import Table
from pisalens.data.weights import match_scale, rescale, weight_arrays
from pisalens.design.methods import STORED_WEIGHTS
from pisalens.design.pooling import Floats
from pisalens.errors import InputError, listing


@dataclass(frozen=True)
class Column:
    """A value for each respondent, with missing codes as null."""

    values: pl.Series
    notes: tuple[str, ...] = ()
    """What an analysis that uses this column has to mention."""


Columns = dict[str, Column]


@dataclass(frozen=True)
class CountryChoice:
    """The countries that a user asked for."""

    wanted: str | Sequence[str | int]
    oecd: Sequence[str]
    """The members that the word `oecd` stands for."""

    def rows(self, countries: pl.Series, contents: Contents) -> pl.Series:
        """Whether each row's country is among them."""
        names = contents.country_names(countries.unique().sort())
        return countries.is_in(select_countries(self.wanted, names, self.oecd))


@dataclass(frozen=True, eq=False)
class ColumnReader:
    """Reads for some countries. It keeps nothing between calls, which is `ColumnStore`'s job."""

    contents: Contents
    pools_samples: bool
    """Whether the user allowed rows of several samples or cycles to count as one."""
    choices: tuple[CountryChoice, ...] = ()
    """Each one chooses among the countries that the ones before it left."""
    difficulties: SmallTable = None
    """The items' difficulties for points, if the user gave them."""

    def read(self, names: Sequence[str], known: Mapping[str, Column]) -> Columns:
        """The `known` columns with the named ones, in one pass over each table.

        The `KEYS` come with the first columns that are read.
        """
        contents, found = self.contents, dict(known)
        aliases = {name: contents.alias_rules(name) for name in names if name in ALIASES}
        sources = [rule.column for rules in aliases.values() for rule in rules]
        weights = self._weight_columns if STORED_WEIGHTS in names else []
        # Weights that the main table holds go straight into their arrays, and are not kept apart.
        are_scattered = not contents.students.variables.keys() >= set(weights)
        wanted = [*names, *sources, *weights] if are_scattered else [*names, *sources]
        absent = [name for name in dict.fromkeys(wanted) if name not in known]
        found |= self._from_main(absent, [] if are_scattered else weights, found)
        found |= self._from_others(absent, found)
        if are_scattered:
            frame = _frame(found, weights)
            every_row = pl.int_range(frame.height, eager=True)
            arrays = weight_arrays(frame, every_row, contents.students.name)
            found[STORED_WEIGHTS] = self._scaled(arrays, _frame(found, KEYS))
        for name, rules in aliases.items():
            columns = [rule.column for rule in rules]
            frame = _frame(found, dict.fromkeys(columns))
            values = alias_values(ALIASES[name], rules, frame, contents.variables)
            found[name] = Column(values, _notes(found, columns))
        if contents.items and any(variable.name in names for variable in POINTS):
            found |= self._points(_frame(found, KEYS), contents.items)
        return found

    @property
    def _key_columns(self) -> list[str]:
        return [*key_sources(self.contents.layout).values(), *self.contents.layout.teacher]

    @property
    def _weight_columns(self) -> list[str]:
        """The stored replicate weights, after the full weight that they go with."""
        stored, weight = self.contents.design.stored, self.contents.layout.weight
        return [str(stored.full_weight or weight), *stored.names] if stored else []

    def _from_main(self, names: list[str], weights: list[str], known: Columns) -> Columns:
        """Those of the columns that the main table holds, and the `weights` side by side."""
        roles = [] if known else self._key_columns
        held = [name for name in names if name in self.contents.students.variables]
        plain = list(dict.fromkeys([*roles, *held]))
        if known and not plain and not weights:
            return {}
        kept = KeptWeights(self.contents.students, weights, is_for_all=not self.choices)
        with kept_elsewhere(kept.own_columns - set(plain)):
            frame = self._read_main([*plain, *([] if kept.is_likely else weights)])
            found = {} if known else {keys.name: Column(keys) for keys in self._roster(frame)}
            rows = (known | found)[ROW].values
            unordered = frame[[name for name in weights if name in frame.columns]]
            for name in plain:
                # One column at a time, so that the unordered copy never doubles the memory.
                found[name] = Column(frame.drop_in_place(name).rechunk().gather(rows))
            del frame
            if not weights:
                return found
            if (arrays := kept.recall(rows)) is None:
                if unordered.width < len(set(weights)):
                    unordered = self._read_main(weights)
                arrays = weight_arrays(unordered, rows, self.contents.students.name)
                kept.keep(rows, arrays)
        return found | {STORED_WEIGHTS: self._scaled(arrays, _frame(known | found, KEYS))}

    def _read_main(self, names: list[str]) -> pl.DataFrame:
        table = self.contents.students
        design = {*self._key_columns, *self._weight_columns}
        # Any column will do to give the number of rows.
        return table.read([*dict.fromkeys(names)] or [next(iter(table.variables))], verbatim=design)

    def _roster(self, frame: pl.DataFrame) -> pl.DataFrame:
        keys = roster(frame, self.contents, pools_samples=self.pools_samples)
        for choice in self.choices:
            keys = keys.filter(choice.rows(keys[COUNTRY], self.contents))
        return keys

    def _from_others(self, names: list[str], known: Columns) -> Columns:
        """The columns that other tables add, or whose gaps they fill, as for Viet Nam's scores."""
        contents, keys = self.contents, _frame(known, KEYS)
        never_filled = {*key_sources(contents.layout).values(), *contents.design.stored_names}
        found = {name: known[name] for name in names if name in known}
        for table in contents.tables[1:]:
            fills = table in contents.supplements and contents.layout.student in table.variables
            fills = fills or table in contents.teachers
            held = [name for name in names if name in table.variables]
            wanted = [
                name
                for name in held
                if name not in found
                or (fills and name not in never_filled and found[name].values.has_nulls())
            ]
            if not wanted:
                continue
            if table in contents.teachers:
                joined = self._from_teachers(known, table, wanted)
            else:
                joined = self._joined(keys, table, wanted)
            for name, new in joined.items():
                found[name] = _filled(found[name], new) if name in found else new
        return found

    def _from_teachers(self, known: Columns, table: Table, names: list[str]) -> Columns:
        contents = self.contents
        links = _frame(known, [COUNTRY, *contents.layout.teacher])
        answers = join_teachers(links, table, names, contents.cycle, contents.layout)
        lack = f"The teachers of {listing(sorted(answers.absent))} are not in {table.name}."
        others = [other for other in contents.teachers if other is not table]
        if answers.absent and any(name in other.variables for other in others for name in names):
            raise InputError(
                f"{lack} Add their file, or name one subject's weight with `weight`, so that "
                "every country's result is of the same teachers."
            )
        notes = (lack,) if answers.absent else ()
        return {values.name: Column(values, notes) for values in answers.columns}

    def _joined(self, keys: pl.DataFrame, table: Table, names: list[str]) -> Columns:
        contents = self.contents
        replicates = contents.design.stored_names
        joined = join(keys, table, names, contents.cycle, contents.layout, replicates)
        notes, strays = table_notes(table), joined.strays
        if self.choices:
            strays = strays.filter(pl.col(COUNTRY).is_in(keys[COUNTRY].unique().implode()))
        # Schools that sent no students are common, and rows that were not selected are known.
        if strays.height and table is not contents.schools and not table_notes(contents.students):
            notes += (self._note_on_strays(strays.height, table, names),)
        return {values.name: Column(values, notes) for values in joined.columns}

    def _note_on_strays(self, count: int, table: Table, names: list[str]) -> str:
        """Rows that match no respondent get a note, unless they hold the only scores."""
        contents, main = self.contents, self.contents.students
        who = contents.design.respondents.singular
        fact = f"{count:,} rows of {table.name} match no {who} in {main.name}"
        scores = {column for name in contents.domains for column in contents.layout.pvs[name]}
        if scores.intersection(names) - main.variables.keys():
            raise InputError(f"{fact}, so they lack a weight. Add their weights, or remove them.")
        return f"Not used: {fact}."

    def _scaled(self, weights: Floats, keys: pl.DataFrame) -> Column:
        """The stored weights, on the scale of the weight that is in use."""
        stored, in_use = self.contents.design.stored, str(self.contents.layout.weight)
        assert stored
        if stored.full_weight != in_use:
            weights = np.require(weights, requirements="W")  # Those from the cache are read-only.
            if stored.full_weight:
                rescale(weights, keys[WEIGHT].to_numpy())
            else:
                match_scale(weights, keys, in_use)
        return Column(pl.Series(STORED_WEIGHTS, weights))

    def _points(self, keys: pl.DataFrame, items: Table) -> Columns:
        cycle, layout = self.contents.cycle, self.contents.layout
        points, notes = student_points(keys, items, cycle, layout, self.difficulties)
        return {values.name: Column(values, (*notes, *table_notes(items))) for values in points}


def table_notes(table: Table) -> tuple[str, ...]:
    """Which of its files' rows a table leaves out. It knows that once a column has been read."""
    return tuple(note for source in table.sources for note in source.notes)


def _frame(columns: Columns, names: Iterable[str]) -> pl.DataFrame:
    return pl.DataFrame([columns[name].values for name in names])


def _notes(columns: Columns, names: Iterable[str]) -> tuple[str, ...]:
    return tuple(note for name in names for note in columns[name].notes)


def _filled(gappy: Column, other: Column) -> Column:
    return Column(gappy.values.fill_null(other.values), (*gappy.notes, *other.notes))
