"""What changed in the country's results: its mean, its low and top performers, its percentiles."""

from collections.abc import Mapping

import polars as pl

from pisalens.analyses.note.answers import LOW, MEAN, MIDDLE, SPREAD, STRONGEST, TOP, WEAKEST
from pisalens.analyses.note.following import Asked, Follower, Found, Term
from pisalens.data.keys import WEIGHT
from pisalens.engine.groups import proficiency_levels
from pisalens.language.variable import Variable

LEAST_MEAN_WEIGHT = 1.005
"""Weights that were rescaled to a mean of one, or below, count no population."""


def follow_mean(follower: Follower, score: str) -> Found:
    return follower.follow(Asked(score, {MEAN: Term("mean")}))


def level_names(follower: Follower, score: Variable) -> dict[str, str]:
    """Name the low and the top performers' levels as `levels` does."""
    scale = proficiency_levels(follower.cycles[follower.latest], score)
    return {LOW: scale.below_baseline, TOP: f"{scale.names[scale.top]} or above"}


def follow_levels(follower: Follower, score: str, names: Mapping[str, str]) -> Found:
    terms = {measure: Term(name) for measure, name in names.items()}
    return follower.follow(Asked(score, terms, {"statistic": "levels"}))


def follow_percentiles(follower: Follower, score: str) -> Found:
    terms = {name: Term(name) for name in (WEAKEST, MIDDLE, STRONGEST, SPREAD)}
    return follower.follow(Asked(score, terms, {"statistic": "percentiles", "at": (10, 50, 90)}))


def link_errors(follower: Follower, score: Variable) -> dict[int, float]:
    """Give the link error in each change of the mean: the user's, or else the publisher's."""
    cycle = follower.cycles[follower.latest].cycle
    published = cycle.link_errors.get(score.name, {}) if cycle.needs_link_error else {}
    return {**published, **follower.link_errors}


def population(follower: Follower) -> pl.DataFrame:
    """Count the students who were tested in each cycle, and those whom their weights stand for.

    These are counts of the whole country, so a note on only some of its students has none.
    """
    rows = []
    for year, data in follower.cycles.items() if follower.where is None else ():
        total = float(data.read([])[WEIGHT].sum())
        counts = data.layout.weight == data.cycle.design.weight
        is_known = counts and total > LEAST_MEAN_WEIGHT * len(data)
        rows.append((year, len(data), round(total) if is_known else None))
    schema = dict.fromkeys(("year", "tested", "represented"), pl.Int64)
    return pl.DataFrame(rows, schema, orient="row")
