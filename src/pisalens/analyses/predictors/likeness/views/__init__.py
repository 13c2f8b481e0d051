"""How the likeness of countries is shown, as a part of study 1."""

from dataclasses import replace

from pisalens.analyses.predictors.likeness.views import (
    country_map,
    differences,
    divergence,
    groups,
    nearest,
    tanglegram,
    transfer,
)
from pisalens.analyses.predictors.likeness.views.methods import methods
from pisalens.analyses.predictors.likeness.views.tables import SECTION, tables

__all__ = ["FIGURES", "methods", "tables"]

FIGURES = {
    name: replace(figure, section=SECTION)
    for name, figure in {
        "neighbours": nearest.FIGURE,
        "differences": differences.FIGURE,
        "country_map": country_map.FIGURE,
        "profile_tree": groups.FIGURE,
        "divergence": divergence.FIGURE,
        "transfer": transfer.FIGURE,
        "tanglegram": tanglegram.FIGURE,
    }.items()
}
