"""`ranking`: its request and its computation."""

from dataclasses import dataclass, replace
from typing import ClassVar

import numpy as np
import polars as pl

from pisalens.analyses.moments import Mean
from pisalens.design.pooling import Z95
from pisalens.engine.estimates import Estimates, Row, counted, too_few
from pisalens.engine.query import Query
from pisalens.errors import UnsupportedError, listing
from pisalens.text import join_codes

_COLUMNS = {"rank": pl.Int64, "above_next": pl.Boolean, "not_different_from": pl.String}


@dataclass(frozen=True)
class _Place:
    """A row's cells in the further columns. An average has none."""

    rank: int | None = None
    above_next: bool | None = None
    not_different_from: str | None = None


class Ranking(Mean):
    """Countries by their mean, with those that each cannot be told from.

    `above_next` says whether a country lies significantly above its lower neighbour, and
    `not_different_from` lists all that it cannot be told from, each pair at the 5% level. Small
    cells are not ranked.
    """

    views: ClassVar[str] = "pisalens.analyses.ranking.views:VIEWS"

    def estimate(self, query: Query) -> Estimates:
        means = super().estimate(query)
        if not (sound := [row for row in means.rows if row.is_sound]):
            raise UnsupportedError(
                f"No country can be ranked: each has {too_few(means.respondents)}."
            )
        rows: list[Row] = []
        places: list[_Place] = []
        for group in dict.fromkeys(row.group for row in sound):
            ordered = sorted((r for r in sound if r.group == group), key=lambda r: -r.pooled[0])
            ranked = [row for row in ordered if row.country in means.country_names]
            averages = [row for row in ordered if row.country not in means.country_names]
            rows += ranked + averages
            places += _places(ranked) + [_Place() for _ in averages]
        notes = means.notes
        unranked = [" ".join((row.country, *row.group)) for row in means.rows if not row.is_sound]
        if unranked:
            few = " or ".join(counted(means.respondents))
            notes += (f"Not ranked, for too few {few}: {listing(unranked)}.",)
        columns = pl.DataFrame([vars(place) for place in places], _COLUMNS)
        return replace(means, rows=tuple(rows), notes=notes, extra_columns=tuple(columns))


def _places(ranked: list[Row]) -> list[_Place]:
    value, se = np.array([row.pooled for row in ranked]).T
    differs = np.abs(value - value[:, None]) > Z95 * np.hypot(se, se[:, None])
    places = []
    for place, own in enumerate(differs):
        alike = [ranked[other].country for other in np.flatnonzero(~own) if other != place]
        above_next = bool(own[place + 1]) if place + 1 < len(ranked) else None
        places.append(_Place(place + 1, above_next, join_codes(alike) or None))
    return places
