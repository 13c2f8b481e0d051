"""`report` and `demo`: a list of requests, of which each that the data support is run in turn."""

import tempfile
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import ClassVar, TypeVar, cast

from pisalens.analyses import registry
from pisalens.analyses.datasets import Simulate
from pisalens.analyses.network.request import Network, PooledStudy
from pisalens.analyses.note.opening import several_cycles
from pisalens.analyses.outputs import Save
from pisalens.analyses.predictors.request import Predictors, with_later_settings
from pisalens.analyses.sectors.request import JOINING_CYCLES, Sectors, with_first_adjustment
from pisalens.analyses.statistic import Statistic
from pisalens.analyses.study import StudyRequest
from pisalens.analyses.trend.opening import parts_of
from pisalens.analyses.trend.request import Trend
from pisalens.data.dataset import Dataset
from pisalens.data.loading import Data, open_data, serving
from pisalens.data.scope import DataScope
from pisalens.engine.request import Request, Running, Takes
from pisalens.errors import InputError, UnsupportedError
from pisalens.language.nodes import split_expressions
from pisalens.language.variable import Variable, stored_behind
from pisalens.options import Names, Option, option, options_of
from pisalens.present.report import Chapter, Document, Part

Kind = TypeVar("Kind", bound=Request)
PARTS = {
    "ranking": "Ranking",
    "levels": "Proficiency levels",
    "equity": "Equity",
    "predictors": "Predictors",
    "network": "Patterns of background and scores",
    "sectors": "Public and private schools",
}
"""The requests of each chapter, with what to call one that has to be left out."""
NOTE = "The note on several cycles"


@dataclass(frozen=True, kw_only=True)
class Report(StudyRequest):
    """The main job: the overview, both studies and the sectors in one report.

    A part that the data cannot support is left out, and the report says why. The data of several
    cycles give a note on one country instead: where it stands, what changed and for whom, as a page
    and as a Word document.
    """

    takes: ClassVar[Takes] = Takes.SEVERAL
    runs_with: ClassVar[tuple[str, ...]] = ("jobs", "scheduler", "out", "figures")

    domain: Names = option(None, "A score such as math, read or cil; several of them; or all.")
    focus: str | None = option(
        None, "A country to highlight and to write the findings about, or that of the note."
    )

    @classmethod
    def passes(cls) -> Mapping[str, Option]:
        studies = (k for k in map(registry.request_class, PARTS) if issubclass(k, StudyRequest))
        options = {name: each for kind in studies for name, each in kind.options().items()}
        joining = options_of(Trend)
        return options | {name: replace(joining[name], section=NOTE) for name in JOINING_CYCLES}

    @classmethod
    def repeating(
        cls, earlier: Mapping[str, object], changes: Mapping[str, object]
    ) -> dict[str, object]:
        return super().repeating(
            with_later_settings(with_first_adjustment(earlier), changes), changes
        )

    def run(self, data: Sequence[Data], running: Running) -> Document:
        if running.out is not None:
            Save.check(running.out, running.figures)
        parts = parts_of(data)
        if cycles := several_cycles(parts, self.loading):
            from pisalens.analyses.note.composing import country_note

            report = country_note(self, cycles, running)
        else:
            report = self._of_one_cycle(parts[0] if len(parts) == 1 else parts, running)
        if running.out is not None:
            Save(result=report, out=running.out, figures=running.figures).run([], running)
        return report

    def _of_one_cycle(self, data: Data, running: Running) -> Document:
        for name in (name for name in JOINING_CYCLES if name in self.passed):
            raise InputError(f"`{name}` joins cycles. Give the data of each, or leave it out.")
        presets = {
            **self.study(Predictors, None).preset.values(),
            **self.study(Network, None).preset.values(),
            **self.study(Sectors, None).preset.values(),
        }
        opened = open_data(data, self.loading)
        datasets = {text: serving(opened, text) for text in self.domains(opened)}
        scores = {text: DataScope(own).variable(text) for text, own in datasets.items()}
        first = next(iter(datasets.values()))
        self.read_ahead(first, [*scores.values()])
        run = self.record(first, {**presets, "domain": [score.name for score in scores.values()]})
        report = Document.of(Document(run, ()), self.focus)

        chapters: list[Chapter] = []
        left_out = []
        for text, score in scores.items():
            parts = []
            for request in self.requests(score.name, is_first=not chapters):
                try:
                    parts.append(request.run([datasets[text]], running))
                except UnsupportedError as error:
                    left_out.append(f"{PARTS[request.command()]}: {error}")
            chapters.append(Chapter(score.name, score.title, tuple(cast(list[Part], parts))))
        if not any(chapter.parts for chapter in chapters):
            raise UnsupportedError(left_out[0])
        return replace(report, chapters=tuple(chapters), left_out=tuple(dict.fromkeys(left_out)))

    def requests(self, domain: str, *, is_first: bool) -> list[Request]:
        """List the parts of one domain's chapter."""
        own_score = self.study(Network, None).preset.score
        requests: list[Request] = []
        for kind in map(registry.request_class, PARTS):
            if issubclass(kind, Statistic):
                requests.append(kind.from_settings({"variable": domain, "where": self.where}))
            elif not (own_score and issubclass(kind, PooledStudy)):
                requests.append(self.study(kind, domain))
            elif is_first:  # A score of study 2's own, such as points, is that of every domain.
                requests.append(self.study(kind, None))
        return requests

    def study(self, kind: type[Kind], domain: str | None) -> Kind:
        """Make a study's request, with those of the settings that are its own."""
        shared = {"protocol": self.protocol, "where": self.where, "seed": self.seed}
        own = {name: value for name, value in self.passed.items() if name in kind.options()}
        return kind.from_settings({**shared, **own, "domain": domain})

    def domains(self, data: Dataset) -> list[str]:
        """List the domains that get a chapter."""
        every = [*data.by_domain] or data.domains
        named = split_expressions(self.domain)
        if [text.lower() for text in named] == ["all"]:
            named = every
        return [*named] or [data.main_score]

    def read_ahead(self, data: Dataset, scores: list[Variable]) -> None:
        """Read the file once for all parts, and check every name before the long work."""
        from pisalens.analyses.equity.inclusion import ISCED_COLUMNS
        from pisalens.analyses.predictors.models.choosing import choose_models
        from pisalens.analyses.predictors.selection import choose_variables
        from pisalens.analyses.sectors.grades import read_grades

        predictors, pooling = self.study(Predictors, None), self.study(Network, None).preset
        choose_models(predictors.models, predictors.grid, predictors.outcome == "score")
        data = predictors.served(data, scores[0].name, *split_expressions(predictors.variables))
        scope, variables = DataScope(data), [*scores]
        with suppress(UnsupportedError):
            names = (predictors.variables, predictors.exclude)
            variables += choose_variables(scope, data, *names, predictors.preset.derived)[0]
        with suppress(UnsupportedError):
            variables += map(scope.variable, filter(None, (pooling.background, pooling.score)))
        also = ["sex", "sector", "escs_quarter", *ISCED_COLUMNS]
        variables += DataScope(data, [*also, self.where]).mentioned
        stored = [variable.name for variable in stored_behind(variables) if data.has(variable.name)]
        data.read([*stored, *data.design_columns])
        if "grades" in self.passed:
            read_grades(self.passed["grades"], data.country_names)


class Demo(Report):
    """A report on twelve simulated countries in three planted groups, to see what pisalens does."""

    takes: ClassVar[Takes] = Takes.NO_DATA

    @classmethod
    def recorded_as(cls) -> str:
        return Report.command()

    def run(self, data: Sequence[Data], running: Running) -> Document:
        with tempfile.TemporaryDirectory() as folder:
            Simulate(folder=folder, students=2400, seed=self.seed).run([], running)
            return Report.from_settings(self.settings()).run([folder], running)
