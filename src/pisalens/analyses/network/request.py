"""The request for study 2's network, and what it shares with that for the sectors."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, ClassVar, TypeVar

from pisalens.analyses.network.settings import PROTOCOLS, NetworkSettings, Pooling
from pisalens.analyses.study import StudyRequest
from pisalens.data.dataset import Dataset
from pisalens.data.loading import Data
from pisalens.engine.request import Running, Takes
from pisalens.errors import InputError, listing
from pisalens.options import Option, option, options_of
from pisalens.present.results import Run

if TYPE_CHECKING:
    from pisalens.analyses.network.study import NetworkStudy

Settings = TypeVar("Settings", bound=Pooling)


@dataclass(frozen=True, kw_only=True)
class PooledStudy(StudyRequest):
    """A study of score and background over all countries together."""

    section: ClassVar[str] = "Network and sectors"

    domain: str | None = option(None, "Another name for `score`.")

    @classmethod
    def repeating(
        cls, earlier: Mapping[str, object], changes: Mapping[str, object]
    ) -> dict[str, object]:
        return super().repeating(
            {**earlier, "score": None} if "domain" in changes else earlier, changes
        )

    def with_domain(self, settings: Settings) -> Settings:
        """Give the settings with `domain` as their score, if it was given."""
        score = self.passed.get("score")
        if self.domain and score and self.domain.lower() != str(score).lower():
            raise InputError(f"`domain` is {self.domain}, but `score` is {score}. Give only one.")
        return replace(settings, score=self.domain) if self.domain else settings

    def record_of(self, cycles: Sequence[Dataset], settings: Pooling) -> Run:
        """Describe a run on one cycle or several, with the score under one name."""
        run = self.record(cycles[-1], settings.values() | {"domain": None})
        if len(cycles) == 1:
            return run
        return replace(
            run,
            # The last cycle's data know only their own year.
            settings={**run.settings, "cycle": self.cycle},
            source=listing(cycle.title for cycle in cycles),
            inputs=tuple(entry for cycle in cycles for entry in cycle.inputs),
            country_names={
                code: name for cycle in cycles for code, name in cycle.country_names.items()
            },
        )


class Network(PooledStudy):
    """Study 2: which countries share a pattern of background and performance.

    There is a network for all, for public and for private schools, and with several cycles for each
    of those.
    """

    views: ClassVar[str] = "pisalens.analyses.network.views:VIEWS"
    takes: ClassVar[Takes] = Takes.SEVERAL

    @classmethod
    def passes(cls) -> Mapping[str, Option]:
        return options_of(NetworkSettings)

    @property
    def preset(self) -> NetworkSettings:
        return self.with_domain(self.preset_from(PROTOCOLS))

    def run(self, data: Sequence[Data], running: Running) -> "NetworkStudy":
        from pisalens.analyses.network.study import network

        settings = self.preset
        cycles = [self.served(each, settings.score, settings.background) for each in data]
        return network(self, cycles, running)
