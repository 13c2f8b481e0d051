"""The request for study 2's network, and what it shares with that for the sectors."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, ClassVar

from pisalens.analyses.network.settings import PROTOCOLS, NetworkSettings
from pisalens.analyses.study import StudyRequest
from pisalens.data.dataset import Dataset
from pisalens.data.loading import Data
from pisalens.engine.request import Running, Takes
from pisalens.errors import InputError
from pisalens.options import Option, option, options_of

if TYPE_CHECKING:
    from pisalens.analyses.network.study import NetworkStudy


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

    @property
    def preset(self) -> NetworkSettings:
        settings, score = self.preset_from(PROTOCOLS), self.passed.get("score")
        if self.domain and score and self.domain.lower() != str(score).lower():
            raise InputError(f"`domain` is {self.domain}, but `score` is {score}. Give only one.")
        return replace(settings, score=self.domain) if self.domain else settings

    @property
    def resolved(self) -> dict[str, object]:
        """Its settings as the record keeps them, with the score under one name."""
        return {name: getattr(self.preset, name) for name in self.passes()} | {"domain": None}

    def open(self, data: Data) -> Dataset:
        return self.served(data, self.preset.score, self.preset.background)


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

    def run(self, data: Sequence[Data], running: Running) -> "NetworkStudy":
        from pisalens.analyses.network.study import network

        return network(self, [self.open(each) for each in data], running)
