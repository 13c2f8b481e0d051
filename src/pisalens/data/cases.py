"""Each country's rows with their full and replicate weights."""

from collections.abc import Callable, Hashable, Iterable
from dataclasses import dataclass, field
from functools import partial
from itertools import accumulate
from typing import TYPE_CHECKING, NamedTuple
from weakref import WeakKeyDictionary

import numpy as np
import polars as pl
from numpy.typing import NDArray

from pisalens.data.census import census_methods
from pisalens.data.keys import KEYS, SCHOOL, STRATUM, STUDENT, WEIGHT
from pisalens.data.scheme_words import scheme_words
from pisalens.design.facts import Respondents
from pisalens.design.methods import BuiltFromUnits, CountryUnits, Method, Replicated
from pisalens.design.pooling import Replication
from pisalens.design.weights import Weights
from pisalens.errors import InputError
from pisalens.language.evaluation import PRESENT, Cases
from pisalens.language.variable import Variable, stored_behind

if TYPE_CHECKING:
    from pisalens.data.dataset import Dataset


PERSON = "_person"
"""Where a student has a row for each teacher, the number that those rows share."""


@dataclass(frozen=True)
class CountryCases:
    country: str
    cases: Cases
    replication: Replication
    has_gaps_in_pvs: bool
    """Whether any plausible value is missing, here or in another country."""


class _CountryDesign(NamedTuple):
    weights: Weights
    schools: NDArray[np.int64] | None
    replication: Replication


@dataclass(frozen=True)
class _KnownRows:
    """What every analysis of one dataset needs of its rows, whatever the variables."""

    columns: list[pl.Series]
    """`PRESENT`, and `PERSON` if there is one."""
    school_numbers: NDArray[np.int64]
    has_gaps_in_weight: bool
    designs: dict[str, _CountryDesign] = field(default_factory=dict)
    """Those of the countries whose students share their weights, which then take little room."""

    @classmethod
    def of(cls, data: "Dataset") -> "_KnownRows":
        keys = data.read([])
        columns = [(keys[WEIGHT] > 0).cast(pl.Float64).fill_null(0).alias(PRESENT)]
        if data.layout.teacher and data.layout.student:
            columns.append(keys.select(pl.struct(SCHOOL, STUDENT).rle_id().alias(PERSON))[PERSON])
        has_gaps = keys[WEIGHT].has_nulls() or not keys[WEIGHT].is_finite().all()
        return cls(columns, keys[SCHOOL].rle_id().cast(pl.Int64).to_numpy(), has_gaps)


_KNOWN: WeakKeyDictionary["Dataset", _KnownRows] = WeakKeyDictionary()


def country_cases(
    data: "Dataset", variables: Iterable[Variable], *, replicates: bool = True
) -> dict[str, Callable[[], CountryCases]]:
    """For each country, the function that builds its cases. The columns are read in one pass.

    Without `replicates`, there is the full weight alone.
    """
    stored = stored_behind(variables)
    names = [variable.name for variable in stored]
    frame = data.read([*names, *(data.design_columns if replicates else [])])
    known = _KNOWN.get(data) or _KNOWN.setdefault(data, _KnownRows.of(data))
    kept = pl.DataFrame([*(c for c in data.read(names) if c.name not in KEYS), *known.columns])
    has_gaps_in_pvs = any(kept[name].has_nulls() for each in stored for name in each.pvs)
    censuses = census_methods(data) if replicates else {}

    def design_of(country: str, start: int, length: int, method: Method | None) -> _CountryDesign:
        rows, schools = frame.slice(start, length), None
        if data.layout.school and not rows.get_column(SCHOOL).has_nulls():
            schools = known.school_numbers[start : start + length] - known.school_numbers[start]
        full = rows.get_column(WEIGHT).to_numpy()
        if method is None:
            return _CountryDesign(Weights.of(full[None]), schools, Replication(country, 0))
        full, strata = np.nan_to_num(full) if known.has_gaps_in_weight else full, rows[STRATUM]
        units = CountryUnits(country, data.design.respondents, full, schools, strata, rows)
        replicated = method.replicate(units)
        weights = Weights.sharing(replicated.weights)
        design = _CountryDesign(weights, schools, _replication(data, units, replicated))
        return known.designs.setdefault(country, design) if weights.are_shared else design

    def build(country: str, start: int, length: int) -> CountryCases:
        method = censuses.get(country, data.design.method) if replicates else None
        design = known.designs.get(country) if replicates else None
        weights, schools, replication = design or design_of(country, start, length, method)
        # A copy, so that the arrays which one analysis derives from them are not kept.
        cases = Cases(kept.slice(start, length), weights.only(), schools)
        return CountryCases(country, cases, replication, has_gaps_in_pvs)

    starts = accumulate(data.sizes.values(), initial=0)
    return {code: partial(build, code, next(starts), size) for code, size in data.sizes.items()}


def check_design(data: "Dataset") -> None:
    """Refuses data that give no honest standard error, unless the user has accepted that."""
    layout, who = data.layout, data.design.respondents.singular
    if not layout.weight and "weight" not in layout.waived:
        raise InputError(
            f"{data.students.name} has no {who} weight. Give the folder that holds the {who} "
            "file, name the column with `weight`, or ask for no weights with `weight` set to none."
        )
    if data.design.method == BuiltFromUnits(school=None) and "school" not in layout.waived:
        units = "sampling units" if data.respondents is Respondents.ADULTS else "school IDs"
        raise InputError(
            f"{data.students.name} has neither replicate weights nor {units}, so it gives no "
            "honest standard error. Name them with `replicates` or `school`, or treat it as a "
            "simple random sample with `school` set to none."
        )


def _replication(data: "Dataset", units: CountryUnits, replicated: Replicated) -> Replication:
    """How the replicates give a variance, and with which other estimates these covary."""
    flags = [] if data.layout.weight else ["unweighted"]
    sample: Hashable
    if data.cycle.year and not (replicated.built_from or data.options.replicates):
        # Only a cycle's own replicates mean the same in every extract of it.
        sample = (data.title, units.country)
    else:
        # Built replicates covary only if they were built alike.
        these_rows = (data.cycle.key, units.country, len(units.weight), float(units.weight.sum()))
        sample = (*these_rows, replicated.built_from, replicated.exact_for)
    if replicated.built_from:
        flags.append(f"replicates built from {replicated.built_from}")
    scheme, weight = scheme_words(data, replicated), data.layout.weight
    return Replication(
        sample, replicated.factor, replicated.first_pv_only, tuple(flags), scheme, weight
    )
