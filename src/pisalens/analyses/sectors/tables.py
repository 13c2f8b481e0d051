"""From a country's students, or from the pool's, to their rows in the tables of the sectors."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from pisalens.analyses.network.students import CountryStudents
from pisalens.analyses.sectors import segregation
from pisalens.analyses.sectors.adjustment import adjust
from pisalens.analyses.sectors.compared import LIKE_SCHOOLS, LIKE_STUDENTS, RAW, Compared, Measure
from pisalens.analyses.sectors.distributions import histograms_by_third
from pisalens.analyses.sectors.measures import SECTOR_SHARE, Comparison
from pisalens.analyses.sectors.settings import SectorSettings
from pisalens.analyses.study import RowsByTable, TableRow
from pisalens.design.pooling import Floats, Replication
from pisalens.design.weights import Weights
from pisalens.engine.estimates import Row
from pisalens.engine.tasks import task_seed

POOLED = "Pooled"
TESTED = ("sector_gaps", "sector_correlations")
"""The tables in which a test against zero has a meaning."""
CELLS_AT_ONCE = 23_000_000
"""So many students times weights bound the memory that the pool of a whole cycle takes."""
GAPS = (RAW, LIKE_STUDENTS, LIKE_SCHOOLS)


class Tabulated(NamedTuple):
    """What one country adds to the study."""

    tables: RowsByTable
    tracked: list[Row]
    """Its rows of `segregation`, which keep their draws for the changes between cycles."""


@dataclass(frozen=True)
class Tabulation:
    """What every country is asked."""

    score_names: list[str]
    """The main score comes first."""
    background_name: str
    settings: SectorSettings
    seed: int
    band_width: float = 1

    def country(self, students: CountryStudents) -> Tabulated:
        code, compared = students.country, self.together([students])
        weights = self._weights(students, range(self._weight_count(students)))
        replication = self._replication(students)
        adjusted = adjust(compared, weights, self.settings.adjustment, students.schoolmates)
        measures = [*self._observed(compared, weights), *adjusted.gaps]
        rows = self._rows(code, measures, [students])
        rows |= _third_histograms(code, rows, compared, students.weight)
        rows["overlap"] = [{"country": code, **row} for row in adjusted.overlap]
        if not self.settings.by_design:
            return Tabulated(rows, [])
        with np.errstate(divide="ignore", invalid="ignore"):
            tracked = [
                measure.row(code, str(measure.about["term"]), replication)
                for measure in segregation.segregation(compared, weights, replication)
            ]
        tracked += [
            measure.withheld_if_small().row(code, str(gap), replication)
            for measure in measures
            if (gap := measure.about.get("gap")) in GAPS
            and measure.about["variable"] == compared.score_name
        ]
        return Tabulated(rows, tracked)

    def pooled_rows(
        self, countries: Sequence[CountryStudents], compared: Compared, weight: Floats
    ) -> RowsByTable:
        """Treat the countries as one sample, whose replicates are their own, side by side."""
        count = self._weight_count(countries[0])
        stride = math.ceil(count / math.ceil(count * len(weight) / CELLS_AT_ONCE))
        parts = [
            self._observed(compared, self.pooled_weights(countries, range(count)[at : at + stride]))
            for at in range(0, count, stride)
        ]
        measures = [
            replace(pieces[0], draws=np.hstack([p.draws for p in pieces if p.draws is not None]))
            for pieces in zip(*parts, strict=True)
        ]
        rows = self._rows(POOLED, measures, countries)
        return rows | _third_histograms(POOLED, rows, compared, weight)

    def together(self, countries: Sequence[CountryStudents]) -> Compared:
        scores = zip(*((own.scores, *own.extras) for own in countries), strict=True)
        schools = [
            np.full(len(own.weight), np.nan) if own.schools is None else own.schools + 1e7 * number
            for number, own in enumerate(countries)
        ]
        named = zip(self.score_names, map(np.hstack, scores), strict=True)
        return Compared(
            {name: values for name, values in named if not np.isnan(values).any()},
            np.hstack([students.background for students in countries]),
            np.concatenate([students.sector for students in countries]),
            np.concatenate(schools),
        )

    def pooled_weights(self, countries: Sequence[CountryStudents], numbers: range) -> Weights:
        weighting = self.settings.weighting
        scales = [students.pool_scale(weighting) for students in countries]
        return Weights.joined([self._weights(students, numbers) for students in countries], scales)

    def _observed(self, students: Compared, weights: Weights) -> list[Measure]:
        return Comparison(students, weights, self.background_name, self.band_width).observed()

    def _weight_count(self, students: CountryStudents) -> int:
        settings = self.settings
        return students.weights.count if settings.by_design else 1 + settings.resamples

    def _weights(self, students: CountryStudents, numbers: range) -> Weights:
        """Give some of the weights. The full one is 0, and the replicates or resamples follow."""
        if self.settings.by_design:
            return students.weights.only(slice(numbers.start, numbers.stop))
        rows: list[ArrayLike] = []
        total, size = students.weight.sum(), len(students.weight)
        for number in numbers:
            if number == 0:
                rows.append(students.weight)
            else:
                rng = np.random.default_rng(task_seed(self.seed, students.country, number))
                rows.append(rng.multinomial(size, students.weight / total) * total / size)
        return Weights.of(np.array(rows, float, order="F"))

    def _replication(self, students: CountryStudents) -> Replication:
        if self.settings.by_design:
            return students.replication
        count = self.settings.resamples
        return Replication(students.country, 1 / (count * (count - 1)))

    def _rows(
        self, country: str, measures: list[Measure], among: Sequence[CountryStudents]
    ) -> RowsByTable:
        rows: RowsByTable = {}
        replication = self._replication(among[0])
        for measure in measures:
            if self.settings.by_design and _is_of_one_unit(measure, among):
                measure = measure.without_error()
            if self.settings.by_design and measure.table == "sector_gaps":
                measure = measure.withheld_if_small()
            is_tested = self.settings.by_design and measure.table in TESTED
            cells = numbers(measure.row(country, measure.table, replication), is_tested)
            rows.setdefault(measure.table, []).append(
                {"country": country, **measure.about, **cells}
            )
        return rows


def numbers(row: Row, is_tested: bool) -> TableRow:
    """Give a row's cells. In these tables, the column `schools` names the sector."""
    return {
        "school_count" if name == "schools" else name: value
        for name, value in row.measures.items()
        if is_tested or name != "p_value"
    }


def _is_of_one_unit(measure: Measure, among: Sequence[CountryStudents]) -> bool:
    """Tell whether it describes a sector of one school, which the replicates move as a whole."""
    if measure.counts.schools != 1 or measure.about.get("variable") == SECTOR_SHARE:
        return False
    schools = str(measure.about.get("schools", ""))
    return bool(schools) and all(own.of(schools).weights.move_together() for own in among)


def _third_histograms(
    country: str, rows: RowsByTable, students: Compared, weight: Floats
) -> RowsByTable:
    thirds = rows.get("sector_thirds")
    if not thirds or any(row["flag"] for row in thirds):
        return {}
    return {
        "third_histograms": [
            {"country": country, **row} for row in histograms_by_third(students, weight)
        ]
    }
