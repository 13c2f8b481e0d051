"""The request for study 1."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, ClassVar, Literal

from pisalens.analyses.predictors.models import SearchGrid
from pisalens.analyses.predictors.settings import PROTOCOLS, PredictorSettings
from pisalens.analyses.study import StudyRequest, as_first_released
from pisalens.analyses.trees.request import Treeing
from pisalens.data.loading import Data
from pisalens.engine.request import Running
from pisalens.errors import InputError
from pisalens.language.nodes import split_expressions
from pisalens.options import Names, Option, option, options_of

if TYPE_CHECKING:
    from pisalens.analyses.predictors.study import PredictorsStudy

SCORING = "pisalens.analyses.predictors.scoring:score_split"
"""The function of the study's tasks."""
ONLY_FOR_THRESHOLD = (
    "protocol",
    "threshold",
    "balance",
    "splits",
    "intervals",
    "unit",
    "population",
)


def with_later_settings(
    earlier: Mapping[str, object], changes: Mapping[str, object]
) -> Mapping[str, object]:
    """Turn off what came after version 0.1.0, in a record of that version."""
    if changes.get("outcome") == "score":
        return earlier  # It has no equal classes, and no run of that version had it.
    return as_first_released(earlier, PredictorSettings, {"refit": False, "population": False})


@dataclass(frozen=True, kw_only=True)
class Predictors(StudyRequest, Treeing):
    """Study 1: what predicts achievement in each country, and which countries are alike in that."""

    views: ClassVar[str] = "pisalens.analyses.predictors.views:VIEWS"
    section: ClassVar[str] = "What predicts"

    domain: str | None = option(
        None, "A score, such as math, read or cil; the survey's first by default."
    )
    variables: Names = option(
        None, "The predictors or expressions; * is a wildcard, and default the cycle's own set."
    )
    exclude: Names = option(None, "Predictors to leave out.")
    themes: Mapping[str, Names] | None = option(
        None, "Each theme's predictors, in place of the cycle's own themes.", is_python_only=True
    )
    outcome: Literal["threshold", "score"] = option(
        "threshold", "What to predict: who reaches the threshold, or the score itself."
    )
    threshold: float | str | None = option(
        None,
        "A score, a level such as level2, or median; by default the international average.",
    )
    models: object = option(
        None,
        "Some of lr, rf, svm and gb; by default lr,rf,svm, or lr,gb for the score. Python also "
        "takes scikit-learn's classifiers.",
    )
    grid: Mapping[str, SearchGrid] | None = option(
        None, "By model, the values to try for each of its settings.", is_python_only=True
    )
    indicators: object = option(
        None,
        "Indicator files, or paper; by default, the countries' own socio-economic index.",
        takes_several=True,
    )

    @classmethod
    def passes(cls) -> Mapping[str, Option]:
        return options_of(PredictorSettings)

    @classmethod
    def repeating(
        cls, earlier: Mapping[str, object], changes: Mapping[str, object]
    ) -> dict[str, object]:
        return super().repeating(with_later_settings(earlier, changes), changes)

    @property
    def preset(self) -> PredictorSettings:
        settings = self.preset_from(PROTOCOLS)
        if self.outcome == "score":
            self._check_score(settings)
        return settings

    def _check_score(self, settings: PredictorSettings) -> None:
        """Refuse what only has a meaning for two classes."""
        given = {"protocol": self.protocol, "threshold": self.threshold, **settings.values()}
        usual = {"protocol": "survey", "threshold": None, **PredictorSettings().values()}
        for name in ONLY_FOR_THRESHOLD:
            if given[name] != usual[name]:
                raise InputError(
                    f"`{name}` is {given[name]}, which does not go with the score as the outcome. "
                    f"Leave out `{name}` or `outcome`."
                )

    def run(self, data: Sequence[Data], running: Running) -> "PredictorsStudy":
        from pisalens.analyses.predictors.models.choosing import choose_models
        from pisalens.engine.tasks import start_workers

        models = choose_models(self.models, self.grid, self.outcome == "score")
        start_workers(SCORING, self.preset.folds * len(models), running.jobs, running.scheduler)
        # They load the solvers while this process loads the study and its data.
        from pisalens.analyses.predictors.study import predictors

        opened = self.served(data[0], self.domain, *split_expressions(self.variables))
        return predictors(self, opened, running)
