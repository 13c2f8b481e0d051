"""The findings on which countries are alike."""

from collections.abc import Iterator

from pisalens.analyses.predictors.study import PredictorsStudy
from pisalens.present.atlas import Atlas


def findings(study: PredictorsStudy, atlas: Atlas) -> Iterator[str]:
    code = atlas.sole_country
    if study.groups is None or study.tree_comparison is None:
        return
    groups = [
        part["country"].to_list()
        for part in study.groups.drop_nulls("smallest_supported_group").partition_by(
            "smallest_supported_group"
        )
    ]
    if not groups:
        yield (
            "No group of countries is reliably alike in what predicts achievement: another "
            "sample would give another tree."
        )
    elif code:
        peers = [other for group in groups if code in group for other in group if other != code]
        yield (
            f"In what predicts achievement, {atlas.name(code)} is reliably like "
            f"{atlas.listed(peers) or 'no other country'}."
        )
    else:
        yield (
            "Each of these groups is reliably alike in what predicts achievement: "
            f"{'; '.join(atlas.listed(group) for group in groups)}."
        )
    for gamma, p_value in (
        study.tree_comparison.filter(measure="bakers_gamma")
        .select("estimate", "p_value")
        .iter_rows()
    ):
        if p_value < 0.05:
            yield (
                "Countries that are alike in their predictors tend to be alike "
                f"socio-economically (Baker's gamma {gamma:.2f}, p = {p_value:.2g})."
            )
