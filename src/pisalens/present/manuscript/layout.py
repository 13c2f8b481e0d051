"""Settles what goes down a table and what goes across, and sets the entries out so."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import compress, groupby
from typing import NamedTuple

from pisalens.errors import InputError
from pisalens.present.manuscript.entries import (
    ALL,
    COUNTRY,
    MEASURE,
    VARIABLE,
    Contents,
    Entry,
    Facet,
    Role,
    Term,
)
from pisalens.present.manuscript.table import Cell, Line, Number, Table

MOST_ACROSS = 8
"""The columns of numbers that fit a page, with their standard errors below them."""
MOST_CELLS = 100_000
ALWAYS_ACROSS = (Role.MODEL, Role.EQUATION, Role.CYCLE, Role.MEASURE)


class _Key(NamedTuple):
    """A row or a column: a level of each of its side's facets, and its term if terms go there."""

    levels: tuple[str, ...]
    term: Term | None


@dataclass(frozen=True)
class _Side:
    facets: tuple[Facet, ...]
    has_terms: bool

    def key(self, entry: Entry) -> _Key:
        return _Key(_levels(entry, self.facets), entry.term if self.has_terms else None)


def laid_out(contents: Contents, cell: Callable[[Entry | None], Cell]) -> Table:
    """Make a table, which still lacks its title and its notes."""
    return _Layout(contents, *_sides(contents), cell).table()


def _levels(entry: Entry, facets: Iterable[Facet]) -> tuple[str, ...]:
    return tuple(entry.levels.get(facet, ALL) for facet in facets)


def _sides(contents: Contents) -> tuple[_Side, _Side]:
    """Choose the rows and the columns. What is compared goes across, as long as it fits."""
    entries = contents.entries

    def count(facets: Sequence[Facet], with_terms: bool = False) -> int:
        return len({_Side(tuple(facets), with_terms).key(entry) for entry in entries})

    # The title names a sole country or variable.
    facets = [f for f in contents.levels if f not in (COUNTRY, VARIABLE) or count([f]) > 1]
    if contents.is_ranked:
        return _Side((*(f for f in facets if f != COUNTRY), COUNTRY), False), _Side((), True)
    across = [facet for facet in facets if facet.role in ALWAYS_ACROSS]
    terms = count([], with_terms=True)
    has_own_terms = count([VARIABLE], with_terms=True) < count([VARIABLE]) * terms
    for facet in sorted(facets, key=lambda facet: (facet == COUNTRY, facet == VARIABLE)):
        is_barred = (facet == COUNTRY and terms == 1) or (facet == VARIABLE and has_own_terms)
        if facet not in across and not is_barred and count([*across, facet]) <= MOST_ACROSS:
            across.append(facet)
    down = [facet for facet in facets if facet not in across]
    if terms == 1 and not down:
        movable = [facet for facet in across if facet.role not in ALWAYS_ACROSS]
        down = [movable[-1]] if len(across) > 1 and movable else [COUNTRY]
        down = down if count(down) > 1 else [COUNTRY]
        across = [facet for facet in across if facet not in down]
    is_few = count(across, with_terms=True) <= MOST_ACROSS or count(across) == 1
    terms_across = terms == 1 or (is_few and bool(down) and not has_own_terms)
    return _Side(_by_role(down), not terms_across), _Side(_by_role(across), terms_across)


def _by_role(facets: Iterable[Facet]) -> tuple[Facet, ...]:
    return tuple(sorted(facets, key=lambda facet: facet.role))


class _Layout:
    def __init__(
        self, contents: Contents, down: _Side, across: _Side, cell: Callable[[Entry | None], Cell]
    ) -> None:
        self._contents, self._down, self._across, self._cell = contents, down, across, cell
        self._entries = {(down.key(e), across.key(e)): e for e in contents.entries}
        assert len(self._entries) == len(contents.entries), "Two numbers would share a cell."
        self._terms = _in_order(entry.term for entry in contents.entries)
        self._rows, self._columns = self._keys(down), self._keys(across)
        if (cells := len(self._rows) * len(self._columns)) > MOST_CELLS:
            raise InputError(
                f"The table would have {cells:,} cells, past the limit of {MOST_CELLS:,}. Take "
                "fewer `countries` or groups, or keep the whole result as CSV."
            )
        self._has_sections = len({term.section for term in self._terms if not term.is_foot}) > 1
        self._counts: dict[tuple[tuple[str, ...], tuple[str, ...], str], int] = {}
        for (row, column), entry in self._entries.items():
            for name, number in entry.counts.items() if entry.term.is_counted else ():
                self._counts.setdefault((row.levels, self._sample(column), name), number)
        self._counted = [*dict.fromkeys(name for _, _, name in self._counts)]
        distinct = {(sample, name, number) for (_, sample, name), number in self._counts.items()}
        are_shared = len(self._counts) == len(distinct) * len(self._rows) and len(down.facets) == 1
        self._counts_below = down.has_terms or are_shared
        self._further = [*dict.fromkeys(name for e in contents.entries for name in e.further)]

    def table(self) -> Table:
        counted = self._count_columns()
        headings = [*map(self._headings, self._columns)]
        is_used = [*map(any, zip(*headings, strict=True))]
        columns = [tuple(compress(own, is_used)) for own in headings]
        columns += [(name,) for name in self._further]
        has_several = len(counted) > len(self._counted)
        columns += [(name, ", ".join(own)) if has_several else (name,) for own, name in counted]
        down = self._down
        return Table(
            title="",
            stub="" if self._counts_below else down.facets[-1].title,
            columns=tuple(columns),
            lines=tuple(self._lines(counted)),
            errors="below" if self._is_stacked else "beside",
        )

    @property
    def _is_stacked(self) -> bool:
        return self._contents.is_model and self._down.has_terms and len(self._columns) > 1

    def _keys(self, side: _Side) -> list[_Key]:
        keys = [*dict.fromkeys(map(side.key, self._contents.entries))]
        orders = [
            {level: place for place, level in enumerate(self._contents.levels[facet])}
            for facet in side.facets
            if not (facet == COUNTRY and self._contents.is_ranked)
        ]

        # Each variable's categories keep their own order.
        own_terms: dict[str, list[Term]] = {}
        for entry in self._contents.entries if VARIABLE in side.facets else ():
            own_terms.setdefault(entry.levels.get(VARIABLE, ALL), []).append(entry.term)
        by_variable = {variable: _in_order(terms) for variable, terms in own_terms.items()}

        def place(key: _Key) -> list[int]:
            variable = dict(zip(side.facets, key.levels, strict=True)).get(VARIABLE, "")
            terms = by_variable.get(variable, self._terms)
            levels = (own.get(level, -1) for own, level in zip(orders, key.levels, strict=False))
            return [*levels, terms[key.term] if key.term else 0]

        return sorted(keys, key=place)

    def _sample(self, column: _Key) -> tuple[str, ...]:
        """Take those of a column's levels that say who is in it."""
        pairs = zip(self._across.facets, column.levels, strict=True)
        return tuple(level for facet, level in pairs if facet != MEASURE)

    def _count_columns(self) -> list[tuple[tuple[str, ...], str]]:
        if self._counts_below:
            return []
        held = {(sample, name) for _, sample, name in self._counts}
        samples = dict.fromkeys(map(self._sample, self._columns))
        columns = [(own, name) for name in self._counted for own in samples if (own, name) in held]
        if any(facet.role not in (Role.MODEL, Role.EQUATION) for facet in self._across.facets):
            return columns
        # Models that were fitted on one sample need its counts just once.
        alike = {
            (name, *(self._count(row, own, name) for row in self._rows)): (own, name)
            for own, name in columns
        }
        return [*alike.values()] if len(alike) == len(self._counted) else columns

    def _headings(self, column: _Key) -> tuple[str, ...]:
        levels = []
        for facet, level in zip(self._across.facets, column.levels, strict=True):
            levels += [facet.title, level] if facet.role is Role.GROUP else [level]
        if not (term := column.term):
            return tuple(levels) or (self._contents.heading,)
        words = [term.section if self._has_sections else "", term.heading, term.label]
        return (*words, *levels) if len(self._terms) == 1 else (*levels, *words)

    def _lines(self, counted: Sequence[tuple[tuple[str, ...], str]]) -> Iterator[Line]:
        down = self._down
        outer = down.facets if down.has_terms else down.facets[:-1]
        panels = groupby(self._rows, lambda row: row.levels[: len(outer)])
        for number, (levels, alike) in enumerate(panels):
            rows = [*alike]
            if outer:
                names = (
                    f"{facet.title}: {level}" if facet.role is Role.GROUP else level
                    for facet, level in zip(outer, levels, strict=True)
                )
                yield Line("; ".join(names), is_bold=True, is_ruled=number > 0)
            if down.has_terms:
                lines = [*self._term_lines(rows, is_panel=bool(outer))]
            else:
                lines = [Line(row.levels[-1], self._cells(row, counted)) for row in rows]
            if self._counts_below:
                has_foot = any(row.term and row.term.is_foot for row in rows)
                lines += self._count_lines(rows[0], is_ruled=not (has_foot or outer))
            yield from (replace(line, indent=line.indent + bool(outer)) for line in lines)

    def _term_lines(self, rows: Sequence[_Key], is_panel: bool) -> Iterator[Line]:
        last = Term("")
        for row in rows:
            term = row.term or last
            if self._has_sections and term.section and term.section != last.section:
                yield Line(term.section, is_bold=not is_panel)
            indent = int(is_panel and self._has_sections and bool(term.section))
            is_headed = term.section == last.section and term.heading in (last.heading, last.label)
            if term.heading and not is_headed:
                yield Line(term.heading, indent=indent)
            is_ruled = term.is_foot and not (last.is_foot or is_panel)
            cells = self._cells(row, ())
            yield Line(term.label, cells, indent + bool(term.heading), is_ruled=is_ruled)
            last = term

    def _cells(self, row: _Key, counted: Sequence[tuple[tuple[str, ...], str]]) -> tuple[Cell, ...]:
        entries = [self._entries.get((row, column)) for column in self._columns]
        further = {name: cell for own in entries if own for name, cell in own.further.items()}
        counts = (self._count(row, sample, name) for sample, name in counted)
        return (*map(self._cell, entries), *map(further.get, self._further), *counts)

    def _count(self, row: _Key, sample: tuple[str, ...], name: str) -> Cell:
        count = self._counts.get((row.levels, sample, name))
        return None if count is None else Number(count, 0)

    def _count_lines(self, row: _Key, is_ruled: bool) -> Iterator[Line]:
        samples = [*map(self._sample, self._columns)]
        for name in self._counted:
            cells = [
                None if sample in samples[:place] else self._count(row, sample, name)
                for place, sample in enumerate(samples)
            ]
            cells += [None] * len(self._further)
            yield Line(name, tuple(cells), is_ruled=is_ruled and name == self._counted[0])


def _in_order(terms: Iterable[Term]) -> dict[Term, int]:
    """Number the terms as they came, but with each section and each heading in one piece."""
    distinct = [*dict.fromkeys(terms)]
    first: dict[tuple[str, ...], int] = {}

    def place(term: Term) -> tuple[int, ...]:
        section = first.setdefault((term.section,), len(first))
        heading = first.setdefault((term.section, term.heading or term.label), len(first))
        return term.is_foot, section, heading, bool(term.heading)

    return {term: number for number, term in enumerate(sorted(distinct, key=place))}
