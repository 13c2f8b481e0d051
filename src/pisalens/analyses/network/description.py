"""Words for a cluster: what is true of its members' means, and where its cells lie."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from pisalens.analyses.network.students import CountryStudents
from pisalens.design.pooling import Floats

NEAR_AVERAGE = 0.05
"""In the pool's SDs, about two standard errors. A nearer mean is called neither above nor below."""
_LEVELS = ["lowest", "low", "middle", "high", "highest", "all"]
_STATUSES = [
    "least privileged",
    "less privileged",
    "middle backgrounds",
    "privileged",
    "most privileged",
    "all backgrounds",
]


@dataclass(frozen=True)
class Means:
    """The countries' means of one variable, and the pool's."""

    countries: Floats
    pool: float
    sd: float
    """That of all the pool's students."""

    @classmethod
    def of(cls, values: Sequence[Floats], weights: Sequence[Floats], mass: Floats) -> "Means":
        """From each country's values and weights, and its part of the pool."""
        pairs = [*zip(values, weights, strict=True)]
        means = np.array([np.average(own.mean(axis=0), weights=weight) for own, weight in pairs])
        pool = float(mass @ means)
        squares = [np.average(((own - pool) ** 2).mean(axis=0), weights=w) for own, w in pairs]
        return cls(means, pool, float(np.sqrt(mass @ squares)))

    def side(self, members: NDArray[np.bool_]) -> str | None:
        """Say where all these countries lie beside the pool's mean, if that is the same for all."""
        distances, least = self.countries[members] - self.pool, NEAR_AVERAGE * self.sd
        if distances.min() > least:
            return "above average"
        if distances.max() < -least:
            return "below average"
        return "near average" if np.abs(distances).max() <= least else None

    @property
    def is_alike_everywhere(self) -> bool:
        """Whether all countries have one mean, as after standardising within each."""
        return bool(np.ptp(self.countries) < NEAR_AVERAGE * self.sd)

    def range(self, members: NDArray[np.bool_]) -> str:
        own = self.countries[members]
        return " to ".join(dict.fromkeys(rounded(end, self.sd) for end in (own.min(), own.max())))


class CountryMeans(NamedTuple):
    background: Means
    score: Means

    @classmethod
    def of(cls, countries: Sequence[CountryStudents], mass: Floats) -> "CountryMeans":
        weights = [students.weight for students in countries]
        return cls(
            Means.of([students.background for students in countries], weights, mass),
            Means.of([students.scores for students in countries], weights, mass),
        )


def rounded(value: float, sd: float) -> str:
    """Write a mean to about a fiftieth of its variable's SD."""
    digits = max(math.ceil(-math.log10(sd / 50)), 0) if sd > 0 else 0
    return f"{value:z.{digits}f}"


def describe_members(
    clusters: Sequence[NDArray[np.bool_]], means: CountryMeans, background: str | None
) -> list[str]:
    """Say what is true of each member's means, or else give their range.

    Each cluster marks its countries. `background` names the variable if it is not the
    socio-economic index.
    """

    def words(members: NDArray[np.bool_], with_range: bool) -> str:
        parts = []
        for name, own in ((background or "background", means.background), ("scores", means.score)):
            side, span = own.side(members), own.range(members)
            parts.append(f"{name} {side or span}" + (f" ({span})" if side and with_range else ""))
        return ", ".join(parts)

    plain = [words(members, False) for members in clusters]
    # Clusters that would read the same are told apart by their ranges.
    return [words(own, plain.count(text) > 1) for own, text in zip(clusters, plain, strict=True)]


def describe_cells(clusters: Sequence[Floats], pooled: Floats, background: str | None) -> list[str]:
    """Say where each cluster's cells lie, from their link weights shaped (background, score).

    `pooled` holds all students' shares of the cells, which ties make uneven.
    `background` names the variable if it is not the socio-economic index.
    """
    statuses = [f"{word} {background}" for word in _LEVELS] if background else _STATUSES

    def words(weights: Floats, extreme: float) -> str:
        if not weights.any():
            return "no cells of its own"
        status, score = (_place(weights.sum(axis), pooled.sum(axis), extreme) for axis in (1, 0))
        return f"{statuses[status]}, {_LEVELS[score]} scores"

    plain = [words(weights, 0.5) for weights in clusters]
    # Clusters that would read the same are told apart by which lies at an extreme.
    return [
        words(w, 0.25) if plain.count(text) > 1 else text
        for w, text in zip(clusters, plain, strict=True)
    ]


def _place(weights: Floats, pooled: Floats, extreme: float) -> int:
    """Give the position in `_LEVELS` that describes some weights."""
    positions = (pooled.cumsum() - pooled / 2) / pooled.sum() - 0.5
    centre = np.average(positions, weights=weights)
    if abs(centre) <= 0.1 and np.average((positions - centre) ** 2, weights=weights) > 0.22**2:
        return _LEVELS.index("all")
    return int(np.searchsorted([-extreme, -0.1, 0.1, extreme], centre))
