"""The tree of the countries' distances, and the groups in it."""

from collections.abc import Iterator

from pisalens.analyses.predictors.picking import findings_of
from pisalens.analyses.predictors.reading import alike
from pisalens.analyses.predictors.study import PredictorsStudy
from pisalens.analyses.trees.support import SUPPORTED
from pisalens.analyses.trees.views.dendrogram import HOW_TO_READ, dendrogram
from pisalens.errors import listing
from pisalens.present.atlas import Atlas
from pisalens.present.figures.base import Chart, Figure
from pisalens.present.sentences import capitalised

RELIABLE = "smallest_supported_group"
MOST_LISTED = 12


def _members(study: PredictorsStudy, column: str) -> dict[int, list[str]]:
    assert study.groups is not None, "Nothing is drawn or written without a tree."
    rows = study.groups.drop_nulls(column).group_by(column).agg("country")
    return dict(sorted(rows.iter_rows()))


def _is_cut_by_request(study: PredictorsStudy) -> bool:
    return sorted(_members(study, "group").values()) != sorted(_members(study, RELIABLE).values())


def named_groups(study: PredictorsStudy) -> dict[str, list[str]]:
    """Give the groups that the tree colours, under the names in its legend."""
    assert study.groups is not None, "Nothing is drawn or written without a tree."
    supported = set(study.groups.filter("supported")["country"])
    return {
        f"Group {number}{'' if codes[0] in supported else ' (could be chance)'}": codes
        for number, codes in _members(study, "group").items()
    }


def draw(study: PredictorsStudy, atlas: Atlas) -> Chart | None:
    if study.profile_tree is None or study.groups is None:
        return None
    dotted = [*_members(study, RELIABLE).values()] if _is_cut_by_request(study) else []
    return dendrogram(study.profile_tree, named_groups(study), atlas, dotted=dotted)


def caption(study: PredictorsStudy) -> str:
    reliable = f"at least {SUPPORTED:.0%} of repeats with half of the schools find it again"
    if not _is_cut_by_request(study):
        rest = f"A group is coloured if {reliable}; grey branches could be chance."
        if not _members(study, RELIABLE):
            rest = "No branch here holds up well in repeats with half of the schools."
    else:
        rest = "Colours show the tree cut into as many groups as were asked for."
        if _members(study, RELIABLE):
            rest += f" A dot marks a reliable group: {reliable}."
    return (
        f"{HOW_TO_READ} in what predicts achievement. A tree joins whole branches, so a country's "
        f"very nearest can lie in another. {rest}"
    )


def findings(study: PredictorsStudy, atlas: Atlas, code: str | None) -> Iterator[str]:
    assert study.groups is not None
    groups, everyone = [*_members(study, RELIABLE).values()], study.groups["country"]
    widest: list[str] = max(groups, key=len, default=[])
    if not groups and code:
        name = atlas.in_a_sentence(code)
        yield f"By its predictors, {name} is in no reliable group, nor is any other country."
    elif not groups:
        yield "No group of countries stands reliably apart by its predictors."
    elif len(widest) > max(2 * len(everyone) / 3, 3):
        # So wide a branch shows who is outside it, and not that its members are alike.
        outside = atlas.listed(set(everyone).difference(widest), MOST_LISTED)
        among = f", which include {atlas.in_a_sentence(code)}" if code in widest else ""
        yield f"The tree reliably parts {outside} from the other {len(widest)}{among}."
    elif code:
        yield _own_group(study, groups, atlas, code)
    elif len(widest) > MOST_LISTED:
        sizes = listing(sorted(map(len, groups), reverse=True))
        what = "reliable groups" if len(groups) > 1 else "one reliable group"
        yield f"The tree has {what} of {sizes} countries."
    elif telling := [each for each in groups if tuple(each) not in alike.overlapping(study)]:
        named = "; ".join(atlas.listed(each, MOST_LISTED) for each in telling)
        yield f"The tree reliably groups these countries: {named}."
    else:
        yield "The only reliable groups are of a country and its own region."
    if code and _is_cut_by_request(study):
        number = study.groups.filter(country=code)["group"].item()
        yield f"In the cut that was asked for, {atlas.in_a_sentence(code)} is in group {number}."


def _own_group(study: PredictorsStudy, groups: list[list[str]], atlas: Atlas, code: str) -> str:
    name = atlas.in_a_sentence(code)
    others = [other for group in groups if code in group for other in group if other != code]
    if len(others) > MOST_LISTED:
        return f"The tree reliably groups {name} with the {len(others)} others on its branch."
    if peers := [other for other in others if (code, other) not in alike.overlapping(study)]:
        return f"The tree reliably groups {name} with {atlas.listed(peers, MOST_LISTED)}."
    if others:
        return f"The tree reliably groups {name} only with {atlas.listed(others)}."
    return capitalised(f"{name} is in none of the reliable groups.")


FIGURE = Figure(
    "Do the countries fall into groups by their predictors?",
    caption,
    draw,
    findings=findings_of(findings, lambda study: study.groups is not None, alike.not_compared),
    has_narrow_layout=True,
)
