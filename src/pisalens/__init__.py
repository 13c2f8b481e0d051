"""Survey statistics, predictors of achievement and country clusters from PISA microdata."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from pisalens._version import __version__ as __version__
from pisalens.errors import InputError as InputError

if TYPE_CHECKING:
    from pisalens.data.dataset import Dataset as Dataset
    from pisalens.data.fetching import fetch as fetch
    from pisalens.data.loading import load as load
    from pisalens.data.search import variables as variables
    from pisalens.data.simulation import simulate as simulate
    from pisalens.pipeline import demo as demo
    from pisalens.pipeline import report as report
    from pisalens.present.plotting import plot as plot
    from pisalens.present.saving import save as save
    from pisalens.studies.network.study import network as network
    from pisalens.studies.predictors.study import predictors as predictors
    from pisalens.studies.sectors.study import sectors as sectors
    from pisalens.studies.trees.indicators import tree as tree
    from pisalens.survey.correlation import correlation as correlation
    from pisalens.survey.custom import statistic as statistic
    from pisalens.survey.equity import equity as equity
    from pisalens.survey.gap import gap as gap
    from pisalens.survey.levels import levels as levels
    from pisalens.survey.moments import mean as mean
    from pisalens.survey.moments import sd as sd
    from pisalens.survey.percentiles import percentiles as percentiles
    from pisalens.survey.ranking import ranking as ranking
    from pisalens.survey.regression import regress as regress
    from pisalens.survey.result import Result as Result
    from pisalens.survey.shares import shares as shares
    from pisalens.survey.trend import trend as trend

# Each name is imported on first use, so that `mean` never pays for numba or the plotting libraries.
_MODULES = {
    "Dataset": "data.dataset",
    "Result": "survey.result",
    "correlation": "survey.correlation",
    "demo": "pipeline",
    "equity": "survey.equity",
    "fetch": "data.fetching",
    "gap": "survey.gap",
    "levels": "survey.levels",
    "load": "data.loading",
    "mean": "survey.moments",
    "network": "studies.network.study",
    "percentiles": "survey.percentiles",
    "plot": "present.plotting",
    "predictors": "studies.predictors.study",
    "ranking": "survey.ranking",
    "regress": "survey.regression",
    "report": "pipeline",
    "save": "present.saving",
    "sd": "survey.moments",
    "sectors": "studies.sectors.study",
    "shares": "survey.shares",
    "simulate": "data.simulation",
    "statistic": "survey.custom",
    "tree": "studies.trees.indicators",
    "trend": "survey.trend",
    "variables": "data.search",
}

__all__ = ["InputError"]
__all__ += _MODULES


def __getattr__(name: str) -> Any:
    if name not in _MODULES:
        raise AttributeError(f"module 'pisalens' has no attribute {name!r}")
    return getattr(import_module(f"pisalens.{_MODULES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
