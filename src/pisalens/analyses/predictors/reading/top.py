"""A country's strongest predictors and their directions, as sentences and as a table."""

from collections.abc import Sequence
from typing import NamedTuple

import polars as pl

from pisalens.analyses.predictors.reading.curves import (
    Direction,
    Pattern,
    Point,
    curve_of,
    direction_of,
)
from pisalens.analyses.predictors.reading.strength import (
    average_strengths,
    is_tested,
    predictable,
    variable_strengths,
)
from pisalens.analyses.predictors.reading.words import (
    absence,
    curve_subject,
    everyone,
    in_full,
    outcome,
    quoted,
    score_digits,
)
from pisalens.analyses.predictors.study import PredictorsStudy
from pisalens.present.atlas import Atlas

MOST_NAMED = 3
UNTESTED = "The paper's intervals leave out sampling error, so no predictor is singled out."
NO_CAUSE = "A predictor goes with achievement; it need not cause it."


class TopPredictor(NamedTuple):
    rank: int
    variable: str
    label: str
    importance: float
    """The percentage points of accuracy, or of R², that the models lose when it is shuffled."""
    direction: Direction


def top_predictors(
    study: PredictorsStudy, country: str, most: int = MOST_NAMED
) -> list[TopPredictor]:
    """Find a country's strongest predictors, among those that predict by more than chance."""
    clear = variable_strengths(study).filter("is_clear", country=country).head(most)
    return [
        TopPredictor(rank, name, label, strength, direction_of(curve_of(study, country, name)))
        for rank, name, label, strength in clear.select(
            "rank", "variable", "label", "estimate"
        ).rows()
    ]


def predictors_table(study: PredictorsStudy, predictors: Sequence[TopPredictor]) -> pl.DataFrame:
    """Give a row for each answer that `direction_sentence` quotes, with its number as `estimate`.

    That is the percentage who reach the threshold or, if the score is the outcome, the points
    from the average student's score. A predictor with no clear direction has one row, without it.
    """
    rows = [
        {
            "rank": each.rank,
            "predictor": each.label,
            "importance": each.importance,
            "direction": each.direction.pattern.value,
            "answer": point and point.answer,
            "estimate": point and point.estimate,
            "ci_low": point and point.ci_low,
            "ci_high": point and point.ci_high,
            "threshold": study.threshold or None,
        }
        for each in predictors
        for point in each.direction.points or [None]
    ]
    texts = {"predictor": str, "importance": float, "direction": str, "answer": str}
    numbers = dict.fromkeys(("estimate", "ci_low", "ci_high"), float)
    return pl.DataFrame(rows, {"rank": int, **texts, **numbers, "threshold": str})


def leaders_sentence(study: PredictorsStudy, country: str, atlas: Atlas) -> str:
    """Name a country's strongest predictors, and how sure their order is, or why it has none."""
    if why := absence(study, country, atlas):
        return why
    if not is_tested(study):
        return UNTESTED
    where = f"In {atlas.in_a_sentence(country)}"
    if country not in predictable(study):
        return f"{where}, the students' answers do not clearly predict {outcome(study)}."
    return _leaders(study, variable_strengths(study).filter(country=country), where)


def average_leaders_sentence(study: PredictorsStudy) -> str:
    """Say the same of the average over all the countries."""
    if not is_tested(study):
        return UNTESTED
    if not predictable(study):
        return f"In no country do the students' answers clearly predict {outcome(study)}."
    where = f"On average over the {everyone(study)}"
    return _leaders(study, average_strengths(study), where)


def _leaders(study: PredictorsStudy, ranked: pl.DataFrame, where: str) -> str:
    first, clear = ranked.row(0, named=True), ranked.filter("is_clear")["label"].head(MOST_NAMED)
    if clear.is_empty():
        return f"{where}, no single question stands out as a predictor of {outcome(study)}."
    if not first["is_clear"]:
        return (
            f"{where}, {quoted(clear)} clearly {'predict' if len(clear) > 1 else 'predicts'} "
            f"{outcome(study)}. “{first['label']}” seems stronger, but that could be chance."
        )
    strongest = f"{where}, the strongest predictor of {outcome(study)} is “{first['label']}”"
    if len(rivals := ranked.filter("rivals_first")["label"]):
        named = quoted(rivals) if len(rivals) <= MOST_NAMED else quoted(rivals[:2], "others")
        return f"{strongest}, but it is too close to {named} to be sure of the order."
    if len(clear) > 1:
        return f"{strongest}, clearly ahead of {quoted(clear[1:])}."
    return (
        f"{strongest}. No other stands out from chance." if ranked.height > 1 else f"{strongest}."
    )


def direction_sentence(study: PredictorsStudy, predictor: TopPredictor) -> str:
    """Say which way a predictor works, with the numbers of `predictors_table`."""
    pattern, shown = predictor.direction
    # The curve of near-duplicates runs along the answers to the first of them.
    label = f"“{in_full(study, predictor.variable)}”"
    if pattern is Pattern.UNCLEAR:
        return f"For {label}, the answers do not differ clearly enough to give a direction."
    subject = curve_subject(study)
    values = [_value(study, point) for point in shown]
    if pattern is Pattern.DIFFERS:
        middle = f"For {label}, {subject} is {values[1]}, against {values[0]}"
    elif pattern in (Pattern.RISES, Pattern.FALLS) and shown[0].is_number:
        less, more = shown
        middle = (
            f"As {label} goes up from {less.answer} to {more.answer}, {subject} {pattern} from "
            f"{_amount(study, less)} to {_amount(study, more)}"
        )
    elif pattern in (Pattern.RISES, Pattern.FALLS):
        middle = f"As {label} goes up, {subject} {pattern}, from {values[0]} to {values[1]}"
    else:
        there, back = ("rises", "falls") if pattern is Pattern.PEAKS else ("falls", "rises")
        middle = (
            f"{label} does not work one way: {subject} {there} from {values[0]} to {values[1]}, "
            f"then {back} to {values[2]}"
        )
    return f"{middle}, other answers being equal."


def _value(study: PredictorsStudy, point: Point) -> str:
    at = f"(at a value of {point.answer})" if point.is_number else f"with “{point.answer}”"
    return f"{_amount(study, point)} {at}"


def _amount(study: PredictorsStudy, point: Point) -> str:
    if not study.is_score:
        return f"{point.estimate:.0f}%"
    side = "below" if point.estimate < 0 else "above"
    return f"{abs(point.estimate):.{score_digits(study)}f} points {side} average"
