"""How study 1 is shown."""

from pisalens.analyses.papers import BAYIRLI
from pisalens.analyses.predictors.likeness import views as likeness
from pisalens.analyses.predictors.views import (
    accuracy,
    by_model,
    importance,
    methods,
    non_response,
    tables,
    themes,
    what_if,
)
from pisalens.present.views import Views

VIEWS = Views(
    section="What predicts achievement",
    figures={
        "country_importance": importance.STRONGEST,
        "what_if": what_if.FIGURE,
        "importance": importance.BY_COUNTRY,
        "country_themes": themes.STRONGEST,
        "themes": themes.BY_COUNTRY,
        "accuracy": accuracy.FIGURE,
        "importance_by_model": by_model.FIGURE,
        "top_against_all": accuracy.TOP_AGAINST_ALL,
        "non_response": non_response.FIGURE,
        **likeness.FIGURES,
    },
    tables=tables.tables,
    methods=methods.methods,
    references=(BAYIRLI,),
)
