"""How the likeness of countries is shown, as a part of study 1."""

from pisalens.analyses.predictors.likeness.views import country_map, dendrograms, divergence, pairs
from pisalens.analyses.predictors.likeness.views.findings import findings
from pisalens.analyses.predictors.likeness.views.methods import methods
from pisalens.analyses.predictors.likeness.views.tables import tables

__all__ = ["FIGURES", "findings", "methods", "tables"]

FIGURES = {
    "country_map": country_map.FIGURE,
    "neighbours": pairs.NEIGHBOURS,
    "differences": pairs.DIFFERENCES,
    "divergence": divergence.FIGURE,
    "transfer": pairs.TRANSFER,
    "profile_tree": dendrograms.PROFILES,
    "tanglegram": dendrograms.TANGLEGRAM,
}
