"""The request for the comparison of public and private schools."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, ClassVar

from pisalens.analyses.network.request import PooledStudy
from pisalens.analyses.sectors.settings import PROTOCOLS, SectorSettings
from pisalens.analyses.study import as_first_released
from pisalens.analyses.trend.link_errors import LinkErrors
from pisalens.analyses.trend.opening import named_years, open_cycles
from pisalens.data.dataset import Dataset
from pisalens.data.loading import Data, open_data
from pisalens.engine.request import Running, Takes
from pisalens.errors import InputError
from pisalens.options import Option, option, options_of

if TYPE_CHECKING:
    from pisalens.analyses.sectors.study import SectorsStudy

JOINING_CYCLES = ("link_error", "escs")
"""The options that have no meaning for one cycle."""


def with_first_adjustment(earlier: Mapping[str, object]) -> Mapping[str, object]:
    """Version 0.1.0 adjusted gaps along straight lines, and did not record that."""
    return as_first_released(earlier, SectorSettings, {"adjustment": "linear"})


@dataclass(frozen=True, kw_only=True)
class Sectors(PooledStudy):
    """Public against private schools: their gaps, their grades, and segregation.

    With several cycles, it also gives the changes from each earlier cycle to the latest.
    """

    views: ClassVar[str] = "pisalens.analyses.sectors.views:VIEWS"
    section: ClassVar[str] = "Sectors"
    takes: ClassVar[Takes] = Takes.SEVERAL
    runs_with: ClassVar[tuple[str, ...]] = ("jobs",)

    grades: object = option(None, "A table of country, subject, public, private and optionally sd.")
    grade_margin: float | None = option(
        None,
        "How near the gaps in grades and in the test must lie to agree: by default 0.2 SD, or 5 "
        "percent for points.",
        within=(0.001, 100),
    )
    link_error: LinkErrors = option(
        None, "With several cycles, for the change in the mean score, as in 2012=3.3,2015=2.3."
    )
    escs: str | None = option(
        None, "With several cycles, the OECD's trend ESCS file, if it does not lie with the data."
    )

    @classmethod
    def passes(cls) -> Mapping[str, Option]:
        return options_of(SectorSettings)

    @classmethod
    def repeating(
        cls, earlier: Mapping[str, object], changes: Mapping[str, object]
    ) -> dict[str, object]:
        return super().repeating(with_first_adjustment(earlier), changes)

    @property
    def preset(self) -> SectorSettings:
        return self.with_domain(self.preset_from(PROTOCOLS))

    def run(self, data: Sequence[Data], running: Running) -> "SectorsStudy":
        from pisalens.analyses.sectors.study import sectors

        cycles = self.opened(data)
        for name in JOINING_CYCLES if len(cycles) == 1 else ():
            if getattr(self, name) is not None:
                raise InputError(f"`{name}` joins cycles. Give the data of each, or leave it out.")
        if self.grade_margin is not None and self.grades is None:
            raise InputError("`grade_margin` is for comparing grades. Give `grades` with it.")
        return sectors(self, cycles, running)

    def opened(self, data: Sequence[Data]) -> list[Dataset]:
        """Open the cycles, the earliest first."""
        if len(data) == 1 and len(named_years(self.loading)) < 2:
            opened = [open_data(data[0], self.loading)]
        else:
            cycles = [*open_cycles(data, replace(self.loading, countries=None)).values()]
            # As in a trend, the OECD is that of the latest cycle.
            opened = self.with_countries(cycles, cycles[-1].oecd)
        settings = self.preset
        return [self.served_from(each, settings.score, settings.background) for each in opened]
