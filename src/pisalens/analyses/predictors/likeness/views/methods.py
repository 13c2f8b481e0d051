"""How the countries were compared."""

from collections.abc import Iterator

from pisalens.analyses.predictors.likeness.fitting import BORROWED
from pisalens.analyses.predictors.study import PredictorsStudy
from pisalens.analyses.trees.support import PAIRS, SUPPORTED
from pisalens.analyses.trees.views import scaling_words
from pisalens.design.multiplicity import FALSE_DISCOVERY_RATE
from pisalens.errors import listing

PROFILES = {
    "average": "positive importances, averaged over the models",
    "best": "best model's top importances",
}
DISTANCES = {"js": "Jensen-Shannon distances", "kl": "rows of Kullback-Leibler divergences"}


def methods(study: PredictorsStudy) -> Iterator[str]:
    if study.distances is not None:
        yield from _of_models()
    if study.profile_tree is not None:
        yield from _of_tree(study)
    if study.indicators is not None:
        yield (
            f"That tree was compared with a Ward tree on {listing(study.indicators.columns[2:])} "
            f"({scaling_words(study.run)}) by Baker's gamma and the cophenetic correlation, with "
            "permutation tests."
        )


def _of_models() -> Iterator[str]:
    yield (
        "To compare countries, the score was standardised within each and regressed on the "
        "answers, with an indicator for each missing one. Each fit borrowed all countries' "
        f"students at {BORROWED:.0%} of the weight of its own, and its departure from the pooled "
        f"fit was multiplied by {1 + BORROWED:g} to offset that."
    )
    yield (
        "The distance between two countries is the root mean square difference between their "
        "models' predictions for the same students, on the variables that both asked. The models "
        "were refitted under every replicate and plausible value, which gave each distance's "
        "noise and interval. Pairs were told apart at a false discovery rate of "
        f"{FALSE_DISCOVERY_RATE:.0%}."
    )


def _of_tree(study: PredictorsStudy) -> Iterator[str]:
    settings = study.settings
    support = (
        f"A branch counts as supported if at least {SUPPORTED:.0%} of {2 * PAIRS} half-samples of "
        "the design reproduce it"
    )
    if settings.distance == "models":
        yield (
            "The distances were mapped by metric multidimensional scaling, and clustered by "
            f"Ward's method. {support}, and most pairs of a member and an outsider are told apart."
        )
    else:
        yield (
            f"Each country's {PROFILES[settings.profile]} were normalised into a profile, and "
            f"the profiles clustered by Ward's method on {DISTANCES[settings.distance]}. {support}."
        )
