"""The two protocols of the comparison of sectors."""

from dataclasses import dataclass
from typing import ClassVar, Literal

from pisalens.analyses.network import settings as network
from pisalens.options import option, options_of


@dataclass(frozen=True, kw_only=True)
class SectorSettings(network.Pooling):
    """The defaults are the `survey` protocol."""

    section: ClassVar[str] = "Sectors"

    adjustment: Literal["overlap", "linear"] = option(
        "overlap",
        "Adjust gaps along curves where the sectors overlap, or along straight lines everywhere.",
    )

    @property
    def by_design(self) -> bool:
        """Whether the intervals are sampling errors, which the paper's are not."""
        return self.resampling == "design"


_PAPER = {name: getattr(network.PROTOCOLS["paper"], name) for name in options_of(network.Pooling)}
PROTOCOLS = {"survey": SectorSettings(), "paper": SectorSettings(**_PAPER, adjustment="linear")}
