"""How study 1 is shown."""

from pisalens.analyses.papers import BAYIRLI
from pisalens.analyses.predictors.likeness import views as likeness
from pisalens.analyses.predictors.views import (
    accuracy,
    findings,
    importance,
    methods,
    tables,
    what_if,
)
from pisalens.present.views import Views

VIEWS = Views(
    section="What predicts achievement",
    figures={
        "themes": importance.THEMES,
        "country_themes": importance.COUNTRY_THEMES,
        "importance": importance.VARIABLES,
        "country_importance": importance.COUNTRY_VARIABLES,
        "what_if": what_if.FIGURE,
        "accuracy": accuracy.FIGURE,
        "top_against_all": accuracy.TOP_AGAINST_ALL,
        **likeness.FIGURES,
    },
    tables=tables.tables,
    findings=findings.findings,
    methods=methods.methods,
    references=(BAYIRLI,),
)
