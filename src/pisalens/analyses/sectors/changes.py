"""The changes from each earlier cycle to the latest, in segregation and in results."""

from collections.abc import Container, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from pisalens.analyses.sectors.breaks import SectorRecord, sector_break
from pisalens.analyses.sectors.measures import is_points
from pisalens.analyses.sectors.request import Sectors
from pisalens.analyses.sectors.segregation import QUARTERS, isolation_term
from pisalens.analyses.sectors.tables import GAPS
from pisalens.analyses.study import TableRow
from pisalens.analyses.trend.request import Trend
from pisalens.data.dataset import Dataset
from pisalens.design.pooling import Z95
from pisalens.engine.estimates import Row
from pisalens.engine.request import Running
from pisalens.errors import InputError, listing

MEAN = "mean score"
WHOLE_INDICES = tuple(map(isolation_term, QUARTERS))
FEWEST_COUNTRIES = 6
"""With fewer, a rank correlation across countries has no usable interval."""
OTHER_ITEMS = "points rest on other items in each cycle"


@dataclass(frozen=True)
class TrackedCycle:
    """One cycle's rows of `segregation`, with what is needed to compare them."""

    year: int
    rows: Sequence[Row]
    records: Mapping[str, SectorRecord]


class Change(NamedTuple):
    since: int
    row: Row


class MeanScores(NamedTuple):
    by_year: dict[int, list[Row]]
    changes: list[Change]
    notes: list[str]


def mean_scores(
    request: Sectors, datasets: Mapping[int, Dataset], score: str, running: Running
) -> MeanScores:
    """Take the means and their changes from `trend`, with its link errors and its omissions."""
    found = MeanScores({year: [] for year in datasets}, [], [])
    if is_points(score):
        found.notes.append(f"There is no change in results or in gaps, as {OTHER_ITEMS}.")
        return found
    shared = {name: getattr(request, name) for name in ("where", "link_error", "escs")}
    try:
        trend = Trend(of=score, average="none", **shared).run([*datasets.values()], running)
    except InputError as error:
        if request.link_error is not None:
            raise
        found.notes.append(f"There is no change in the mean score. {error}")
        return found
    for row in trend.rows:
        year, _, since = row.term.partition(" - ")
        if since:
            found.changes.append(Change(int(since), replace(row, term=MEAN)))
        else:
            found.by_year[int(year)].append(replace(row, term=MEAN))
    found.notes.extend(trend.notes)
    return found


def changes(
    cycles: Sequence[TrackedCycle], scale_flags: tuple[str, ...], score: str, spared: Container[str]
) -> Iterator[Change]:
    """Subtract each earlier cycle from the latest.

    `scale_flags` say which scales differ between the cycles, and concern all terms but the
    `spared`. A link error moves both sectors alike, so it does not enter a gap.
    """
    *earlier, latest = cycles
    for cycle in earlier:
        before, broken = {row.key: row for row in cycle.rows}, _breaks(cycle, latest)
        for row in (row for row in latest.rows if row.key in before):
            change = row.minus(before[row.key], row.term)
            reason = None if row.term in WHOLE_INDICES else broken.get(row.country)
            if row.term in GAPS and is_points(score):
                reason = OTHER_ITEMS
            if reason:
                change = replace(change, estimate=None, flags=(*change.flags, reason))
            if change.estimate and row.term not in spared:
                change = replace(change, flags=change.flags + scale_flags)
            yield Change(cycle.year, change)


def comparison_notes(cycles: Sequence[TrackedCycle]) -> Iterator[str]:
    """Say where the sector comes from, and which countries lack a change and why."""
    *earlier, latest = cycles
    columns = {c.year: sorted({own.column for own in c.records.values()}) for c in cycles}
    if len({*map(tuple, columns.values())}) > 1:
        sources = [f"{' or '.join(names)} in {year}" for year, names in columns.items()]
        yield (
            f"The sector comes from {listing(sources)}. The survey's usual question counts as the "
            "same under each of its names."
        )
    for cycle in earlier:
        broken = _breaks(cycle, latest)
        for reason in dict.fromkeys(broken.values()):
            codes = listing((code for code, own in broken.items() if own == reason), 100)
            yield f"The sectors are not compared with {cycle.year} where {reason}: {codes}."
    countries = [{row.country for row in cycle.rows} for cycle in cycles]
    if lacking := set.union(*countries) - set.intersection(*countries):
        yield f"Not in every cycle, so lacking some or all changes: {listing(sorted(lacking))}."


def _breaks(earlier: TrackedCycle, later: TrackedCycle) -> dict[str, str]:
    return {
        code: reason
        for code, record in later.records.items()
        if code in earlier.records and (reason := sector_break(earlier.records[code], record))
    }


def across_countries(found: Sequence[Change], pool: Sequence[str]) -> Iterator[TableRow]:
    """Correlate the countries' changes in isolation with their changes in the mean score."""
    values: dict[tuple[int, str], dict[str, float]] = {}
    for since, row in found:
        if row.is_sound and row.country in pool:
            values.setdefault((since, row.term), {})[row.country] = row.pooled[0]
    for (since, term), own in values.items():
        means = values.get((since, MEAN), {})
        pairs = np.array([(own[code], means[code]) for code in own if code in means])
        if term in WHOLE_INDICES and len(pairs) >= FEWEST_COUNTRIES:
            yield {"since": since, "term": term, **_rank_correlation(*pairs.T.tolist())}


def _rank_correlation(x: Sequence[float], y: Sequence[float]) -> TableRow:
    """Give Spearman's correlation, with Fisher's interval and Fieller's variance for ranks."""
    from scipy.special import ndtr
    from scipy.stats import spearmanr

    value, count = float(spearmanr(x, y).statistic), len(x)
    # A perfect order is taken as half a swap short of perfect, which keeps its interval open.
    most = 1 - 6 / (count**3 - count)
    z, se = np.arctanh(np.clip(value, -most, most)), np.sqrt(1.06 / (count - 3))
    return {
        "countries": count,
        "estimate": value,
        "ci_low": min(float(np.tanh(z - Z95 * se)), value),
        "ci_high": max(float(np.tanh(z + Z95 * se)), value),
        "p_value": float(2 * ndtr(-abs(z) / se)),
    }
