"""A source under the names that the surveys use, and with only the rows that were asked for."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace

import polars as pl
from xxhash import xxh3_128

from pisalens.data.missing import UnclearCodesError
from pisalens.data.readers.source import Source
from pisalens.errors import InputError, listing
from pisalens.language.variable import Variable


@dataclass(frozen=True)
class Selected:
    kept: pl.Series | None = None
    """Whether each row stays. None stands for all rows."""
    note: str = ""
    stands_for: pl.Series | None = None
    """For each row, the place of the kept one that stands for it, and so must agree with it."""


class RowSelection(ABC):
    """A rule that picks rows. Its columns are read in the same pass as the first that are used."""

    @property
    @abstractmethod
    def columns(self) -> Sequence[str]: ...

    @abstractmethod
    def select(self, frame: pl.DataFrame, file: str) -> Selected: ...


class View(Source):
    def __init__(
        self,
        source: Source,
        *,
        synonyms: Mapping[str, Sequence[str]] | None = None,
        constants: Mapping[str, str] | None = None,
        selections: Sequence[RowSelection] = (),
    ) -> None:
        """`synonyms` gives a new name to one or more columns, which must then agree."""
        self.name, self.size = source.name, source.size
        self.origin, self.part = source.origin, source.part
        self._source, self._selections = source, selections
        self._synonyms, self._constants = synonyms or {}, constants or {}
        self._kept: pl.Series | None = None
        self._stands_for: pl.Series | None = None
        self._is_selected = not selections
        self._own_notes: list[str] = []
        self.variables = {
            **source.variables,
            **{n: replace(source.variables[c[0]], name=n) for n, c in self._synonyms.items()},
            **{name: Variable(name) for name in self._constants},
        }

    @property
    def state(self) -> object:
        inner = self._source.state
        return inner and (inner, type(self).__name__, self._synonyms, self._constants)

    @property
    def selection(self) -> object:
        marks = (self._kept, self._stands_for)
        own = [
            None if each is None else xxh3_128(each.to_numpy().data).hexdigest() for each in marks
        ]
        return self._source.selection, own

    def check_names(self) -> None:
        self._source.check_names()

    def read(self, columns: Sequence[str], *, keep_codes: bool = False) -> pl.DataFrame:
        marks = [] if self._is_selected else [c for s in self._selections for c in s.columns]
        frame = self._source.read(self._stored([*columns, *marks]), keep_codes=keep_codes)
        if not self._is_selected:
            self._select_rows(frame)
        if self._stands_for is not None:
            self._check_repeated(frame, self._stands_for)
        frame = self._named(frame if self._kept is None else frame.filter(self._kept), columns)
        self.rows, self.notes = frame.height, [*self._source.notes, *self._own_notes]
        return frame

    def head(self, columns: Sequence[str]) -> pl.DataFrame:
        return self._named(self._source.head(self._stored(columns)), columns)

    def batches(self, columns: Sequence[str], *, keep_codes: bool) -> Iterator[pl.DataFrame]:
        if not self._is_selected:
            self.read(columns[:1])
        start = 0
        for batch in self._source.batches(self._stored(columns), keep_codes=keep_codes):
            kept = None if self._kept is None else self._kept.slice(start, batch.height)
            start += batch.height
            yield self._named(batch if kept is None else batch.filter(kept), columns)

    def _stored(self, columns: Sequence[str]) -> list[str]:
        stored = (c for name in columns for c in self._synonyms.get(name, [name]))
        held = [column for column in dict.fromkeys(stored) if column not in self._constants]
        # Constants alone still need the number of rows.
        return held or [next(iter(self._source.variables))]

    def _named(self, frame: pl.DataFrame, columns: Sequence[str]) -> pl.DataFrame:
        named = []
        for name in columns:
            if name in self._constants:
                named.append(pl.repeat(self._constants[name], frame.height, eager=True).alias(name))
            elif name in self._synonyms:
                named.append(self._agreed(name, frame.select(self._synonyms[name])))
            else:
                named.append(frame[name])
        return pl.DataFrame(named)

    def _agreed(self, name: str, twins: pl.DataFrame) -> pl.Series:
        """One column from those that a merge left behind, such as CNT.x and CNT.y."""
        if len(set(twins.dtypes)) > 1:
            twins = twins.select(pl.all().cast(pl.String).str.strip_suffix(".0"))
        values = twins.select(pl.coalesce(pl.all()).alias(name)).to_series()
        if any((twin != values).any() for twin in twins):
            raise InputError(
                f"In {self.name}, {listing(twins.columns)} disagree, so a merge may have matched "
                f"the wrong rows. Merge on {name} too, or rename the right one {name}."
            )
        return values

    def _check_repeated(self, frame: pl.DataFrame, stands_for: pl.Series) -> None:
        if own := [column.name for column in frame if column.ne_missing(column[stands_for]).any()]:
            raise UnclearCodesError(
                f"In {self.name}, {listing(own)} varies within schools, so it is no school's "
                "answer. Leave out `respondents` to analyse it.",
                own,
            )

    def _select_rows(self, frame: pl.DataFrame) -> None:
        places, notes = pl.int_range(frame.height, eager=True), list[str]()
        for selection in self._selections:
            marks = self._named(frame, selection.columns).select(pl.all().gather(places))
            selected = selection.select(marks, self.name)
            if selected.kept is not None and not selected.kept.all():
                places = places.filter(selected.kept)
                notes += filter(None, [selected.note])
                self._stands_for = selected.stands_for
        if len(places) < frame.height:
            self._kept = pl.repeat(False, frame.height, eager=True).scatter(places, True)
        self._own_notes, self._is_selected = notes, True
