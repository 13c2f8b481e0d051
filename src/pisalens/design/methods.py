"""The ways in which a country's replicate weights come about, and the design that names one."""

from abc import ABC, abstractmethod
from dataclasses import dataclass

import numpy as np
import polars as pl
from numpy.typing import NDArray

from pisalens.design.facts import Respondents, Scheme, SchemeColumns
from pisalens.design.pooling import Floats
from pisalens.design.replicates import (
    BUILT_REPLICATES,
    fay_factor,
    jackknife_factors,
    scheme_factor,
    unit_factors,
)
from pisalens.errors import InputError, listing

STORED_WEIGHTS = "_stored_weights"
"""A column with one array for each row: the full weight, then the stored replicate weights."""


@dataclass(frozen=True)
class CountryUnits:
    """One country's respondents as they were sampled, in the order of their schools."""

    country: str
    respondents: Respondents
    weight: Floats
    schools: NDArray[np.int64] | None
    """Each respondent's school, numbered from 0."""
    strata: pl.Series
    columns: pl.DataFrame
    """The columns that the method `needs`."""


@dataclass(frozen=True)
class Replicated:
    """One country's weights, and how they give a variance."""

    weights: Floats
    """Shaped (full weight then replicates, respondents)."""
    factor: float
    """What the replicates' summed squared deviations are multiplied by."""
    first_pv_only: bool = False
    """Whether the sampling variance comes from the first plausible value alone."""
    built_from: str | None = None
    """What they were built from, unless they are the publisher's or the user's own."""
    exact_for: tuple[str, ...] = ()
    """The scores to which built replicates were fitted."""


class Method(ABC):
    """One way to get a country's replicate weights."""

    @property
    def needs(self) -> tuple[str, ...]:
        """The columns to read for it."""
        return ()

    @abstractmethod
    def replicate(self, units: CountryUnits) -> Replicated: ...


@dataclass(frozen=True)
class StoredColumns:
    """The columns of replicate weights in the data."""

    names: tuple[str, ...]
    full_weight: str | None
    """The weight that they go with, if the data hold it. Another weight rescales them."""


@dataclass(frozen=True)
class StoredReplicates(Method):
    """Replicate weights in the data, with one factor for all countries, as in PISA."""

    factor: float

    @property
    def needs(self) -> tuple[str, ...]:
        return (STORED_WEIGHTS,)

    def replicate(self, units: CountryUnits) -> Replicated:
        return Replicated(units.columns[STORED_WEIGHTS].to_numpy().T, self.factor)


@dataclass(frozen=True)
class StatedByCountry(Method):
    """Replicate weights in the data, whose scheme and number each country states, as in PIAAC."""

    stated: SchemeColumns

    @property
    def needs(self) -> tuple[str, ...]:
        stated = (self.stated.scheme, self.stated.count, self.stated.fay)
        return (STORED_WEIGHTS, *filter(None, stated))

    def replicate(self, units: CountryUnits) -> Replicated:
        stated, weights = self.stated, units.columns[STORED_WEIGHTS].to_numpy()
        most = weights.shape[1] - 1
        scheme = stated.codes.get(_one_number(units, stated.scheme)) or _named_scheme(units, stated)
        if scheme is None:
            codes = listing(f"{code:g} ({name})" for code, name in stated.codes.items())
            raise _misstated(units, stated.scheme, f"one of {codes}")
        count = _one_number(units, stated.count)
        if count not in range(2, most + 1):
            raise _misstated(units, stated.count, f"one whole number from 2 to {most}")
        if scheme == "FAY" and not stated.fay:
            raise InputError(
                f"{units.country} uses Fay's method, but the data lack its coefficient. Extract it "
                "too, or describe the replicates with `replicates` and `fay`."
            )
        fay = _one_number(units, stated.fay) if scheme == "FAY" else 0.0
        if not 0 <= fay < 1:
            raise _misstated(units, stated.fay, "one number from 0 up to 1")
        used = np.ascontiguousarray(weights[:, : 1 + int(count)])
        return Replicated(used.T, scheme_factor(scheme, int(count), fay))


@dataclass(frozen=True)
class JackknifeZones(Method):
    """Replicates that are built from each respondent's zone and half, as in TIMSS and PIRLS."""

    zone: str
    half: str
    count: int
    both_halves: bool
    all_pvs: bool = False

    @property
    def needs(self) -> tuple[str, ...]:
        return (self.zone, self.half)

    def replicate(self, units: CountryUnits) -> Replicated:
        zone, half = units.columns[self.zone], units.columns[self.half]
        if not (zone.is_between(1, self.count) & half.is_in([0.0, 1.0])).fill_null(False).all():
            raise InputError(
                f"In {units.country}, {self.zone} must be 1 to {self.count} and {self.half} 0 or 1."
            )
        factors = jackknife_factors(zone.to_numpy(), half.to_numpy(), self.count, self.both_halves)
        weights = _scaled(units.weight, factors.T)
        if self.both_halves:
            return Replicated(weights, 0.5)
        return Replicated(weights, 1.0, first_pv_only=not self.all_pvs)


@dataclass(frozen=True)
class BuiltFromUnits(Method):
    """Replicates that are built from schools within strata, or from respondents without those."""

    school: str | None
    """The column of school IDs."""

    def replicate(self, units: CountryUnits) -> Replicated:
        who = units.respondents.plural
        if units.schools is not None:
            is_adults = units.respondents is Respondents.ADULTS
            drawn, source = units.schools, "sampling units" if is_adults else "schools"
        elif self.school:
            raise InputError(f"In {units.country}, some {who} lack the school ID {self.school}.")
        else:
            drawn, source = np.arange(len(units.weight)), f"{who} as a simple random sample"
        first_rows = np.flatnonzero(np.diff(drawn, prepend=-1))
        strata = units.strata.gather(first_rows).cast(pl.String).fill_null("").rank("dense")
        if strata.n_unique() > 1:
            source += " within strata"
        factors = unit_factors(strata.to_numpy()).T.copy()[drawn]
        weights = _scaled(units.weight, factors)
        return Replicated(weights, fay_factor(BUILT_REPLICATES), built_from=source)


@dataclass(frozen=True, eq=False)
class Census(Method):
    """Replicates for a country that drew no sample of schools, so that only respondents vary."""

    scores: pl.DataFrame
    """Each respondent's main scores, for whose means the variance is made exact."""

    def replicate(self, units: CountryUnits) -> Replicated:
        assert units.schools is not None
        factors = unit_factors(units.schools, exact_for=self._contributions(units.weight))
        return Replicated(
            _scaled(units.weight, factors.T),
            fay_factor(BUILT_REPLICATES),
            built_from=f"{units.respondents.plural} within schools, as the weights show a census",
            exact_for=tuple(self.scores.columns),
        )

    def _contributions(self, weight: Floats) -> Floats:
        """What each respondent adds to the error of each mean, shaped (scores, respondents)."""
        values = np.array([own.to_numpy() for own in self.scores], float).reshape(-1, len(weight))
        known = np.where(np.isnan(values), 0, weight)
        values = np.nan_to_num(values)
        means = (values * known).sum(axis=1) / known.sum(axis=1).clip(min=1)
        return known * (values - means[:, None])


@dataclass(frozen=True)
class Design:
    """The design of the data at hand: who the rows are, and how their replicates come about."""

    respondents: Respondents
    method: Method
    """Each country's method, unless replicates are built and its weights show a census."""
    stored: StoredColumns | None = None

    @property
    def stored_names(self) -> tuple[str, ...]:
        return self.stored.names if self.stored else ()


def _one_number(units: CountryUnits, column: str) -> float:
    """The number that a country's rows all hold in a column, or else NaN."""
    held = units.columns[column].cast(pl.Float64, strict=False).drop_nulls().unique()
    return float(held[0]) if len(held) == 1 else np.nan


def _named_scheme(units: CountryUnits, stated: SchemeColumns) -> Scheme | None:
    """The scheme that a country's rows all name in words, as in "JK2 - Jackknife 2"."""
    texts = units.columns[stated.scheme].cast(pl.String).drop_nulls().unique()
    named = [name for name in stated.codes.values() if texts.str.contains(f"(?i)^{name}").any()]
    return named[0] if len(named) == len(texts) == 1 else None


def _misstated(units: CountryUnits, column: str, expected: str) -> InputError:
    held = listing(map(str, units.columns[column].drop_nulls().unique().sort()), 4)
    return InputError(
        f"In {units.country}, {column} must be {expected}, but holds {held or 'nothing'}. Take it "
        "from the original file, or describe the replicates with `replicates` and `factor`."
    )


def _scaled(full: Floats, factors: Floats) -> Floats:
    """The full weight and its replicates, from factors shaped (respondents, replicates)."""
    by_respondent = np.empty((len(full), 1 + factors.shape[1]))
    by_respondent[:, 0] = full
    np.multiply(factors, full[:, None], out=by_respondent[:, 1:])
    return by_respondent.T
