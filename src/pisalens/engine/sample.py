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
from pisalens.design.pooling import Floats, Replication
from pisalens.design.weighted import weighted_means
from pisalens.design.weights import Weights
from pisalens.errors import InputError
from pisalens.language.evaluation import PRESENT, Cases, check_defined, derive
from pisalens.language.variable import Variable, pv_count, stored_behind

FEWEST_STUDENTS, FEWEST_SCHOOLS = 30, 5
ONE_SCHOOL = "one school, so no standard error"
ONE_RESPONDENT = "one respondent, so no standard error"
Where = str | pl.Expr | None


class CountryColumns:
    """A country's variables, each turned into an array once for all its groups."""

    def __init__(self, frame: pl.DataFrame) -> None:
        self.frame = frame
        self._numbers: dict[str, NDArray[Any] | None] = {}
        self._known: dict[str, NDArray[np.bool_] | None] = {}

    def numbers(self, name: str) -> NDArray[Any] | None:
        """With NaN where missing. None for text."""
        if name not in self._numbers:
            column = self.frame.get_column(name)
            self._numbers[name] = column.to_numpy() if column.dtype.is_numeric() else None
        return self._numbers[name]

    def known(self, name: str) -> NDArray[np.bool_] | None:
        """Who has a value; None if everyone has."""
        if name not in self._known:
            column = self.frame.get_column(name)
            self._known[name] = self._not_null(column) if column.has_nulls() else None
        return self._known[name]

    def _not_null(self, column: pl.Series) -> NDArray[np.bool_]:
        numbers = self.numbers(column.name)
        known = None if numbers is None else ~np.isnan(numbers)
        # This is the quicker way, but a computed variable may also hold NaN itself.
        if known is not None and np.count_nonzero(known) + column.null_count() == len(known):
            return known
        return column.is_not_null().to_numpy()


@dataclass(frozen=True)
class Sample:
    country: str
    columns: CountryColumns
    """Those of the whole country."""
    weight_sets: Weights
    """Sums over these are far quicker than products with `weights`."""
    schools: NDArray[np.int64] | None
    """Each student's school, numbered in rising order; None if the data name no schools."""
    replication: Replication
    pv: int | None = None
    """The one plausible value in view, or None for all of them."""
    parent: "Sample | None" = None
    """The whole country, if this is a part of it."""
    rows: NDArray[np.integer] | None = None
    """If this is a part of the country, its students' places there."""
    undivided: Cases | None = None
    """The whole country's rows as stored, if students may since have been split among groups."""

    @classmethod
    def of(
        cls, country: str, cases: Cases, replication: Replication, pv: int | None = None
    ) -> "Sample":
        columns = CountryColumns(cases.frame)
        return cls(country, columns, cases.weights, cases.schools, replication, pv)

    def altered(self, frame: pl.DataFrame | None = None, weights: Floats | None = None) -> "Sample":
        """The same students as a country of their own, with other values or other weights."""
        sets = self.weight_sets if weights is None else Weights.of(weights)
        cases = Cases(self.frame if frame is None else frame, sets, self.schools)
        return Sample.of(self.country, cases, self.replication, self.pv)

    def __len__(self) -> int:
        return self.weight_sets.students

    @cached_property
    def frame(self) -> pl.DataFrame:
        return self.columns.frame if self.rows is None else self.columns.frame[self.rows]

    @property
    def weights(self) -> Floats:
        """Shaped (full weight then replicates, students), and stored student by student."""
        return self.weight_sets.by_student.T

    def means(self, values: NDArray[Any]) -> Floats:
        """Weighted means of each row of values, under every weight."""
        return weighted_means(values, self.weight_sets)

    @property
    def present(self) -> Floats:
        """How much of a student each row is."""
        return self._numbers(PRESENT, PRESENT)

    @property
    def whole(self) -> "Sample":
        if self.parent is None:
            return self
        return self.parent if self.parent.pv == self.pv else replace(self.parent, pv=self.pv)

    def column(self, variable: Variable) -> pl.Series:
        """The variable's values; for a set of plausible values, the one in view or the first."""
        return self._series(self._names_in_view(variable)[0])

    def values(self, variable: Variable) -> Floats:
        """Shaped (plausible values in view or 1, students), with NaN where missing."""
        names = self._names_in_view(variable)
        return np.array([self._numbers(name, variable.name) for name in names], float)

    def codes(self, variable: Variable) -> NDArray[Any]:
        """As `column`, but as an array."""
        name = self._names_in_view(variable)[0]
        numbers = self.columns.numbers(name)
        return self._series(name).to_numpy() if numbers is None else self._own(numbers)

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
        return Sample(
            self.country,
            self.columns,
            self.weight_sets.take(rows),
            None if self.schools is None else self.schools[rows],
            self.replication,
            self.pv,
            self.whole,
            rows if self.rows is None else self.rows[rows],
        )

    def has_values(self, variables: Iterable[Variable]) -> NDArray[np.bool_]:
        """Which students have a value for each of the variables, under every value in view."""
        known = np.ones(len(self), dtype=bool)
        for variable in variables:
            for own in map(self.columns.known, self._names_in_view(variable)):
                if own is not None:
                    known &= self._own(own)
        return known

    def count_partly_known(self, variable: Variable) -> int:
        """How many students have some of a variable's plausible values, but not all."""
        each = [*map(self.columns.known, self._names_in_view(variable))]
        if len(each) == 1 or all(own is None for own in each):
            return 0
        everyone = np.ones(len(self), dtype=bool)
        held = np.array([everyone if own is None else self._own(own) for own in each])
        return int((held != held[0]).any(axis=0).sum())

    def meets(self, where: Variable | None) -> NDArray[np.bool_]:
        """For whom a condition is true; a missing value makes it false."""
        if where is None:
            return np.ones(len(self), dtype=bool)
        return np.asarray(self.codes(where) == 1)

    def check_defined(self, variables: Iterable[Variable]) -> None:
        for variable in variables:
            for name in self._names_in_view(variable) if variable.derivation else ():
                numbers = self.columns.numbers(name)
                if numbers is not None and not np.isfinite(self._own(numbers)).all():
                    check_defined(self._series(name), variable)

    def counts(self, among: Floats | None = None) -> tuple[int, int | None]:
        """How many students and schools there are; a student split in a tie counts in part.

        `among` is 1 for the students to count, and 0 for the others.
        """
        people = present = self.present if among is None else self.present * among
        if PERSON in self.columns.frame.columns and len(self):
            numbers = self._numbers(PERSON, PERSON)
            people = np.bincount(numbers - numbers.min(), present).clip(max=1)
        if self.schools is None:
            return round(people.sum()), None
        schools = self.schools if present.all() else self.schools[present > 0]
        changes = int(np.count_nonzero(schools[1:] != schools[:-1]))
        return round(people.sum()), min(changes + 1, len(schools))

    def why_no_error(self, among: Floats | None = None) -> str | None:
        """The flag if the replicates move all the students as one, and so show no error.

        They keep a school together, except in a census. `among` is as for `counts`.
        """
        present = self.present if among is None else self.present * among
        if len(rows := np.flatnonzero(present > 0)) and self.schools is not None:
            first, last = self.schools[rows[[0, -1]]]
            if first == last and self._weights_in_school(first).move_together():
                return ONE_SCHOOL
        return ONE_RESPONDENT if len(rows) == 1 else None

    def _weights_in_school(self, school: int) -> Weights:
        whole = self.whole
        cases = whole.undivided or Cases(whole.frame, whole.weight_sets, whole.schools)
        assert cases.schools is not None
        return cases.weights.take(np.arange(*cases.schools.searchsorted([school, school + 1])))

    def _names_in_view(self, variable: Variable) -> Sequence[str]:
        if self.pv is None or len(variable.columns) == 1:
            return variable.columns
        return [variable.columns[self.pv]]

    def _own(self, of_country: NDArray[Any]) -> NDArray[Any]:
        return of_country if self.rows is None else of_country.take(self.rows)

    def _series(self, name: str) -> pl.Series:
        return self.frame.get_column(name)

    def _numbers(self, name: str, variable: str) -> NDArray[Any]:
        if (numbers := self.columns.numbers(name)) is None:
            # Only these students' text has to be numbers.
            return require_numbers(self._series(name), variable).to_numpy()
        return self._own(numbers)


def is_small(students: int, schools: int | None) -> bool:
    return students < FEWEST_STUDENTS or (schools is not None and schools < FEWEST_SCHOOLS)


def sample_of(
    own: CountryCases, variables: Sequence[Variable], *, pv: int | None = None, split: bool = False
) -> Sample:
    """A country's sample with its computed variables. `derive` says what `pv` and `split` do."""
    stored = Sample.of(own.country, own.cases, own.replication)
    for variable in stored_behind(variables) if own.has_gaps_in_pvs else ():
        if partly := stored.count_partly_known(variable):
            raise InputError(
                f"In {own.country}, {partly:,} rows have only some of their plausible values "
                f"for {variable.name}. Take them all from the original file."
            )
    cases = derive(own.cases, variables, pv=pv, split=split)
    sample = Sample.of(own.country, cases, own.replication, pv)
    return replace(sample, undivided=own.cases) if split else sample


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
        sample = sample.take(sample.meets(where) & (sample.weight_sets.full > 0))
        sample.check_defined(needed)
        yield sample


def condition(scope: DataScope, where: Where) -> Variable | None:
    """The `where` option as a variable."""
    if where is None:
        return None
    if not (variable := scope.variable(where)).is_condition:
        raise InputError(f"{variable.title!r} must be true or false for each row, as ESCS < 0 is.")
    return variable
