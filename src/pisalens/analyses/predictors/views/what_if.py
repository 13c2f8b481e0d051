"""Which way the leading variables work: the outcome at each of their answers."""

from collections import Counter
from collections.abc import Iterator

import altair as alt
import polars as pl

from pisalens.analyses.predictors.bars import bars
from pisalens.analyses.predictors.labels import shortened
from pisalens.analyses.predictors.picking import INTERVALS, findings_of, has_several, in_turn
from pisalens.analyses.predictors.reading import top
from pisalens.analyses.predictors.reading.curves import (
    Direction,
    Pattern,
    curve_of,
    curves,
    direction_of,
)
from pisalens.analyses.predictors.reading.strength import (
    average_strengths,
    comparable_strengths,
    is_tested,
    variable_strengths,
)
from pisalens.analyses.predictors.reading.words import (
    country_in_question,
    curve_subject,
    explained_goal,
    goal,
    in_full,
    score_digits,
    some_countries,
)
from pisalens.analyses.predictors.study import PredictorsStudy
from pisalens.analyses.predictors.views.importance import strongest
from pisalens.present.atlas import Atlas
from pisalens.present.figures.base import COLOURS, Chart, Figure, chart, panel, with_interval
from pisalens.present.figures.picked import ALL_COUNTRIES, about, per_country

PANELS, LONGEST_ANSWER = 4, 44


def draw(study: PredictorsStudy, atlas: Atlas) -> Chart | None:
    if (frame := curves(study)) is None or frame.is_empty():
        return None
    versions = [alt.concat(*_of_picked(frame, study), columns=2).resolve_scale(x="shared")]
    if has_several(study):
        versions.append(
            alt.concat(*_of_all(frame, study, atlas), columns=2).resolve_scale(y="shared")
        )
    return in_turn(
        versions, atlas, "Each line is a country", INTERVALS if _has_intervals(study) else ""
    )


def _axis_title(study: PredictorsStudy) -> str:
    if study.is_score:
        return "Score points above the average"
    if not study.settings.population:
        return "Percent placed above the threshold"
    return f"Percent who reach {goal(study)}".replace("their country's", "the")


def _of_picked(frame: pl.DataFrame, study: PredictorsStudy) -> Iterator[Chart]:
    """Draw every country's first variable, then every country's second, and so on."""
    keys = ["country", "variable"]
    ranked = variable_strengths(study).join(frame, keys, "semi", maintain_order="left")
    shown = strongest(ranked, PANELS).select(*keys, panel=pl.int_range(pl.len()).over("country"))
    rows = frame.join(shown, keys, maintain_order="left")
    texts = [_written(study, value) for value in rows["estimate"]]
    rows = rows.with_columns(
        name=_short_answers(rows),
        text=pl.Series(texts),
        tip=with_interval(1).fill_null(pl.Series(texts)),
    )
    if not _has_intervals(study):
        rows = rows.drop("ci_low", "ci_high")
    for part in rows.sort("panel", maintain_order=True).partition_by("panel"):
        titles = {code: shortened(label) for code, label in part.select("country", "label").rows()}
        yield panel(bars(about(part), _axis_title(study), width=190, step=18), per_country(titles))


def _written(study: PredictorsStudy, value: float) -> str:
    return f"{value:+z.{score_digits(study)}f}" if study.is_score else f"{value:.0f}%"


def _short_answers(rows: pl.DataFrame) -> pl.Expr:
    """Cut long answers, unless two of a question would then read alike."""
    short = {answer: shortened(answer, LONGEST_ANSWER) for answer in rows["answer"].unique()}
    cut = pl.col("answer").replace(short)
    stay_apart = (cut.n_unique() == pl.col("answer").n_unique()).over("variable")
    return pl.when(stay_apart).then(cut).otherwise("answer")


def _of_all(frame: pl.DataFrame, study: PredictorsStudy, atlas: Atlas) -> Iterator[Chart]:
    """Curves stop at other values in each country, so an average would show who is in it."""
    ranked = average_strengths(study).join(frame, "variable", "semi", maintain_order="left")
    opacity = 0.8 if study.sample.height < 10 else 0.4
    y = alt.Y("estimate:Q", title=_axis_title(study), scale=alt.Scale(zero=False))
    for variable in strongest(ranked, PANELS)["variable"]:
        rows = frame.filter(variable=variable).sort("place", maintain_order=True)
        rows = atlas.named(rows, pl.format("{}, {}", "answer", pl.col("estimate").round(1)))
        rows = about(rows.with_columns(answer=_short_answers(rows)), ALL_COUNTRIES)
        x, column = alt.X("place:Q", title=None, scale=alt.Scale(zero=False)), "place"
        if not rows["is_number"][0]:
            order = alt.Scale(domain=rows["answer"].unique(maintain_order=True).to_list())
            x = alt.X("answer:N", title=None, scale=order, axis=alt.Axis(labelAngle=-35))
            column = "answer"
        dots = alt.OverlayMarkDef(size=10, color=COLOURS[0], opacity=opacity)
        lines = (
            chart(rows, "country", column, "estimate", "tip")
            .mark_line(point=dots, strokeWidth=1, color=COLOURS[0], opacity=opacity)
            .encode(x=x, y=y, detail="country:N")
        )
        yield panel(lines.properties(width=270, height=180), shortened(rows["label"][0]))


def caption(study: PredictorsStudy) -> str:
    if study.is_score:
        shown = (
            "For the leading questions, how far each answer sets a student's expected score above "
            "or below the average, once the other answers are allowed for."
        )
    elif study.settings.population:
        shown = (
            f"For the leading questions, the share of students who reach {explained_goal(study)} "
            "with each answer, once their other answers are allowed for."
        )
    else:
        return (
            f"For the leading questions, the share whom the model expects to reach "
            f"{explained_goal(study)} if all give that answer, in a sample with as many students "
            "above as below. Rare answers are left out."
        )
    return (
        f"{shown} Answers with an order run from less to more, and rare ones are left out. A "
        f"direction is told only where a country's 95% intervals do not overlap. {top.NO_CAUSE}"
    )


def directions(study: PredictorsStudy, atlas: Atlas, code: str | None) -> Iterator[str]:
    if not code:
        leading = average_strengths(study).filter("is_clear").head(top.MOST_NAMED)
        leading = leading.filter(pl.col("clear_in") > 0)
        yield from (_in_all(study, variable) for variable in leading["variable"])
        return
    if not (predictors := top.top_predictors(study, code)) and is_tested(study):
        name = atlas.in_a_sentence(code)
        yield f"No single question clearly predicts in {name}, so no direction is told."
    for each in predictors:
        sentence = top.direction_sentence(study, each)
        yield f"In {atlas.in_a_sentence(code)}, {sentence[:1].lower()}{sentence[1:]}"


def summary(study: PredictorsStudy, atlas: Atlas) -> str:
    """Open the page with a direction only. The finding before it says why there is none."""
    code = country_in_question(study, atlas)
    if code and not top.top_predictors(study, code):
        return ""
    return next(directions(study, atlas, code), "")


def _in_all(study: PredictorsStudy, variable: str) -> str:
    """Count each direction among the countries where the variable clearly predicts."""
    codes = comparable_strengths(study).filter("is_clear", variable=variable)["country"]
    told = [direction_of(curve_of(study, code, variable)) for code in codes]
    # Beside directions along a scale, a difference between two answers is no exception to them.
    along = [each for each in told if each.pattern not in (Pattern.DIFFERS, Pattern.UNCLEAR)]
    found = Counter(map(_in_words, along if 2 * len(along) >= len(told) else told))
    counts = sorted(((-count, words) for words, count in found.items() if words))
    where = some_countries(study, len(codes))
    opening = f"“{in_full(study, variable)}” clearly predicts in {where}"
    if not counts:
        return f"{opening}, but in no clear direction."
    opening += f". Other answers being equal, {curve_subject(study)}"
    if -counts[0][0] == len(codes):
        return f"{opening} {counts[0][1]}{' in each' * (len(codes) > 1)}."
    (most, usual), *others = counts[: top.MOST_NAMED]
    rest = "".join(f"; in {-count} it {words}" for count, words in others)
    return f"{opening} {usual} in {-most} of them{rest}."


def _in_words(direction: Direction) -> str:
    if direction.pattern is Pattern.DIFFERS:
        lower, higher = direction.points
        if lower.is_number:
            return f"is higher at {higher.answer} than at {lower.answer}"
        return f"is higher with “{higher.answer}” than with “{lower.answer}”"
    return {
        Pattern.RISES: "rises as the answer goes up",
        Pattern.FALLS: "falls as the answer goes up",
        Pattern.PEAKS: "does not run one way",
        Pattern.DIPS: "does not run one way",
    }.get(direction.pattern, "")


def _has_intervals(study: PredictorsStudy) -> bool:
    return study.curves is not None and "ci_low" in study.curves.columns


FIGURE = Figure(
    "Which way does each predictor work?",
    caption,
    draw,
    findings=findings_of(directions, _has_intervals),
    leads=True,
    summary=summary,
)
