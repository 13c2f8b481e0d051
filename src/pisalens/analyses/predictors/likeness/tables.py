"""The tables of a comparison of the countries' models."""

from collections.abc import Iterator

import numpy as np
import polars as pl

from pisalens.analyses.predictors.likeness.comparison import Comparison
from pisalens.analyses.predictors.likeness.layout import lay_out
from pisalens.analyses.study import TableRow, table
from pisalens.analyses.trees.support import PAIRS
from pisalens.analyses.trees.ward import FEWEST_COUNTRIES
from pisalens.design.multiplicity import discoveries
from pisalens.design.pooling import Z95, Floats, Positions

MOST_NEIGHBOURS = 5


class Squares:
    """The results for all pairs as square matrices, in the order of the countries."""

    def __init__(self, comparison: Comparison) -> None:
        self.countries, pairs = comparison.countries, comparison.pairs
        self.distances = np.zeros((len(self.countries),) * 2)
        self.halves = np.zeros((PAIRS, 2, *self.distances.shape))
        self.told_apart = np.zeros(self.distances.shape, bool)
        apart = discoveries([pair.distance.p_value for pair in pairs])
        for pair, is_apart in zip(pairs, apart, strict=True):
            places = [self.countries.index(code) for code in (pair.first, pair.second)]
            self.distances[places, places[::-1]] = pair.distance.distance
            self.halves[..., places, places[::-1]] = pair.distance.halves[..., None]
            self.told_apart[places, places[::-1]] = is_apart


def neighbour_count(countries: int) -> int:
    """Say how many are a country's nearest: five, but no more than the nearer half of the rest."""
    return min(MOST_NEIGHBOURS, (countries - 1) // 2)


def comparison_tables(comparison: Comparison, squares: Squares) -> dict[str, pl.DataFrame]:
    distances = table([*_distances(comparison, squares)]).sort("country", "distance", "other")
    tables = {
        "distances": distances,
        "differences": table([*_differences(comparison)]).sort(
            "country", "other", maintain_order=True
        ),
        "transfer": table([*_transfer(comparison)]).sort("country", "model_from"),
    }
    if len(comparison.countries) < FEWEST_COUNTRIES:
        return tables
    return tables | {
        "country_map": _map(squares, distances),
        "neighbours": table([*_neighbours(squares)]).join(
            distances.rename({"other": "neighbour"}),
            on=["country", "neighbour"],
            maintain_order="left",
        ),
    }


def _map(squares: Squares, distances: pl.DataFrame) -> pl.DataFrame:
    points, misfit, correlation = lay_out(squares.distances)
    layout = {"x": points[:, 0], "y": points[:, 1], "misfit": misfit, "correlation": correlation}
    share = (1 - (pl.col("net_distance") / pl.col("distance")) ** 2).fill_nan(1)
    noise = distances.group_by("country").agg(noise_share=share.median())
    frame = pl.DataFrame({"country": squares.countries, **layout}).fill_nan(None)
    return frame.join(noise, on="country", maintain_order="left")


def _distances(comparison: Comparison, squares: Squares) -> Iterator[TableRow]:
    place = comparison.countries.index
    for first, second, variables, distance, _ in comparison.pairs:
        row = {
            "distance": distance.distance,
            "noise": distance.noise,
            "net_distance": distance.net_distance,
            "ci_low": distance.ci_low,
            "ci_high": distance.ci_high,
            "p_value": distance.p_value,
            "told_apart": bool(squares.told_apart[place(first), place(second)]),
            "variables": variables,
        }
        yield {"country": first, "other": second, **row}
        yield {"country": second, "other": first, **row}


def _neighbours(squares: Squares) -> Iterator[TableRow]:
    count = neighbour_count(len(squares.countries))
    resampled = _nearest(squares.halves, count)
    for place, nearest in enumerate(_nearest(squares.distances, count).tolist()):
        for rank, other in enumerate(nearest, 1):
            yield {
                "country": squares.countries[place],
                "rank": rank,
                "neighbour": squares.countries[other],
                "support": (resampled[..., place, :] == other).any(axis=-1).mean(),
            }


def _nearest(distances: Floats, count: int) -> Positions:
    others = np.where(np.eye(distances.shape[-1], dtype=bool), np.inf, distances)
    return np.argsort(others, axis=-1, kind="stable")[..., :count]


def _differences(comparison: Comparison) -> Iterator[TableRow]:
    contrasts = comparison.contrasts
    for pair in comparison.pairs:
        for rank, found in enumerate(pair.differences, 1):
            variable = comparison.variables[contrasts.questions[found.answer]]
            sides = (pair.first, found.first), (pair.second, found.second)
            for (country, effect), (other, other_effect) in (sides, sides[::-1]):
                gap = effect - other_effect
                yield {
                    "country": country,
                    "other": other,
                    "rank": rank,
                    "variable": variable.name,
                    "label": variable.title,
                    "answer": contrasts.labels[found.answer],
                    "effect": effect,
                    "other_effect": other_effect,
                    "estimate": gap,
                    "se": found.se,
                    "ci_low": gap - Z95 * found.se,
                    "ci_high": gap + Z95 * found.se,
                    "clear": found.is_clear,
                }


def _transfer(comparison: Comparison) -> Iterator[TableRow]:
    for (country, source), (r2, own_r2) in comparison.transfers.items():
        yield {
            "country": country,
            "model_from": source,
            "estimate": r2.estimate,
            "se": r2.se,
            "ci_low": r2.ci_low,
            "ci_high": r2.ci_high,
            "own_model": own_r2,
        }
