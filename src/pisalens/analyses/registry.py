"""Every request by its name. One line here makes it a function and a command.

Each is imported only when it is asked for.
"""

from pkgutil import resolve_name
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from pisalens.engine.request import Request

STUDIES = {
    "demo": "pisalens.analyses.report:Demo",
    "report": "pisalens.analyses.report:Report",
    "predictors": "pisalens.analyses.predictors.request:Predictors",
    "tree": "pisalens.analyses.trees.request:Tree",
    "network": "pisalens.analyses.network.request:Network",
    "sectors": "pisalens.analyses.sectors.request:Sectors",
}
STATISTICS = {
    "mean": "pisalens.analyses.moments:Mean",
    "sd": "pisalens.analyses.moments:Sd",
    "percentiles": "pisalens.analyses.percentiles:Percentiles",
    "shares": "pisalens.analyses.shares:Shares",
    "levels": "pisalens.analyses.levels.request:Levels",
    "ranking": "pisalens.analyses.ranking.request:Ranking",
    "correlation": "pisalens.analyses.correlation:Correlation",
    "regress": "pisalens.analyses.regression.request:Regress",
    "multilevel": "pisalens.analyses.multilevel.request:Multilevel",
    "equity": "pisalens.analyses.equity.request:Equity",
    "describe": "pisalens.analyses.description.request:Describe",
    "reliability": "pisalens.analyses.reliability.request:Reliability",
    "decompose": "pisalens.analyses.decomposition.request:Decompose",
    "statistic": "pisalens.analyses.custom:Custom",
    "gap": "pisalens.analyses.gap:Gap",
    "trend": "pisalens.analyses.trend.request:Trend",
}
DATA = {
    "load": "pisalens.analyses.datasets:Load",
    "variables": "pisalens.analyses.datasets:Variables",
    "fetch": "pisalens.analyses.datasets:Fetch",
    "simulate": "pisalens.analyses.datasets:Simulate",
}
RESULTS = {
    "plot": "pisalens.analyses.outputs:Plot",
    "save": "pisalens.analyses.outputs:Save",
    "table": "pisalens.analyses.outputs:Table",
}
SECTIONS = {"Studies": STUDIES, "Statistics": STATISTICS, "Data": DATA, "Results": RESULTS}
PYTHON_ONLY = ("load", "statistic", *RESULTS)
"""Functions that take or give objects, and so have no command."""


def names() -> list[str]:
    return [name for section in SECTIONS.values() for name in section]


def request_class(name: str) -> type["Request"]:
    (place,) = (section[name] for section in SECTIONS.values() if name in section)
    kind: type[Request] = resolve_name(place)
    return kind
