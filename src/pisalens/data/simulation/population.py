"""Invented countries, and the truth that is planted in them."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from pisalens.data.countries import invented_names
from pisalens.data.cycles import Cycle, cycles
from pisalens.data.simulation.questions import questions

USUAL_CYCLE = "pisa2018"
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


def invent_countries(count: int, groups: int, cycle: Cycle | None = None) -> list[PlantedCountry]:
    """The same countries every time, with scores and predictors that suit the cycle."""
    cycle, countries = cycle or cycles()[USUAL_CYCLE], []
    for number, (code, name) in enumerate([*invented_names().items()][:count]):
        escs, mean, _ = GROUPS[number % groups]
        variables = _what_matters(cycle, number % groups)
        shift = np.random.default_rng(number).uniform(-1, 1, 3).tolist()
        countries.append(
            PlantedCountry(
                code=code,
                name=name,
                group=number % groups + 1,
                escs=round(escs + 0.12 * shift[0], 2),
                mean=round(mean + _offset(cycle) + 12 * shift[1], 1),
                effects=dict(zip(variables, EFFECTS, strict=False)),
                private_share=round(0.22 + 0.08 * shift[2], 2),
            )
        )
    return countries


def _what_matters(cycle: Cycle, group: int) -> Sequence[str]:
    """A group's usual variables if the cycle has them, or else its turn of the default ones."""
    asked, usual = questions(cycle), GROUPS[group][2]
    if asked.keys() >= set(usual):
        return usual
    free = [
        name
        for name, question in asked.items()
        if not (question.is_from_list or question.known.derived or name == cycle.columns.background)
    ]
    # Where there are too few to go round, groups share some.
    places = range(group * len(EFFECTS), (group + 1) * len(EFFECTS))
    return [*dict.fromkeys(free[place % len(free)] for place in places if free)]


def _offset(cycle: Cycle) -> float:
    """How far the scale lies from 500. Without an average, its levels show where it lies."""
    domain = next(iter(cycle.domains.values()), None)
    if not domain or domain.average or not domain.levels:
        return 0
    return float(np.median([*domain.levels.values()])) - 500
