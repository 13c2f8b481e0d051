"""How study 1 is shown when the score is its outcome."""

from dataclasses import replace

from pisalens.analyses.predictors.likeness import views as likeness
from pisalens.analyses.predictors.score.views import explained, methods, shifts, tables
from pisalens.analyses.predictors.views import VIEWS as THRESHOLD_VIEWS

_SHARED = THRESHOLD_VIEWS.figures
VIEWS = replace(
    THRESHOLD_VIEWS,
    figures={
        "r2": explained.FIGURE,
        "country_importance": _SHARED["country_importance"],
        "dependence": _SHARED["what_if"],
        **{
            name: _SHARED[name]
            for name in ("importance", "country_themes", "themes", "importance_by_model")
        },
        "attributions": shifts.ATTRIBUTIONS,
        "country_attributions": shifts.COUNTRY_ATTRIBUTIONS,
        "summary": shifts.SUMMARY,
        "interactions": shifts.INTERACTIONS,
        "top_against_all": _SHARED["top_against_all"],
        "non_response": _SHARED["non_response"],
        **likeness.FIGURES,
    },
    tables=tables.tables,
    methods=methods.methods,
)
