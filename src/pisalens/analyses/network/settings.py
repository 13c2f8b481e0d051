"""The two protocols of study 2. Each setting can also be changed on its own."""

from dataclasses import dataclass
from typing import ClassVar, Literal

from pisalens.errors import InputError
from pisalens.options import Options, option

GRID_SIZES = range(2, 17)
Weighting = Literal["equal", "sample", "population"]


@dataclass(frozen=True, kw_only=True)
class Pooling(Options):
    """The settings that the network and the sectors share."""

    section: ClassVar[str] = "Network and sectors"

    score: str | None = option(
        None, "A score such as read, points or an expression; by default the survey's first."
    )
    background: str | None = option(
        None, "A variable or an expression in place of the survey's socio-economic index."
    )
    weighting: Weighting = option(
        "equal", "What a country weighs in the pool: as any other, its sample or its population."
    )
    resampling: Literal["design", "students"] = option(
        "design", "Resample by the survey design, or by student."
    )
    resamples: int = option(100, "How many resamples.", within=(2, 2000))


@dataclass(frozen=True, kw_only=True)
class NetworkSettings(Pooling):
    """The defaults are the `survey` protocol."""

    section: ClassVar[str] = "Clustering the network"

    quantiles: int | str = option(9, "The grid's size, from 2 to 16, or auto.")
    reference: Literal["full", "typical"] = option(
        "full", "Report the full sample's partition, or the most typical resample's."
    )
    tau: float = option(
        0.5, "The Jaccard distance within which a module supports a cluster.", within=(0.01, 1)
    )
    trials: int = option(100, "Infomap's trials on the full sample.", within=(1, 10_000))
    resample_trials: int = option(10, "Infomap's trials on each resample.", within=(1, 1000))

    def __post_init__(self) -> None:
        super().__post_init__()
        if str(self.quantiles).lower() not in ("auto", *map(str, GRID_SIZES)):
            raise InputError(f"`quantiles` is {self.quantiles}, but must be from 2 to 16, or auto.")


PROTOCOLS = {
    "survey": NetworkSettings(),
    "paper": NetworkSettings(
        score="points", weighting="sample", resampling="students", reference="typical", tau=0.8
    ),
}
