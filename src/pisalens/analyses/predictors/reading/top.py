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
    is_tested,
    predictable,
    variable_strengths,
)
from pisalens.analyses.predictors.reading.words import (
    absence,
    goal,
    in_full,
    outcome,
    points,
    quoted,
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
            "answer": point and _answer(point),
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
    own = variable_strengths(study).filter(country=country)
    first, clear = own.row(0, named=True), own.filter("is_clear")["label"].head(MOST_NAMED)
    if clear.is_empty():
        return (
            f"{where}, the answers together predict {outcome(study)}, but no single one stands out."
        )
    if not first["is_clear"]:
        return (
            f"{where}, {quoted(clear)} clearly {'predict' if len(clear) > 1 else 'predicts'} "
            f"{outcome(study)}. “{first['label']}” seems stronger, but that could be chance."
        )
    strongest = f"{where}, the strongest predictor of {outcome(study)} is “{first['label']}”"
    if (rivals := own.filter("rivals_first")["label"]).len():
        named = (
            quoted(rivals)
            if len(rivals) < MOST_NAMED
            else f"{quoted(rivals[:2], 'several others')}"
        )
        return f"{strongest}, but it is too close to {named} to be sure of the order."
    if len(clear) == 1:
        return (
            f"{strongest}. No other stands out from chance." if own.height > 1 else f"{strongest}."
        )
    return f"{strongest}, clearly ahead of {quoted(clear[1:])}."


def direction_sentence(study: PredictorsStudy, predictor: TopPredictor) -> str:
    """Say which way a predictor works, with the numbers of `predictors_table`."""
    pattern, shown = predictor.direction
    # The curve of near-duplicates runs along the answers to the first of them.
    label = f"“{in_full(study, predictor.variable)}”"
    if pattern is Pattern.UNCLEAR:
        return f"For {label}, the answers do not differ clearly enough to give a direction."
    subject = "the expected score" if study.is_score else f"the share who reach {goal(study)}"
    values = [_value(study, point) for point in shown]
    if pattern is Pattern.DIFFERS:
        middle = f"For {label}, {subject} is {values[1]}, against {values[0]}"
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
    at = f"(at {_answer(point)})" if point.is_number else f"with “{point.answer}”"
    if not study.is_score:
        return f"{point.estimate:.0f}% {at}"
    side = "below" if point.estimate < 0 else "above"
    return f"{points(abs(point.estimate))} points {side} average {at}"


def _answer(point: Point) -> str:
    """A number that is not whole is mostly the mean of a range."""
    if not point.is_number:
        return point.answer
    value = float(point.answer)
    return f"{value:.0f}" if value.is_integer() else f"about {float(f'{value:.3g}'):g}"
