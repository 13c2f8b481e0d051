"""The data frames in an R file, with the labels and missing codes of haven, foreign and RALSA."""

import gc
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import polars as pl
from rdata.parser import CharFlags, RObject, RObjectType, parse_data

from pisalens.data.readers.frame import known_order
from pisalens.language.variable import Code, Ranges, Variable

_NUMBERS = (RObjectType.REAL, RObjectType.INT, RObjectType.LGL)
_LATIN1, _UTF8 = int(CharFlags.LATIN1), int(CharFlags.UTF8)


@dataclass(frozen=True)
class RFrame:
    name: str
    """The object's name in R; empty in an .rds file."""
    frame: pl.DataFrame
    """Its columns are numbered, since R allows a name twice."""
    variables: list[Variable]


def read_frames(path: Path) -> list[RFrame]:
    """Every data frame in the file, also within lists."""
    # The parser warns when a suffix does not match the content, which it reads all the same.
    with warnings.catch_warnings(action="ignore"), _without_collection():
        parsed = parse_data(path.read_bytes())
    reader = _Reader(parsed.extra.encoding or "utf-8")
    return list(reader.frames("", parsed.object))


@contextmanager
def _without_collection() -> Iterator[None]:
    """The parser makes objects by the thousand and no garbage, so collecting only costs time."""
    was_on = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_on:
            gc.enable()


@dataclass(frozen=True)
class _Reader:
    encoding: str
    """That of the R session, for text that names none of its own."""

    def frames(self, name: str, value: RObject) -> Iterator[RFrame]:
        if value.info.type is RObjectType.LIST:
            for tag, entry in self._pairs(value).items():
                yield from self.frames(tag, entry)
        elif value.info.type is RObjectType.VEC:
            attributes = self._pairs(value.attributes)
            names = self._texts(attributes.get("names"))
            if "data.frame" in self._texts(attributes.get("class")):
                yield self._frame(name, names, value.value, attributes)
                return
            for place, entry in enumerate(value.value):
                own = (names[place] if names else None) or str(place + 1)
                yield from self.frames(f"{name}${own}" if name else own, entry)

    def _frame(
        self, name: str, names: list[str], columns: list[RObject], attributes: dict[str, RObject]
    ) -> RFrame:
        # The package foreign keeps all labels with the frame, and the others with each column.
        listed = attributes.get("variable.labels")
        labels = dict(zip(self._names(listed), self._texts(listed), strict=False))
        series: list[pl.Series] = []
        variables = []
        for column_name, column in zip(names, columns, strict=True):
            own = self._pairs(column.attributes)
            if column.info.type in (*_NUMBERS, RObjectType.STR) and _is_one_column(own):
                series.append(self._values(column, own).alias(str(len(series))))
                variables.append(self._variable(column_name, labels.get(column_name, ""), own))
        return RFrame(name, pl.DataFrame(series), variables)

    def _values(self, column: RObject, attributes: dict[str, RObject]) -> pl.Series:
        if column.info.type is RObjectType.STR:
            values = pl.Series([self._text(cell) for cell in column.value], dtype=pl.String)
        elif "integer64" in self._texts(attributes.get("class")):
            whole = pl.Series(np.asarray(column.value).view(np.int64))
            values = whole.replace(np.iinfo(np.int64).min, None).cast(pl.String)
        else:
            values = pl.Series(_numbers(column), nan_to_null=True)
        if "levels" in attributes:
            levels = pl.Series(self._texts(attributes["levels"]), dtype=pl.String)
            values = levels.gather(values.cast(pl.Int64) - 1)
        if values.dtype == pl.String:
            values = values.set(values.is_in(self._unanswered(attributes)).fill_null(False), None)
        return values

    def _variable(self, name: str, label: str, attributes: dict[str, RObject]) -> Variable:
        own = self._texts(attributes.get("label") or attributes.get("variable.label"))
        labelled = attributes.get("labels") or attributes.get("value.labels")
        unanswered = self._unanswered(attributes)
        levels = [text for text in self._texts(attributes.get("levels")) if text not in unanswered]
        return Variable(
            name=name,
            label=own[0] if own else label,
            value_labels=dict(zip(self._codes(labelled), self._names(labelled), strict=False)),
            missing=self._missing(attributes),
            levels=known_order(levels, "ordered" in self._texts(attributes.get("class"))),
        )

    def _missing(self, attributes: dict[str, RObject]) -> Ranges:
        codes = self._codes(attributes.get("na_values") or attributes.get("missings"))
        ranges = [(code, code) for code in codes if isinstance(code, float) and code == code]
        if "na_range" in attributes:
            low, high = _numbers(attributes["na_range"]).tolist()
            ranges.append((low, high))
        return tuple(ranges)

    def _unanswered(self, attributes: dict[str, RObject]) -> list[str]:
        """The texts or factor levels that stand for no answer."""
        return self._texts(attributes.get("na_values") or attributes.get("missings"))

    def _codes(self, value: RObject | None) -> list[Code]:
        if value is not None and value.info.type in _NUMBERS:
            return [*_numbers(value).tolist()]
        return [*self._texts(value)]

    def _names(self, value: RObject | None) -> list[str]:
        return self._texts(self._pairs(value.attributes).get("names")) if value else []

    def _texts(self, value: RObject | None) -> list[str]:
        if value is None or value.info.type is not RObjectType.STR:
            return []
        return [self._text(cell) or "" for cell in value.value]

    def _text(self, cell: RObject) -> str | None:
        if cell.value is None:
            return None
        if cell.info.gp & _LATIN1:
            return str(cell.value.decode("cp1252"))
        return str(cell.value.decode("utf-8" if cell.info.gp & _UTF8 else self.encoding))

    def _pairs(self, node: RObject | None) -> dict[str, RObject]:
        """R's linked list of named values, as it stores attributes and a workspace's objects."""
        pairs = {}
        while node is not None and node.info.type is RObjectType.LIST:
            entry, rest = node.value
            if node.tag:
                symbol = node.tag.referenced_object or node.tag
                pairs[self._text(symbol.value) or ""] = entry
            node = rest
        return pairs


def _is_one_column(attributes: dict[str, RObject]) -> bool:
    """R's `scale` and `tapply` give arrays, which are a column if they have only one."""
    return "dim" not in attributes or bool((_numbers(attributes["dim"])[1:] == 1).all())


def _numbers(value: RObject) -> np.ndarray:
    return np.asarray(np.ma.filled(value.value.astype(float), np.nan))
