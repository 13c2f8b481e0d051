"""How the countries were compared."""

from collections.abc import Iterator

from pisalens.analyses.predictors.profiles import PAIRS, SUPPORTED
from pisalens.analyses.predictors.study import PredictorsStudy
from pisalens.analyses.trees.views import scaling_words
from pisalens.errors import listing

PROFILES = {
    "average": "positive importances, averaged over the models",
    "best": "best model's top importances",
}
DISTANCES = {"js": "Jensen-Shannon distances", "kl": "rows of Kullback-Leibler divergences"}


def methods(study: PredictorsStudy) -> Iterator[str]:
    settings = study.settings
    if study.profile_tree is not None:
        yield (
            f"Each country's {PROFILES[settings.profile]} were normalised into a profile, and "
            f"the profiles clustered by Ward's method on {DISTANCES[settings.distance]}. A "
            f"branch counts as supported if at least {SUPPORTED:.0%} of {2 * PAIRS} half-samples "
            "of the design reproduce it."
        )
    if study.indicators is not None:
        yield (
            f"That tree was compared with a Ward tree on {listing(study.indicators.columns[2:])} "
            f"({scaling_words(study.run)}) by Baker's gamma and the cophenetic correlation, with "
            "permutation tests."
        )
