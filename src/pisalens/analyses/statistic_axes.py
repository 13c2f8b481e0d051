"""What each statistic's terms are called in plain words, and what they ask of a figure's axes.

`gap` and `trend` show any statistic, so they look its terms up here too.
"""

import re
from collections.abc import Sequence

import polars as pl

from pisalens.analyses.equity.inclusion import BETWEEN_SCHOOLS, SOCIAL_INCLUSION
from pisalens.analyses.equity.request import GAP, MEAN_OF_ALL, QUARTERS
from pisalens.analyses.multilevel import terms as two_levels
from pisalens.analyses.regression.term_names import KINDS, R2, R2_WITHIN
from pisalens.present.manuscript.names import TIMES
from pisalens.present.results import Result
from pisalens.present.sentences import capitalised, ordinal
from pisalens.present.terms import (
    NO_TERM,
    PERCENT,
    Axes,
    Topic,
    Unit,
    Wording,
    one_by_one,
    own_words,
)

_PERCENTILE = re.compile(r"p(\d+(?:\.\d+)?)")
_KEY_PERCENTILES = ("p10", "p50", "p90")
_OR_ABOVE = " or above"
_CATEGORY = re.compile(r"([^\[]+)\[(.*)\]", re.DOTALL)
_COLON = re.compile(r":(?![^\[]*\])")
"""A colon that is not within a category's label."""


def percentile_words(term: str, unit: Unit) -> Wording:
    if found := _PERCENTILE.fullmatch(term):
        label = f"{ordinal(float(found[1]))} percentile"
        return Wording(label, f"the {label}", unit, is_key=term in _KEY_PERCENTILES)
    if term == "p90 - p10":
        phrase = "the spread from the 10th to the 90th percentile"
        return Wording("Spread, 10th to 90th percentile", phrase, unit, is_key=False)
    return own_words(term, unit)


def _share_words(term: str, unit: Unit) -> Wording:
    return Wording(term, f"the share in “{term}”", PERCENT)


def _correlation_words(term: str, unit: Unit) -> Wording:
    return Wording(f"{term.title()}'s correlation", "the correlation")


def _level_words(terms: Sequence[str], topic: Topic) -> dict[str, Wording]:
    """Single out the shares below the baseline and at the top, and give the top level only once."""
    words = {}
    for term in terms:
        where = {"Below": "b", "From": "in the band f"}.get(term.partition(" ")[0])
        phrase = f"the share {where}{term[1:]}" if where else f"the share at {term}"
        words[term] = Wording(term, phrase, PERCENT)
    if not (terms and terms[-1].endswith(_OR_ABOVE)):
        return words  # The bounds are the user's own.
    low, top = [term for term in terms if term.startswith("Below ")][-1], terms[-1]
    if [term for term in terms[:-1] if term != low][-1] == top.removesuffix(_OR_ABOVE):
        top = top.removesuffix(_OR_ABOVE)
        del words[terms[-1]]
    keys = {
        low: Wording(
            f"{low} (low performers)", f"the share of low performers (b{low[1:]})", PERCENT
        ),
        top: Wording(f"{top} (top performers)", f"the share of top performers ({top})", PERCENT),
    }
    return {term: own._replace(is_key=False) for term, own in words.items()} | keys


def _equity_words(term: str, unit: Unit) -> Wording:
    if term in QUARTERS:
        label = QUARTER_NAMES[term]
        return Wording(label, f"the mean of the {label.lower()}", unit, is_key=False)
    if term == MEAN_OF_ALL:
        return own_words("mean", unit)._replace(is_key=False)
    apart = unit._replace(of_level=unit.of_difference)
    label, own_unit, is_key = {
        GAP: ("gap between the most and least advantaged quarters", apart, True),
        "slope": ("rise per unit of background", apart, False),
        "strength": ("share of score differences that goes with background", PERCENT, True),
        "resilient": ("share of the least advantaged who score in the top quarter", PERCENT, False),
        BETWEEN_SCHOOLS: ("share of score differences between schools", PERCENT, False),
        SOCIAL_INCLUSION: ("share of background differences within schools", PERCENT, False),
        "isolation": ("isolation of the least advantaged quarter", Unit(), False),
    }[term]
    return Wording(capitalised(label), f"the {label}", own_unit, is_key)


QUARTER_NAMES = dict(
    zip(
        QUARTERS,
        ("Least advantaged quarter", "Second quarter", "Third quarter", "Most advantaged quarter"),
        strict=True,
    )
)
_OF_THE_MODEL = {
    R2: ("share of differences explained (R²)", Unit()),
    R2_WITHIN: ("share of differences explained within groups (R²)", Unit()),
    two_levels.BETWEEN: ("variance between schools", Unit()),
    two_levels.WITHIN: ("variance within schools", Unit()),
    two_levels.ICC: ("share of the variance between schools", PERCENT),
    two_levels.EXPLAINED_BETWEEN: ("share explained of the variance between schools", PERCENT),
    two_levels.EXPLAINED_WITHIN: ("share explained of the variance within schools", PERCENT),
}


def is_slope(term: str) -> bool:
    """Tell a predictor's coefficient from an intercept, a variance or a measure of fit."""
    is_of_model = term in _OF_THE_MODEL or term.startswith(("var(", "cov("))
    return not (is_of_model or term.endswith("Intercept"))


def _model_words(terms: Sequence[str], topic: Topic) -> dict[str, Wording]:
    return {term: _of_model(term, topic) for term in terms}


def is_product(term: str) -> bool:
    """Tell whether a term is that of an interaction."""
    return any(not piece.startswith(" ") for piece in _COLON.split(term)[1:])


def _in_words(term: str, topic: Topic) -> str:
    """Word a term such as `p10: ESCS:sex[Male]`. A colon without a space joins a product."""
    label = ""
    for place, piece in enumerate(pieces := _COLON.split(term)):
        if place:
            label += ": " if piece.startswith(" ") else TIMES
        piece = piece.strip()
        if found := _CATEGORY.fullmatch(piece):
            label += f"{topic.name(found[1])} = {found[2]}"
        elif all(map(_PERCENTILE.fullmatch, ends := piece.split(" - "))) and pieces[place + 1 :]:
            label += " minus ".join(percentile_words(end, Unit()).label for end in ends)
        else:
            label += topic.name(piece)
    return label


def _of_model(term: str, topic: Topic) -> Wording:
    if term in _OF_THE_MODEL:
        label, own_unit = _OF_THE_MODEL[term]
        return Wording(capitalised(label), f"the {label}", own_unit, is_key=False)
    if term.startswith("var("):
        label = f"variance between schools in the coefficient of {_in_words(term[4:-1], topic)}"
        return Wording(capitalised(label), f"the {label}", is_key=False)
    if term.startswith("cov("):
        label = f"covariance across schools of {term[4:-1]}"
        return Wording(capitalised(label), f"the {label}", is_key=False)
    label = _in_words(term, topic)
    is_key = is_slope(term) and term.partition(": ")[0] not in KINDS
    return Wording(
        label, f"the coefficient of “{label}”" if is_key else f"“{label}”", is_key=is_key
    )


def _description_words(term: str, unit: Unit) -> Wording:
    return own_words(term, unit) if term in ("mean", "sd") else _share_words(term, unit)


def _reliability_words(term: str, unit: Unit) -> Wording:
    if term == "alpha":
        return Wording("Cronbach's alpha", "Cronbach's alpha")
    return Wording(capitalised(term), f"“{term}”", is_key=False)


def _part_words(term: str, unit: Unit) -> Wording:
    apart = unit._replace(of_level=unit.of_difference)
    phrase = "the gap" if term == "gap" else f"the {term} part"
    return Wording(capitalised(term), phrase, apart, is_key=": " not in term)


_TERM = pl.col("term")
_IS_LEVEL = (
    _TERM.str.ends_with("Intercept")
    | _TERM.is_in([*_OF_THE_MODEL])
    | _TERM.str.contains(r"^(var\(|predicted: |percent missing: )")
)
MODEL_AXES = Axes(is_contrast=~_IS_LEVEL, has_own_scales=True, words=_model_words, more_digits=1)
MEAN_AXES = Axes(question="How high is the mean?")
AXES = {
    "mean": MEAN_AXES,
    "ranking": MEAN_AXES,
    "sd": Axes(
        question="How widely do the values spread?",
        explanation="The larger the standard deviation, the more individuals differ.",
    ),
    "percentiles": Axes(
        is_contrast=NO_TERM,
        words=one_by_one(percentile_words),
        question="How high are the low, the middle and the high values?",
        explanation="A percentile is the value below which that many in a hundred lie.",
    ),
    "shares": Axes(
        is_contrast=NO_TERM,
        starts_at_zero=True,
        words=one_by_one(_share_words),
        question="What share is in each category?",
    ),
    "correlation": Axes(
        is_contrast=pl.lit(True),
        words=one_by_one(_correlation_words),
        question="How closely do the two go together?",
        explanation="At 0 there is no link, at 1 they rise in perfect step, and at -1 one falls as "
        "the other rises.",
    ),
    "levels": Axes(
        is_contrast=NO_TERM,
        starts_at_zero=True,
        words=_level_words,
        question="What share is at each level?",
    ),
    "equity": Axes(
        is_contrast=NO_TERM,
        has_own_scales=True,
        words=one_by_one(_equity_words),
        question="How far do results follow background?",
    ),
    "describe": Axes(
        is_contrast=NO_TERM, has_own_scales=True, words=one_by_one(_description_words)
    ),
    "reliability": Axes(
        is_contrast=NO_TERM, has_own_scales=True, words=one_by_one(_reliability_words)
    ),
    "decompose": Axes(is_contrast=pl.lit(True), words=one_by_one(_part_words)),
    "regress": MODEL_AXES,
    "multilevel": MODEL_AXES,
}
OWN_FUNCTION = Axes(is_contrast=NO_TERM, has_own_scales=True)
"""The axes of a statistic of which nothing is known."""


def wrapped_statistic(result: Result) -> str:
    """Name the statistic that a gap or a trend is of. It is empty for a function of the user's."""
    named = result.run.settings.get("statistic", "mean")
    return named.strip().lower() if isinstance(named, str) else ""
