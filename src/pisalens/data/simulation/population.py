"""Invented countries, and the truth that is planted in them."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from pisalens.data.countries import invented_names

# Each group: its mean ESCS, its mean score, and the variables that matter, strongest first.
GROUPS = (
    (0.6, 535, ("ST013Q01TA", "ST059Q03TA", "ST012Q06NA")),
    (-1.3, 435, ("ST005Q01TA", "ST123Q02NA", "ST012Q09NA")),
    (-0.7, 545, ("ST125Q01NA", "ST059Q02TA", "ST012Q02TA")),
    (0.3, 425, ("ST007Q01TA", "ST012Q05NA", "ST059Q04HA")),
)
EFFECTS = (34.0, 29.0, 24.0)


@dataclass(frozen=True)
class PlantedCountry:
    code: str
    name: str
    group: int
    """Countries of one group share their predictors and their place in the network."""
    escs: float
    mean: float
    effects: Mapping[str, float]
    """Score points per standard deviation of each variable that matters."""
    private_share: float = 0.2
    private_bonus: float = 15.0
    """Score points that a private school adds, beyond its students' background."""
    escs_slope: float = 6.0
    school_sd: float = 25.0


def invent_countries(count: int, groups: int) -> list[PlantedCountry]:
    """The same countries every time."""
    countries = []
    for number, (code, name) in enumerate([*invented_names().items()][:count]):
        escs, mean, variables = GROUPS[number % groups]
        shift = np.random.default_rng(number).uniform(-1, 1, 3).tolist()
        countries.append(
            PlantedCountry(
                code=code,
                name=name,
                group=number % groups + 1,
                escs=round(escs + 0.12 * shift[0], 2),
                mean=round(mean + 12 * shift[1], 1),
                effects=dict(zip(variables, EFFECTS, strict=True)),
                private_share=round(0.22 + 0.08 * shift[2], 2),
            )
        )
    return countries
