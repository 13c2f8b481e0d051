"""The request for study 2's network, and what it shares with that for the sectors."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, ClassVar, TypeVar

from pisalens.analyses.network.settings import PROTOCOLS, NetworkSettings, Pooling
from pisalens.analyses.study import StudyRequest
from pisalens.data.countries import select_countries
from pisalens.data.dataset import Dataset
from pisalens.data.loading import Data, open_data
from pisalens.data.options import Loading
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

    def opened(self, data: Sequence[Data]) -> list[Dataset]:
        """Open each cycle, with the chosen countries."""
        raise NotImplementedError

    def check_focus(self, data: Sequence[Data], focus: str) -> None:
        cycles = self.opened(data)
        select_countries([focus], {c: n for own in cycles for c, n in own.country_names.items()})

    def with_domain(self, settings: Settings) -> Settings:
        """Give the settings with `domain` as their score, if it was given."""
        score = self.passed.get("score")
        if self.domain and score and self.domain.lower() != str(score).lower():
            raise InputError(f"`domain` is {self.domain}, but `score` is {score}. Give only one.")
        return replace(settings, score=self.domain) if self.domain else settings

    def with_countries(
        self, cycles: Sequence[Dataset], oecd: Sequence[str] | None = None
    ) -> list[Dataset]:
        """Narrow each cycle to those of the chosen countries that took part in it.

        `oecd` names the members, if each cycle is not to have its own.
        """
        if not self.countries:
            return [*cycles]
        names = {code: name for own in cycles for code, name in own.country_names.items()}
        narrowed = []
        for own in cycles:
            chosen = select_countries(self.countries, names, oecd or own.oecd)
            # A country keeps its name where its code changes.
            wanted = {names[code] for code in chosen}
            if not (held := [code for code in own.countries if names[code] in wanted]):
                raise InputError(
                    f"{own.title} holds none of {listing(chosen)}. Leave that cycle out, or "
                    "choose other `countries`."
                )
            narrowed.append(own.with_options(Loading(countries=held)))
        return narrowed

    def record_of(self, cycles: Sequence[Dataset], settings: Pooling) -> Run:
        """Describe a run on one cycle or several, with the score under one name."""
        run = self.record(cycles[-1], settings.values() | {"domain": None})
        if len(cycles) == 1:
            return run
        # The last cycle's data know only their own year and countries.
        countries = self.countries or run.settings["countries"]
        return replace(
            run,
            settings={**run.settings, "cycle": self.cycle, "countries": countries},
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
        cycles = [
            self.served_from(each, settings.score, settings.background)
            for each in self.opened(data)
        ]
        return network(self, cycles, running)

    def opened(self, data: Sequence[Data]) -> list[Dataset]:
        if len(data) == 1:
            return [open_data(data[0], self.loading)]
        whole = replace(self.loading, countries=None)
        return self.with_countries([open_data(each, whole) for each in data])
