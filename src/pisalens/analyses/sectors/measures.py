"""What is estimated for public and private schools, under many weights at once."""

import math
from collections.abc import Iterator
from typing import TypeVar

import numpy as np

from pisalens.analyses.correlation import spearman
from pisalens.analyses.sectors.compared import RAW, SECTORS, Compared, Counts, Measure, Span
from pisalens.analyses.study import Positions
from pisalens.data.points import POINTS
from pisalens.design.pooling import Floats, of_students
from pisalens.design.quantiles import quantiles
from pisalens.design.weighted import centred, covariances, weighted_means
from pisalens.engine.sample import FEWEST_STUDENTS, is_small
from pisalens.language.equal_groups import EqualGroups

UNIT_BANDS = Span(1, 25)
"""A background with a range of this size gets bands of one unit, as the paper gave ESCS."""
MOST_BANDS = 13
"""Any other gets the finest round width that makes no more bands than this."""
THIRDS = ("Lowest third", "Middle third", "Highest third")
Number = TypeVar("Number", float, Floats)


def band_width(background: Span) -> float:
    """Choose how wide the bands are, from the range in which nearly all students lie."""
    size = background.high - background.low
    if UNIT_BANDS.low <= size <= UNIT_BANDS.high:
        return 1
    power: float = 10 ** math.floor(math.log10(size / MOST_BANDS))
    return next(step * power for step in (1, 2, 5, 10) if size <= MOST_BANDS * step * power)


class Comparison:
    """Measures the sectors of some students under some weights."""

    def __init__(
        self, students: Compared, weights: Floats, background_name: str, band_width: float
    ) -> None:
        self._students, self._weights, self._band_width = students, weights, band_width
        self._values = {**students.scores, background_name: students.background}
        self._rows = students.sector_rows

    def observed(self) -> list[Measure]:
        """Describe all students and each sector, and compare the sectors."""
        with np.errstate(divide="ignore", invalid="ignore"):
            found = [*self._moments("all", np.arange(len(self._students.sector)), self._weights)]
            weights = {name: of_students(self._weights, rows) for name, rows in self._rows.items()}
            for sector, rows in self._rows.items():
                if len(rows):
                    found += self._moments(sector, rows, weights[sector])
                    found.append(self._share(sector, weights[sector]))
                    found += self._bands(sector, weights[sector])
            if self._students.has_both_sectors:
                found += [*self._gaps(weights), *self._thirds(weights)]
        return found

    def _moments(self, schools: str, rows: Positions, weights: Floats) -> Iterator[Measure]:
        students, counts = self._students, self._students.counts(rows)
        correlation = spearman(students.background[:, rows], students.score[:, rows], weights)
        yield Measure("sector_correlations", {"schools": schools}, correlation, counts)
        for name, values in self._values.items():
            means = weighted_means(values[:, rows], weights)
            yield Measure("sector_means", {"schools": schools, "variable": name}, means, counts)

    def _share(self, sector: str, weights: Floats) -> Measure:
        known = self._weights @ ~np.isnan(self._students.sector)
        about = {"schools": sector, "variable": "percent of students"}
        counts = self._students.counts(self._rows[sector])
        return Measure("sector_means", about, 100 * weights.sum(axis=1)[None] / known, counts)

    def _bands(self, sector: str, weights: Floats) -> Iterator[Measure]:
        """Give the median in each band that has enough students under every plausible value."""
        rows, width = self._rows[sector], self._band_width
        bands = np.floor((self._students.background[:, rows] / width).round(9))
        held, sizes = np.unique(bands[0], return_counts=True)
        for band in map(int, held[sizes >= FEWEST_STUDENTS]):
            members = [np.flatnonzero(own == band) for own in bands]
            counts = [self._students.counts(rows[inside]) for inside in members]
            if any(is_small(*own) for own in counts):
                continue
            medians = [
                quantiles(pair.scores[:, rows[inside]], of_students(weights, inside), [0.5])[0]
                for pair, inside in zip(self._students.pairs, members, strict=True)
            ]
            low, high = (round(edge * width, 12) for edge in (band, band + 1))
            about = {"schools": sector, "background_from": low, "background_below": high}
            yield Measure("sector_bands", about, np.vstack(medians), Counts.mean(counts))

    def _gaps(self, weights: dict[str, Floats]) -> Iterator[Measure]:
        counts = self._students.smaller_sector
        for name, values in self._values.items():
            public, private = (
                weighted_means(values[:, self._rows[s]], weights[s]) for s in SECTORS
            )
            sd = np.sqrt(covariances(centred(values), centred(values), self._weights))
            gaps = {RAW: private - public, "in SD units": (private - public) / sd}
            if is_points(name):
                gaps["in percent"] = percent_difference(public, private)
            for gap, draws in gaps.items():
                yield Measure("sector_gaps", {"variable": name, "gap": gap}, draws, counts)

    def _thirds(self, weights: dict[str, Floats]) -> Iterator[Measure]:
        backgrounds = self._students.background
        cuts = [
            EqualGroups(background[self._rows["public"]], weights["public"], len(THIRDS))
            for background in backgrounds
        ]
        for sector, rows in self._rows.items():
            sums = [
                np.einsum("gwi,wi->gw", thirds.shares(background[rows]), weights[sector])
                for thirds, background in zip(cuts, backgrounds, strict=True)
            ]
            inside, counts = np.stack(sums, axis=1), self._students.counts(rows)
            for third, share in zip(THIRDS, inside / inside.sum(axis=0), strict=True):
                yield Measure(
                    "sector_thirds", {"schools": sector, "third": third}, 100 * share, counts
                )


def is_points(name: str) -> bool:
    """Tell whether a score is counted in points, whose true zero gives a percentage a meaning."""
    return any(name == variable.name for variable in POINTS)


def percent_difference(public: Number, private: Number) -> Number:
    return 100 * (private - public) / public
