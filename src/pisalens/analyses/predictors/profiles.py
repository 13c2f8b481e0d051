"""Countries' importance profiles, and the distances between them."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import polars as pl
from numpy.typing import NDArray

from pisalens.analyses.predictors.countries import Country
from pisalens.analyses.predictors.settings import PredictorSettings
from pisalens.analyses.study import table
from pisalens.analyses.trees.support import PAIRS
from pisalens.design.information import entropy
from pisalens.design.pooling import Floats, resample
from pisalens.errors import UnsupportedError, listing
from pisalens.language.variable import Variable

KL_FLOOR = 1e-6


@dataclass(frozen=True)
class Profiles:
    countries: list[Country]
    """Those that have a profile."""
    variables: list[Variable]
    asked: NDArray[np.bool_]
    """Shaped (countries, variables)."""
    draws: list[Floats]
    """Each country's importances, shaped (models, variables, PVs, weights)."""
    settings: PredictorSettings
    notes: list[str]

    @property
    def codes(self) -> list[str]:
        return [country.code for country in self.countries]

    @property
    def importance(self) -> Floats:
        """Shaped (countries, models, variables)."""
        return np.array([own[..., 0].mean(axis=-1) for own in self.draws])

    def table(self) -> pl.DataFrame:
        """Give each country's shares of importance, which sum to 1 over the variables it asked."""
        if not self.countries:
            return pl.DataFrame()
        shares = _shares(self.importance, self.asked, self.settings)
        return table(
            [
                {
                    "country": self.countries[row].code,
                    "variable": self.variables[column].name,
                    "label": self.variables[column].title,
                    "share": shares[row, column],
                }
                for row, column in np.argwhere(self.asked).tolist()
            ]
        )

    def divergence(self, importance: Floats) -> Floats:
        """Compare each pair of countries on the variables that both asked."""
        both = self.asked[:, None] & self.asked
        if (both.sum(axis=-1) < 2).any():
            raise UnsupportedError(
                "There are no trees, because some countries share fewer than two variables."
            )
        if self.asked.all():  # Then a country has the same shares in every pair.
            shares = _shares(importance, self.asked, self.settings)[:, None]
        else:
            shares = _shares(importance[:, None], both, self.settings)
        measure = jensen_shannon if self.settings.distance == "js" else kullback_leibler
        return measure(shares, shares.swapaxes(0, 1))

    def halves(self, rng: np.random.Generator) -> Floats:
        """Give the divergences in pairs of complementary half-samples."""
        centre, pairs = self.importance, []
        for _ in range(PAIRS):
            # A Fay replicate at full stretch is half of the schools, and its mirror image the
            # other half.
            drawn = zip(self.draws, self.countries, strict=True)
            moves = np.array([_half_sample(own, country, rng) for own, country in drawn]) - centre
            moves *= rng.choice([-1, 1], (len(self.countries), 1, 1))
            pairs.append([self.divergence(centre + moves), self.divergence(centre - moves)])
        return np.array(pairs)


def build_profiles(
    countries: Sequence[Country],
    best_models: pl.DataFrame,
    variables: Sequence[Variable],
    settings: PredictorSettings,
) -> Profiles:
    """Find the profiles. `best_models` has each country's best model, with its accuracy."""
    best: Mapping[str, str] = dict(best_models.select("country", "model").iter_rows())
    at_chance = []
    if settings.intervals == "replicates":  # The paper's intervals could not show it.
        chance = 0 if countries[0].problem.is_score else 0.5
        at_chance = best_models.filter(pl.col("ci_low") <= chance)["country"].to_list()
    kept = [country for country in countries if country.code not in at_chance]
    # The paper's profiles are over one list of variables.
    enough = all if settings.profile == "best" else any
    used = [v for v in variables if enough(v.name in country.names for country in kept)]
    asked = np.array([[v.name in country.names for v in used] for country in kept], bool)
    draws = [
        _draws(c, used, [best[c.code]] if settings.profile == "best" else [*c.sums]) for c in kept
    ]
    notes = []
    if at_chance:
        notes.append(
            "There is no profile of importances where no model predicts better than chance: "
            f"{listing(at_chance, 100)}."
        )
    return Profiles(kept, used, asked, draws, settings, notes)


def jensen_shannon(one: Floats, other: Floats) -> Floats:
    """Give the distance between shares, which is the root of the divergence in bits."""
    divergence = entropy((one + other) / 2) - (entropy(one) + entropy(other)) / 2
    return np.asarray(np.sqrt(divergence.clip(min=0)))


def kullback_leibler(one: Floats, other: Floats) -> Floats:
    """Give the divergence from the first shares to the second, in nats."""
    one, other = (
        (shares + KL_FLOOR) / (shares + KL_FLOOR).sum(axis=-1, keepdims=True)
        for shares in (one, other)
    )
    return np.asarray((one * (np.log(one) - np.log(other))).sum(axis=-1))


def _draws(country: Country, variables: list[Variable], models: list[str]) -> Floats:
    """Near-duplicates split their importance, and a variable that was not asked has none."""
    sharing = np.ones(len(country.names))
    for group in country.problem.duplicates:
        sharing[group] = len(group)
    own = np.array([country.importance(model) / sharing[:, None, None] for model in models])
    draws = np.zeros((len(models), len(variables), *own.shape[2:]))
    for place, variable in enumerate(variables):
        if variable.name in country.names:
            draws[:, place] = own[:, country.names.index(variable.name)]
    return draws


def _half_sample(draws: Floats, country: Country, rng: np.random.Generator) -> Floats:
    *_, pvs, weights = draws.shape
    drawn = draws[..., rng.integers(pvs), :]
    return resample(
        drawn[..., 0], drawn[..., rng.integers(1, weights)], country.replication, weights - 1
    )


def _shares(importance: Floats, asked: NDArray[np.bool_], settings: PredictorSettings) -> Floats:
    """Turn importances shaped (..., models, variables) into shares of the variables in `asked`."""
    counted = asked[..., None, :]
    kept = importance.clip(min=0) * counted
    if settings.profile == "best":
        kept = kept * (
            np.argsort(np.argsort(-kept, axis=-1, kind="stable"), axis=-1) < settings.top
        )
    # With nothing important, all count alike.
    kept = np.where(kept.any(axis=-1, keepdims=True), kept, counted)
    return np.asarray((kept / kept.sum(axis=-1, keepdims=True)).mean(axis=-2))
