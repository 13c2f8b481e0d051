"""The network's method, in words fit for a paper."""

from collections.abc import Iterator

from pisalens.analyses.network.description import NEAR_AVERAGE
from pisalens.analyses.network.study import NetworkStudy
from pisalens.analyses.network.views.places import STABLE


def methods(study: NetworkStudy) -> Iterator[str]:
    settings, seed = study.settings, study.run.settings["seed"]
    weighting = {
        "equal": "equally",
        "sample": "by its sample size",
        "population": "by its population",
    }
    resampling = {
        "design": "of the survey design and the plausible values",
        "students": "of students in proportion to their weights",
    }
    reference = {
        "full": "the full sample's",
        "typical": "that of the resample nearest to the others",
    }
    yield (
        f"Following Neuman (2022), scores ({study.domain_label}) and background "
        f"({study.background_label}) were each cut at {study.networks['quantiles'][0]} pooled "
        f"quantiles, each country counting {weighting[settings.weighting]}. A country was "
        "linked to each cell in which its share of students exceeds the pool's, by that excess, "
        "and the network clustered with two-level Infomap (Edler, Holmgren and Rosvall; best of "
        f"{settings.trials} trials). The partition shown is "
        f"{reference[settings.reference]}. Over {settings.resamples} resamples "
        f"{resampling[settings.resampling]} (seed {seed}), a cluster's support is "
        f"the share with a module within a Jaccard distance of {settings.tau}, and a country's "
        "or cell's is the share that put it in the best-matching module. A finding names a "
        f"country only if both supports are at least {STABLE}, and it keeps its cluster under each "
        "of three weightings and with two quantiles more or fewer; a cluster that merges into "
        "another, or the smaller part of one that splits, is not kept. A cluster is described as "
        "above or below average only if every member's mean lies on that side of the pool's, by "
        f"more than {NEAR_AVERAGE} of a standard deviation, and as mixed if they lie on both "
        "sides. These means are of the students whose background is known."
    )
