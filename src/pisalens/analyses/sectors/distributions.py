"""Weighted histograms for the figures. They hold shares of students, never a student."""

from collections.abc import Iterator

import numpy as np

from pisalens.analyses.network.students import SCHOOLS
from pisalens.analyses.sectors.compared import SECTORS, Compared, Span
from pisalens.analyses.sectors.measures import THIRDS
from pisalens.analyses.study import Positions, TableRow
from pisalens.design.pooling import Floats
from pisalens.design.quantiles import quantiles
from pisalens.language.equal_groups import EqualGroups

BINS, COARSE_BINS, DENSITY_BINS = 30, 15, 40


def extent(values: Floats, weight: Floats) -> Span:
    """Find a range to draw, which leaves out only the most extreme students.

    The first plausible value serves, as the range only places the bins.
    """
    low, high = quantiles(values[:1], weight[None], [0.001, 0.999]).ravel()
    return Span(low, max(high, low + 1e-6))


def histograms(
    students: Compared, weight: Floats, score: str, background: str
) -> Iterator[TableRow]:
    """Bin the score and the background, in percent of each sector's students."""
    for name, values in ((score, students.score), (background, students.background)):
        span = extent(values, weight)
        bins = [_bins(own, BINS, span) for own in values]
        for schools in SECTORS:
            if (own := weight * (students.sector == SCHOOLS[schools])).any():
                for row in _percentages(bins, own / own.sum(), BINS, span):
                    yield {"schools": schools, "variable": name, **row}


def histograms_by_third(students: Compared, weight: Floats) -> Iterator[TableRow]:
    """Bin the score within each third of the public schools' background. A sector sums to 100."""
    is_public, span = students.sector == SCHOOLS["public"], extent(students.score, weight)
    shares = [
        EqualGroups(values[is_public], weight[None, is_public], len(THIRDS)).shares(values)
        for values in students.background
    ]
    bins = [_bins(own, COARSE_BINS, span) for own in students.score]
    in_third = np.concatenate(shares, axis=1)
    for schools in SECTORS:
        own = weight * (students.sector == SCHOOLS[schools])
        for third, share in zip(THIRDS, in_third, strict=True):
            for row in _percentages(bins, own * share / own.sum(), COARSE_BINS, span):
                yield {"schools": schools, "third": third, **row}


def density(students: Compared, weight: Floats) -> Iterator[TableRow]:
    """Give the percentage of students in each cell of a fine grid of background by score."""
    spans = [extent(students.background, weight), extent(students.score, weight)]
    width = DENSITY_BINS + 2
    counted = []
    for background, scores in students.pairs:
        starts = _bins(background, DENSITY_BINS, spans[0]) * width
        for score in scores:
            counted.append(
                np.bincount(starts + _bins(score, DENSITY_BINS, spans[1]), weight, width**2)
            )
    percent = 100 * np.sum(counted, axis=0) / weight.sum() / len(counted)
    xs, ys = (np.linspace(*span, 2 * DENSITY_BINS + 1)[1::2].tolist() for span in spans)
    for x, column in zip(xs, percent.reshape(width, -1)[1:-1, 1:-1].tolist(), strict=True):
        yield from (
            {"background": x, "score": y, "percent": p} for y, p in zip(ys, column, strict=True)
        )


def _percentages(
    bins: list[Positions], shares: Floats, count: int, span: Span
) -> Iterator[TableRow]:
    """Each of the two holds a row for every plausible value, or one for all."""
    edges, shares = np.linspace(*span, count + 1).tolist(), np.atleast_2d(shares)
    pvs = range(max(len(bins), len(shares)))
    counted = [np.bincount(bins[pv % len(bins)], shares[pv % len(shares)], count + 2) for pv in pvs]
    total = np.mean(counted, axis=0)
    for low, high, share in zip(edges, edges[1:], total[1:-1].tolist(), strict=False):
        yield {"from": low, "below": high, "percent": 100 * share}


def _bins(values: Floats, count: int, span: Span) -> Positions:
    """Number the bins from 1 to `count`, with 0 and `count + 1` for values outside the span."""
    bins = np.floor((values - span.low) / (span.high - span.low) * count + 1).clip(0, count + 1)
    # The last bin holds its upper edge, where a variable with few values has many students.
    return np.where(values == span.high, count, bins).astype(np.intp)
