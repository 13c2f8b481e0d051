"""How study 1 is shown when the score is its outcome."""

from dataclasses import replace

from pisalens.analyses.predictors.likeness import views as likeness
from pisalens.analyses.predictors.score.views import figures, findings, methods, tables
from pisalens.analyses.predictors.views import VIEWS as THRESHOLD_VIEWS
from pisalens.present.figures.base import Figure


def _in_terms_of_r2(name: str) -> Figure:
    """These figures draw whichever measure the study has, but their captions name accuracy."""
    figure = THRESHOLD_VIEWS.figures[name]
    return replace(figure, caption=str(figure.caption).replace("accuracy", "R²"))


VIEWS = replace(
    THRESHOLD_VIEWS,
    figures={
        "r2": figures.R2,
        **{
            name: _in_terms_of_r2(name)
            for name in ("themes", "country_themes", "importance", "country_importance")
        },
        "attributions": figures.ATTRIBUTIONS,
        "country_attributions": figures.COUNTRY_ATTRIBUTIONS,
        "summary": figures.SUMMARY,
        "dependence": figures.DEPENDENCE,
        "interactions": figures.INTERACTIONS,
        "top_against_all": _in_terms_of_r2("top_against_all"),
        **likeness.FIGURES,
    },
    tables=tables.tables,
    findings=findings.findings,
    methods=methods.methods,
)
