"""One country's students with their full and replicate weights."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from pisalens.data.cases import PERSON, CountryCases, check_design, country_cases
from pisalens.data.dataset import Dataset
from pisalens.data.readers.numbers import require_numbers
from pisalens.data.scope import DataScope
from pisalens.design.pooling import Floats, Replication, of_students
from pisalens.design.weighted import weighted_means
from pisalens.errors import InputError
from pisalens.language.evaluation import PRESENT, check_defined, column_of, derive
from pisalens.language.variable import Variable, pv_count, stored_behind

FEWEST_STUDENTS, FEWEST_SCHOOLS = 30, 5
Where = str | pl.Expr | None


@dataclass(frozen=True)
class Sample:
    country: str
    frame: pl.DataFrame
    all_weights: Floats
    """Those of the whole country, shaped like `weights` and stored student by student."""
    schools: NDArray[np.int64] | None
    """Each student's school, numbered in rising order; None if the data name no schools."""
    replication: Replication
    pv: int | None = None
    """The one plausible value in view, or None for all of them."""
    parent: "Sample | None" = None
    """The whole country, if this is a part of it."""
    rows: NDArray[np.integer] | None = None
    """If this is a part of the country, its students' places there."""

    def __len__(self) -> int:
        return self.all_weights.shape[1] if self.rows is None else len(self.rows)

    @cached_property
    def weights(self) -> Floats:
        """Shaped (full weight then replicates, students)."""
        return self.all_weights if self.rows is None else of_students(self.all_weights, self.rows)

    def means(self, values: NDArray[Any]) -> Floats:
        """Weighted means of each row of values, under every weight."""
        if self.rows is None or len(self.rows) < self.all_weights.shape[1] / 3:
            return weighted_means(values, self.weights)
        # For a large part, zeros in the others' places cost less than a copy of the weights.
        padded = np.zeros((len(values) + 1, self.all_weights.shape[1]), values.dtype)
        padded[:-1, self.rows], padded[-1, self.rows] = values, 1
        sums = padded.astype(float, copy=False) @ self.all_weights.T
        return sums[:-1] / sums[-1]

    @property
    def whole(self) -> "Sample":
        return self if self.parent is None else replace(self.parent, pv=self.pv)

    def column(self, variable: Variable) -> pl.Series:
        """The variable's values; for a set of plausible values, the one in view or the first."""
        return column_of(self.frame, variable, self.pv or 0)

    def values(self, variable: Variable) -> Floats:
        """Shaped (plausible values in view or 1, students), with NaN where missing."""
        columns = self._columns_in_view(variable)
        return np.array([require_numbers(c, variable.name).to_numpy() for c in columns], float)

    def at_pv(self, pv: int) -> "Sample":
        return replace(self, pv=pv)

    def each_pv(self, variables: Iterable[Variable]) -> list["Sample"]:
        """A view for each plausible value that the variables call for."""
        count = pv_count(variables)
        return [self] if count == 1 or self.pv is not None else [*map(self.at_pv, range(count))]

    def take(self, rows: NDArray[Any]) -> "Sample":
        """Some students, by their places or by a mask."""
        if rows.dtype == bool:
            if rows.all():
                return self
            rows = np.flatnonzero(rows)
        return replace(
            self,
            frame=self.frame[rows],
            rows=rows if self.rows is None else self.rows[rows],
            schools=None if self.schools is None else self.schools[rows],
            parent=self.whole,
        )

    def has_values(self, variables: Iterable[Variable]) -> NDArray[np.bool_]:
        """Which students have a value for each of the variables, under every value in view."""
        known = np.ones(len(self), dtype=bool)
        for variable in variables:
            for column in filter(pl.Series.has_nulls, self._columns_in_view(variable)):
                known &= column.is_not_null().to_numpy()
        return known

    def count_partly_known(self, variable: Variable) -> int:
        """How many students have some of a variable's plausible values, but not all."""
        columns = self._columns_in_view(variable)
        if len(columns) == 1 or not any(map(pl.Series.has_nulls, columns)):
            return 0
        held = np.array([column.is_not_null().to_numpy() for column in columns])
        return int((held != held[0]).any(axis=0).sum())

    def meets(self, where: Variable | None) -> NDArray[np.bool_]:
        """For whom a condition is true; a missing value makes it false."""
        if where is None:
            return np.ones(len(self), dtype=bool)
        return np.asarray(self.column(where).to_numpy() == 1)

    def check_defined(self, variables: Iterable[Variable]) -> None:
        for variable in variables:
            for column in self._columns_in_view(variable) if variable.derivation else ():
                check_defined(column, variable)

    def _columns_in_view(self, variable: Variable) -> list[pl.Series]:
        if self.pv is not None:
            return [self.column(variable)]
        return [self.frame.get_column(name) for name in variable.columns]

    def counts(self, among: Floats | None = None) -> tuple[int, int | None]:
        """How many students and schools there are; a student split in a tie counts in part.

        `among` is 1 for the students to count, and 0 for the others.
        """
        present = self.frame.get_column(PRESENT).to_numpy()
        present = present if among is None else present * among
        people = present
        if PERSON in self.frame.columns and len(self):
            numbers = self.frame.get_column(PERSON).to_numpy()
            people = np.bincount(numbers - numbers.min(), present).clip(max=1)
        if self.schools is None:
            return round(people.sum()), None
        return round(people.sum()), int(np.count_nonzero(np.bincount(self.schools, present)))


def is_small(students: int, schools: int | None) -> bool:
    return students < FEWEST_STUDENTS or (schools is not None and schools < FEWEST_SCHOOLS)


def sample_of(
    own: CountryCases, variables: Sequence[Variable], *, pv: int | None = None, split: bool = False
) -> Sample:
    """A country's sample with its computed variables. `derive` says what `pv` and `split` do."""
    stored = Sample(own.country, own.cases.frame, own.cases.weights, None, own.replication)
    for variable in stored_behind(variables) if own.has_gaps_in_pvs else ():
        if partly := stored.count_partly_known(variable):
            raise InputError(
                f"In {own.country}, {partly:,} rows have only some of their plausible values "
                f"for {variable.name}. Take them all from the original file."
            )
    cases = derive(own.cases, variables, pv=pv, split=split)
    return Sample(own.country, cases.frame, cases.weights, cases.schools, own.replication, pv)


def checked_cases(
    data: Dataset, variables: Sequence[Variable], *, replicates: bool = True
) -> dict[str, Callable[[], CountryCases]]:
    """As `country_cases`, for data whose design gives an honest standard error."""
    check_design(data)
    data.check_countries_apart([variable.name for variable in stored_behind(variables)])
    return country_cases(data, variables, replicates=replicates)


def samples_where(
    data: Dataset, variables: Iterable[Variable], where: Variable | None, *, replicates: bool = True
) -> Iterator[Sample]:
    """Each country's students who meet a condition, one row each, as the studies need them."""
    needed = [*variables, where] if where else [*variables]
    if where and (scores := [v.name for v in stored_behind([where]) if len(v.pvs) > 1]):
        raise InputError(
            f"A study cannot select students on {scores[0]}, because its plausible values would "
            "each select others. Use background variables in `where`."
        )
    for build in checked_cases(data, needed, replicates=replicates).values():
        sample = sample_of(build(), needed)
        sample = sample.take(sample.meets(where) & (sample.weights[0] > 0))
        sample.check_defined(needed)
        yield sample


def condition(scope: DataScope, where: Where) -> Variable | None:
    """The `where` option as a variable."""
    if where is None:
        return None
    if not (variable := scope.variable(where)).is_condition:
        raise InputError(f"{variable.title!r} must be true or false for each row, as ESCS < 0 is.")
    return variable
