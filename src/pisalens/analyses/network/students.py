"""Each country's scores, background, sector and weights, for the network and the sectors."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from pisalens.analyses.network.settings import Pooling
from pisalens.analyses.study import complete_cases, design_notes, main_score
from pisalens.data.dataset import Dataset
from pisalens.data.scope import DataScope
from pisalens.data.withheld import withheld_notes
from pisalens.design.pooling import Floats, Replication
from pisalens.design.weights import Weights
from pisalens.engine.sample import Sample, Where, condition, is_small, samples_where
from pisalens.errors import UnsupportedError, listing
from pisalens.language.variable import Variable, pv_count, stored_behind

SCHOOLS = {"all": None, "public": 1.0, "private": 2.0}


class Schoolmates(NamedTuple):
    """All of a country's students with a background and a sector, before a condition selects."""

    background: Floats
    sector: Floats
    schools: NDArray[np.int64]
    weight: Floats


@dataclass(frozen=True)
class CountryStudents:
    """The students of one country who have both a score and a background."""

    country: str
    scores: Floats
    background: Floats
    """These two are shaped (plausible values or 1, students), and are paired by number."""
    sector: Floats
    schools: NDArray[np.int64] | None
    weight: Floats
    weights: Weights
    """The full weight again, with any replicates."""
    replication: Replication
    in_pool: bool
    extras: tuple[Floats, ...]
    """Further scores, NaN if the country lacks them. Only the comparison of sectors uses them."""
    schoolmates: Schoolmates | None = None
    """None if no condition selects the students."""

    def of(self, schools: str) -> "CountryStudents":
        if SCHOOLS[schools] is None:
            return self
        rows = np.flatnonzero(self.sector == SCHOOLS[schools])
        return replace(
            self,
            scores=self.scores.take(rows, axis=1),
            background=self.background.take(rows, axis=1),
            sector=self.sector[rows],
            schools=None if self.schools is None else self.schools[rows],
            weight=self.weight[rows],
            weights=self.weights.take(rows),
            extras=(),
        )

    @property
    def is_small(self) -> bool:
        if self.schools is None:
            return is_small(len(self.weight), None)
        return is_small(len(self.weight), int(np.count_nonzero(np.diff(self.schools, prepend=-1))))

    def pool_scale(self, weighting: str) -> float:
        """Give the weights' multiplier in the pool, which is 0 for a region beside its country."""
        if not self.in_pool:
            return 0.0
        total = {"equal": 1, "sample": len(self.weight), "population": self.weight.sum()}[weighting]
        return float(total / self.weight.sum())


def study_variables(data: Dataset, settings: Pooling) -> tuple[Variable, Variable]:
    """Find the score and the background variable."""
    scope = DataScope(data)
    score = main_score(scope, data, settings.score)
    return score, scope.variable(settings.background) if settings.background else scope.background()


def _schoolmates(country: Sample, index: Variable, sector: Variable) -> Schoolmates | None:
    weight = country.weight_sets.full
    rows = np.flatnonzero(country.has_values([index, sector]) & (weight > 0))
    if (known := country.take(rows)).schools is None:
        return None
    return Schoolmates(known.values(index), known.values(sector)[0], known.schools, weight[rows])


def read_students(
    data: Dataset,
    settings: Pooling,
    where: Where,
    extras: Sequence[Variable] = (),
    replicates: bool = True,
) -> tuple[list[CountryStudents], list[str]]:
    """Read every country that has enough students, and write notes on the rest."""
    score, index = study_variables(data, settings)
    sector = [data.variable("sector")] if data.has("sector") else []
    pv_count([score, index])  # This refuses sets that cannot be paired.
    found: list[CountryStudents] = []
    lacking: list[CountryStudents] = []
    variables = [score, index, *sector, *extras]
    chosen = condition(DataScope(data, [where, *(each.name for each in variables)]), where)
    for sample in samples_where(data, variables, chosen, replicates=replicates):
        tested = [extra for extra in extras if sample.has_values([extra]).any()]
        sample = complete_cases(sample, [score, index, *tested])
        students = CountryStudents(
            sample.country,
            sample.values(score),
            sample.values(index),
            sample.values(sector[0])[0] if sector else np.full(len(sample), np.nan),
            sample.schools,
            np.ascontiguousarray(sample.weight_sets.full),
            sample.weight_sets,
            sample.replication,
            sample.country in data.pool,
            tuple(sample.values(extra) for extra in extras),
            _schoolmates(sample.whole, index, sector[0]) if chosen and sector else None,
        )
        (lacking if students.is_small else found).append(students)
    too_few = f"too few students with both {score.name} and {index.name}"
    if not found:
        raise UnsupportedError(f"There are {too_few}.")
    notes = []
    if lacking:
        notes.append(f"Left out, with {too_few}: {listing((s.country for s in lacking), 100)}.")
    if regions := [students.country for students in found if not students.in_pool]:
        notes.append(
            "Regions of countries that are in the data do not count in the pool: "
            f"{listing(regions)}."
        )
    notes += withheld_notes(
        data, stored_behind([score, index, *extras]), (students.country for students in found)
    )
    notes = [*data.notes_on([*variables, chosen] if chosen else variables), *notes]
    return found, notes + design_notes(
        {students.country: students.replication for students in found}, score
    )
