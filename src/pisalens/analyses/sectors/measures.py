"""What is estimated for public and private schools, under many weights at once."""

import math
from collections.abc import Iterator
from typing import NamedTuple, TypeVar

import numpy as np

from pisalens.analyses.correlation import spearman
from pisalens.analyses.sectors.compared import RAW, SECTORS, Compared, Counts, Measure, Span
from pisalens.data.points import POINTS
from pisalens.design.pooling import Floats
from pisalens.design.quantiles import quantiles
from pisalens.design.weighted import variances, weighted_means
from pisalens.design.weights import Weights
from pisalens.engine.sample import FEWEST_STUDENTS, is_small
from pisalens.language.equal_groups import EqualGroups

UNIT_BANDS = Span(1, 25)
"""A background with a range of this size gets bands of one unit, as the paper gave ESCS."""
MOST_BANDS = 13
"""Any other gets the finest round width that makes no more bands than this."""
THIRDS = ("Lowest third", "Middle third", "Highest third")
SECTOR_SHARE = "percent of students"
Number = TypeVar("Number", float, Floats)


def band_width(background: Span) -> float:
    """Choose how wide the bands are, from the range in which nearly all students lie."""
    size = background.high - background.low
    if UNIT_BANDS.low <= size <= UNIT_BANDS.high:
        return 1
    power: float = 10 ** math.floor(math.log10(size / MOST_BANDS))
    return next(step * power for step in (1, 2, 5, 10) if size <= MOST_BANDS * step * power)


class _Sector(NamedTuple):
    students: Compared
    weights: Weights


class Comparison:
    """Measures the sectors of some students under some weights."""

    def __init__(
        self, students: Compared, weights: Weights, background_name: str, band_width: float
    ) -> None:
        self._students, self._weights, self._band_width = students, weights, band_width
        self._rows, self._background_name = students.sector_rows, background_name
        self._means: dict[tuple[str, str], Floats] = {}
        # One array serves all three correlations, since fresh memory is slow to come by.
        self._room = np.empty((weights.students, weights.count))

    def observed(self) -> list[Measure]:
        """Describe all students and each sector, and compare the sectors."""
        with np.errstate(divide="ignore", invalid="ignore"):
            found = [*self._moments("all", self._students, self._weights)]
            sectors = {
                name: _Sector(self._students.take(rows), self._weights.take(rows))
                for name, rows in self._rows.items()
                if len(rows)
            }
            totals = {name: own.weights.totals for name, own in sectors.items()}
            for name, own in sectors.items():
                found += self._moments(name, *own)
                about = {"schools": name, "variable": SECTOR_SHARE}
                percent = 100 * totals[name] / np.sum([*totals.values()], axis=0)
                found.append(Measure("sector_means", about, percent[None], own.students.size))
                found += self._bands(name, *own)
            if self._students.has_both_sectors:
                found += [*self._gaps(), *self._thirds(sectors)]
        return found

    def _values(self, students: Compared) -> dict[str, Floats]:
        return {**students.scores, self._background_name: students.background}

    def _moments(self, schools: str, students: Compared, weights: Weights) -> Iterator[Measure]:
        correlation = spearman(students.background, students.score, weights, self._room)
        counts = students.size
        yield Measure("sector_correlations", {"schools": schools}, correlation, counts)
        for name, values in self._values(students).items():
            self._means[schools, name] = means = weighted_means(values, weights)
            yield Measure("sector_means", {"schools": schools, "variable": name}, means, counts)

    def _bands(self, sector: str, students: Compared, weights: Weights) -> Iterator[Measure]:
        """Give the median in each band that has enough students under every plausible value."""
        width = self._band_width
        bands = np.floor((students.background / width).round(9))
        held, sizes = np.unique(bands[0], return_counts=True)
        for band in map(int, held[sizes >= FEWEST_STUDENTS]):
            members = [np.flatnonzero(own == band) for own in bands]
            counts = [students.counts(inside) for inside in members]
            if any(is_small(*own) for own in counts):
                continue
            medians = [
                quantiles(pair.scores.take(inside, axis=1), weights.take(inside), [0.5])[0]
                for pair, inside in zip(students.pairs, members, strict=True)
            ]
            low, high = (round(edge * width, 12) for edge in (band, band + 1))
            about = {"schools": sector, "background_from": low, "background_below": high}
            yield Measure("sector_bands", about, np.vstack(medians), Counts.mean(counts))

    def _gaps(self) -> Iterator[Measure]:
        counts = self._students.smaller_sector
        for name, values in self._values(self._students).items():
            public, private = (self._means[sector, name] for sector in SECTORS)
            sd = np.sqrt(variances(values, self._weights))
            gaps = {RAW: private - public, "in SD units": (private - public) / sd}
            if is_points(name):
                gaps["in percent"] = percent_difference(public, private)
            for gap, draws in gaps.items():
                yield Measure("sector_gaps", {"variable": name, "gap": gap}, draws, counts)

    def _thirds(self, sectors: dict[str, _Sector]) -> Iterator[Measure]:
        public, count = sectors["public"], len(THIRDS)
        cuts = [EqualGroups(own, public.weights, count) for own in public.students.background]
        for sector, (students, weights) in sectors.items():
            sums = [
                thirds.members(background).totals(weights, count)
                for thirds, background in zip(cuts, students.background, strict=True)
            ]
            inside, counts = np.stack(sums, axis=1), students.size
            for third, share in zip(THIRDS, inside / inside.sum(axis=0), strict=True):
                yield Measure(
                    "sector_thirds", {"schools": sector, "third": third}, 100 * share, counts
                )


def is_points(name: str) -> bool:
    """Tell whether a score is counted in points, whose true zero gives a percentage a meaning."""
    return any(name == variable.name for variable in POINTS)


def percent_difference(public: Number, private: Number) -> Number:
    return 100 * (private - public) / public
