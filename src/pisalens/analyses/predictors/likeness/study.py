"""Which countries are alike: from their students to all the tables that set them side by side."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property
from importlib import import_module
from typing import TYPE_CHECKING

import numpy as np
import polars as pl

from pisalens.analyses.predictors.clustering import Divergences, Tables, cluster_countries
from pisalens.analyses.predictors.profiles import Profiles
from pisalens.analyses.predictors.request import Predictors
from pisalens.analyses.trees.ward import FEWEST_COUNTRIES
from pisalens.cores import Ahead
from pisalens.data.dataset import Dataset
from pisalens.design.weighted import covariances, weighted_means
from pisalens.engine.sample import Sample
from pisalens.engine.tasks import meanwhile, task_seed
from pisalens.errors import UnsupportedError
from pisalens.language.variable import Variable

if TYPE_CHECKING:
    from pisalens.analyses.predictors.likeness.comparison import Comparison


@dataclass(frozen=True)
class Likeness:
    """What the countries are compared on."""

    request: Predictors
    countries: Sequence[str]
    samples: Callable[[], Iterable[Sample]]
    """It may give other countries too, which are passed over."""
    score: Variable
    variables: Sequence[Variable]
    indicators: pl.DataFrame
    """It has the columns country, indicator and value."""

    def tables(self, profiles: Profiles | None = None) -> Tables:
        """Give what the data allow, with notes on the rest. Only `js` and `kl` need `profiles`."""
        request, found = self.request, Tables({}, [])
        rng = np.random.default_rng(task_seed(request.seed, "trees"))
        if profiles and len(self.countries) >= FEWEST_COUNTRIES:
            found = Tables({"profiles": profiles.table()}, [*profiles.notes])
        try:
            if request.preset.distance == "models":
                divergences = self._between_models(found)
            else:
                assert profiles is not None
                divergences = _between_profiles(profiles, rng)
        except UnsupportedError as error:
            return Tables(found.by_name, [*found.notes, str(error)])
        trees = cluster_countries(
            divergences, self.indicators, request.scaling, request.groups, rng
        )
        tables = {**found.by_name, "divergence": divergences.table(), **trees.by_name}
        return Tables(tables, found.notes + trees.notes)

    @contextmanager
    def beside_tasks(self) -> Iterator[None]:
        """Compare the countries while the block's tasks run, as that needs none of their models."""

        def start() -> None:
            if self.request.preset.distance == "models" and len(self.countries) > 1:
                # Two threads that import the same modules can each see the other's half done.
                import_module("pisalens.analyses.predictors.likeness.comparison")
                self._comparison.start()

        with meanwhile(start):
            yield
        self._comparison.wait()

    @cached_property
    def _comparison(self) -> Ahead["Comparison"]:
        return Ahead(self._compare)

    def _compare(self) -> "Comparison":
        if len(self.countries) < 2:
            raise _too_few(len(self.countries))
        # SciPy is slow to load, and a single country has no use for it here.
        from pisalens.analyses.predictors.likeness.comparison import compare_models

        return compare_models(
            lambda: (sample for sample in self.samples() if sample.country in self.countries),
            self.score,
            self.variables,
            seed=self.request.seed,
            weighted=self.request.preset.weighted,
        )

    def _between_models(self, found: Tables) -> Divergences:
        """Add the tables of pairs to those `found`; two countries are enough for these."""
        comparison = self._comparison.result()
        from pisalens.analyses.predictors.likeness.tables import Squares, comparison_tables

        squares = Squares(comparison)
        found.by_name.update(comparison_tables(comparison, squares))
        found.notes.extend(comparison.notes)
        if len(squares.countries) < FEWEST_COUNTRIES:
            raise _too_few(len(squares.countries))
        return Divergences(
            squares.countries, squares.distances, squares.halves, told_apart=squares.told_apart
        )


def background_indicators(data: Dataset, sample: Sample) -> list[tuple[str, str, float]]:
    """Measure what the data themselves say of a country's socio-economic level."""
    if not data.layout.background:
        return []
    index = data.variable(data.layout.background)
    known = sample.take(sample.has_values([index]))
    if not len(known):
        return []
    values, weight = known.values(index), known.weights[:1]
    found = {
        "Mean": weighted_means(values, weight),
        "SD": np.sqrt(covariances(values, values, weight).clip(min=0)),
        "10th percentile": np.quantile(values[0], 0.1, weights=weight[0], method="inverted_cdf"),
    }
    return [
        (sample.country, f"{name} of {index.name}", value.item()) for name, value in found.items()
    ]


def _between_profiles(profiles: Profiles, rng: np.random.Generator) -> Divergences:
    if len(profiles.countries) < FEWEST_COUNTRIES:
        raise _too_few(len(profiles.countries))
    return Divergences(
        profiles.codes,
        profiles.divergence(profiles.importance),
        profiles.halves(rng),
        by_rows=profiles.settings.distance == "kl",
    )


def _too_few(countries: int) -> UnsupportedError:
    return UnsupportedError(
        f"There are no trees of similar countries, because they compare at least "
        f"{FEWEST_COUNTRIES} and {('none was', 'only one was', 'two were')[countries]} analysed."
    )
