"""The requests that get, open and search data."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, ClassVar

import polars as pl

from pisalens.data.dataset import Dataset
from pisalens.data.loading import Data, open_data
from pisalens.data.options import Loading
from pisalens.data.search import search
from pisalens.engine.request import Request, Running, Takes
from pisalens.files import user_path
from pisalens.options import argument, option

if TYPE_CHECKING:
    from pisalens.data.simulation import Simulation


@dataclass(frozen=True, kw_only=True)
class Load(Request, Loading):
    """Opens the data, and reads and checks the weights and scores. The rest is read on demand."""

    def run(self, data: Sequence[Data], running: Running) -> Dataset:
        dataset = open_data(data[0], self.loading)
        dataset.read([*dataset.design_columns, *dataset.domains])
        return dataset.define(**dataset.definitions)


@dataclass(frozen=True, kw_only=True)
class Variables(Request, Loading):
    """Searches the codebook: name, label, codes and countries covered."""

    words: Sequence[str] = argument("What the name or label must hold.", (), takes_several=True)

    def run(self, data: Sequence[Data], running: Running) -> pl.DataFrame:
        return search(open_data(data[0], self.loading), self.words)


@dataclass(frozen=True, kw_only=True)
class Fetch(Request):
    """Downloads a cycle or the indicators, and gives the folder."""

    takes: ClassVar[Takes] = Takes.NO_DATA

    what: str | int = argument("A year such as 2018, or indicators.")
    out: str | None = option(None, "A folder of your own. Without it, the year then works as data.")
    cognitive: bool = option(False, "Also the test responses, which points need.")
    mirror: str | None = option(None, "An address to use in place of each publisher's host.")

    def run(self, data: Sequence[Data], running: Running) -> Path:
        from pisalens.data.fetching import fetch

        return fetch(self.what, self.out, self.cognitive, self.mirror)


@dataclass(frozen=True, kw_only=True)
class Simulate(Request):
    """Writes simulated files for invented countries, and the truth planted in them."""

    takes: ClassVar[Takes] = Takes.NO_DATA

    folder: str = argument("Where to write.")
    cycle: str | int = option(
        "pisa2018", "Whose layout to write, such as timss8-2019, icils2023, talis2018 or piaac2012."
    )
    countries: int = option(12, "How many.")
    students: int = option(3000, "How many in each country; in TALIS teachers, in PIAAC adults.")
    groups: int = option(
        3, "Planted groups of countries, 1 to 4, which differ in predictors and in their pattern."
    )
    cognitive: bool = option(False, "Also the file of test responses.")
    seed: int = option(
        1, "Another seed draws another sample of the same countries.", within=(0, 2**32 - 1)
    )

    def run(self, data: Sequence[Data], running: Running) -> "Simulation":
        from pisalens.data.simulation import simulate

        return simulate(
            user_path(self.folder),
            cycle=str(self.cycle),
            countries=self.countries,
            students=self.students,
            groups=self.groups,
            cognitive=self.cognitive,
            seed=self.seed,
        )
