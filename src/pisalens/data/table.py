"""Files of one kind, stacked into one table with clean values."""

from collections.abc import Collection, Sequence
from dataclasses import replace
from itertools import accumulate
from math import isfinite

import polars as pl

from pisalens.data.cycles import Cycle
from pisalens.data.factors import as_labels, as_text_variable, numbered_differently
from pisalens.data.missing import (
    UnclearCodesError,
    check_range_holds,
    complete,
    overlooked_codes,
    undeclared_codes,
    without_codes,
    without_codes_among_letters,
    without_letters,
    without_words,
)
from pisalens.data.readers.source import Source
from pisalens.data.stated import Stated, codes_for, parse_stated
from pisalens.data.wordings import as_codes
from pisalens.errors import listing
from pisalens.language.variable import Variable


class Table:
    def __init__(self, sources: Sequence[Source], cycle: Cycle, stated: Stated = None) -> None:
        self.sources, self._cycle = tuple(sources), cycle
        self.name = listing((source.name for source in sources), 3)
        self._factors = _factors_that_clash(sources)
        """The variables that are read by their labels, since the files' numbers disagree."""
        self._known: list[dict[str, Variable]] = []
        for before, source in zip((None, *sources), sources, strict=False):
            self._known.append(self._accounts(source, before))
        self.variables: dict[str, Variable] = {}
        for variables in reversed(self._known):
            for name, variable in variables.items():
                self.variables[name] = _merged(variable, self.variables.get(name, variable))
        self._stated: set[str] = set()
        """The variables whose missing codes the user gave."""
        entries = parse_stated(stated)
        for name, variable in self.variables.items():
            if (codes := codes_for(name, entries)) is not None:
                self._stated.add(name)
                self.variables[name] = replace(variable, missing=codes)

    def _accounts(self, source: Source, before: Source | None) -> dict[str, Variable]:
        """The countries of a download describe their variables alike, so most are known by now."""
        earlier = before.variables if before else {}
        return {
            name: self._known[-1][name]
            if stored == earlier.get(name)
            else self._account(name, stored)
            for name, stored in source.variables.items()
        }

    def _account(self, name: str, stored: Variable) -> Variable:
        variable = as_text_variable(stored) if name in self._factors else stored
        return complete(replace(variable, name=name), self._cycle)

    def read(
        self, columns: Sequence[str], *, verbatim: Collection[str] = (), keep_codes: bool = False
    ) -> pl.DataFrame:
        """Numbers as floats and missing values as null; `verbatim` columns hold no codes."""
        coded = {c for c in columns if keep_codes or (c in self._stated and c not in verbatim)}
        parts = [self._read_file(source, columns, coded) for source in self.sources]
        heights = [part.height for part in parts]
        frame = pl.concat(parts, how="diagonal_relaxed", rechunk=False)
        del parts  # So that each column is freed as soon as it is cleaned.
        cleaned, unclear = [], []
        for column in columns:
            values = frame.drop_in_place(column)
            try:
                is_raw = keep_codes or column in verbatim
                cleaned.append(values if is_raw else self._answers(values, heights))
            except UnclearCodesError as error:
                unclear.append(error)
        if unclear:
            first, *others = (column for error in unclear for column in error.columns)
            rest = f" The codes of {listing(others)} are unclear too." if others else ""
            raise UnclearCodesError(f"{unclear[0]}{rest}", [first, *others])
        return pl.DataFrame(cleaned)

    def _read_file(
        self, source: Source, columns: Sequence[str], coded: Collection[str]
    ) -> pl.DataFrame:
        frame = _read_plain(source, columns, coded)
        return frame.with_columns(
            as_labels(frame[name], labels)
            for name in self._factors.intersection(frame.columns)
            if (labels := source.variables[name].value_labels)
        )

    def _answers(self, values: pl.Series, heights: Sequence[int]) -> pl.Series:
        """A whole column without its codes. `heights` are the numbers of rows of its files."""
        variable = self.variables[values.name]
        if values.dtype == pl.String:
            values = self._from_text(values, variable)
        if variable.name in self._stated:
            return without_codes(values, variable.missing)
        if values.dtype == pl.String and self._cycle.is_known:
            values = without_codes_among_letters(values, variable)
        if not variable.missing:
            return without_codes(values, undeclared_codes(values, variable, self._cycle, self.name))
        parts = []
        for known, end, height in zip(self._known, accumulate(heights), heights, strict=True):
            # A file that has lost its declaration goes by that of another.
            missing = known.get(variable.name, variable).missing or variable.missing
            parts.append(without_codes(values.slice(end - height, height), missing))
        kept = pl.concat(parts, rechunk=False)
        if variable.has_valid_range and kept.null_count() > values.null_count():
            check_range_holds(values, variable, self.name)
        if variable.has_valid_range or self._is_declared(variable.name):
            return without_codes(kept, overlooked_codes(kept, variable, self._cycle, self.name))
        # Labels have shown some of the codes. The others show in the column as a whole.
        return without_codes(kept, undeclared_codes(values, variable, self._cycle, self.name))

    def _is_declared(self, name: str) -> bool:
        return any(s.variables[name].missing for s in self.sources if name in s.variables)

    def _from_text(self, cells: pl.Series, variable: Variable) -> pl.Series:
        """Numbers if the text stands for numbers or codes, and otherwise the answers as text."""
        if variable.missing or variable.name not in self._stated:
            cells = without_words(cells)
        if any(isinstance(code, str) for code in variable.value_labels):
            return cells
        cells = without_letters(cells, self._cycle, self.name)
        numbers = cells.cast(pl.Float64, strict=False)
        if numbers.null_count() == cells.null_count():
            return _plain(numbers)
        codes = as_codes(cells, variable.value_labels) if variable.value_labels else None
        return cells if codes is None else codes


def _factors_that_clash(sources: Sequence[Source]) -> set[str]:
    if len(sources) < 2:
        return set()
    return {
        name
        for name in {name for source in sources for name in source.variables}
        if numbered_differently([s.variables[name] for s in sources if name in s.variables])
    }


def _merged(first: Variable, later: Variable) -> Variable:
    """Two files' accounts of a variable as one. Its answers have an order if the files agree."""
    if first is later:
        return first
    shorter, longer = sorted((first.levels, later.levels), key=len)
    agree = shorter == tuple(level for level in longer if level in shorter)
    return replace(
        first,
        label=first.label or later.label,
        value_labels={**later.value_labels, **first.value_labels},
        missing=first.missing or later.missing,
        levels=longer if agree else (),
    )


def _read_plain(source: Source, columns: Sequence[str], coded: Collection[str]) -> pl.DataFrame:
    """Those of the columns that a file holds; the `coded` ones keep the codes that it declares."""
    # A file that lacks every column still has to give its number of rows.
    held = [c for c in columns if c in source.variables] or [next(iter(source.variables))]
    plain = []
    for keep_codes in (False, True):
        if names := [column for column in held if (column in coded) == keep_codes]:
            frame = source.read(names, keep_codes=keep_codes)
            plain += [_plain(frame.drop_in_place(name)) for name in names]
    return pl.DataFrame(plain)


def _plain(values: pl.Series) -> pl.Series:
    if values.dtype.is_numeric() or values.dtype in (pl.Boolean, pl.Null):
        numbers = values.cast(pl.Float64)
        return numbers if isfinite(numbers.sum()) else numbers.set(~numbers.is_finite(), None)
    return values.cast(pl.String).str.strip_chars().replace("", None)
