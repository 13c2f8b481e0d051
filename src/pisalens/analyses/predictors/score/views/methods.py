"""The methods for the score, from the settings that were used."""

from collections.abc import Iterator

from pisalens.analyses.predictors.likeness import views as likeness
from pisalens.analyses.predictors.study import PredictorsStudy
from pisalens.analyses.predictors.uncertainty import PERMUTATION_ALLOWANCE, SCORE_TUNING_ALLOWANCE
from pisalens.analyses.predictors.views import methods as shared
from pisalens.engine.sample import FEWEST_SCHOOLS, FEWEST_STUDENTS


def methods(study: PredictorsStudy) -> Iterator[str]:
    settings = study.settings
    yield (
        f"In each country, students' scores in {study.domain_in_a_sentence} were predicted "
        f"{shared.variables_and_models(study)}."
    )
    weighted = "survey-weighted" if settings.weighted else "unweighted"
    yield f"The fits, R² and the root mean squared error (RMSE) are {weighted}."
    yield from shared.choices(study, ("splits", "missing", "unit", "refit"))
    yield (
        "Metrics and importance were averaged over the plausible values under every replicate "
        "weight. Replicates do not vary the training, so their variance was multiplied by between "
        "1, for a clear gain in R², and 2, for none, and for permutation importance by between "
        f"{PERMUTATION_ALLOWANCE} and {2 * PERMUTATION_ALLOWANCE}. That of R² and RMSE was "
        f"multiplied by a further {SCORE_TUNING_ALLOWANCE}, to allow for the tuning."
    )
    yield (
        "SHAP values are those of the held-out students: a term less its mean for ridge "
        "regression, and path-dependent TreeSHAP on the training weights for boosted trees, which "
        "also give SHAP interaction values. The part of a variable's value that comes from "
        "answering at all counts as non-response."
    )
    yield (
        "Their intervals add three variances: of the replicate weights, of the plausible values, "
        f"and of a jackknife over the {settings.folds} folds' models on the same students. They "
        "use t with Satterthwaite's degrees of freedom. Mean values by answer leave out those of "
        f"under {FEWEST_STUDENTS} students or {FEWEST_SCHOOLS} schools."
    )
    yield from shared.how_read(study)
    yield (
        "A useless variable also gets SHAP values, so they alone are no evidence that a variable "
        "or a pair matters."
    )
    yield from likeness.methods(study)
