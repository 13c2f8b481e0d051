"""Each variable's curve from less to more, and the direction in which it clearly runs."""

from collections.abc import Sequence
from enum import StrEnum
from itertools import combinations, pairwise
from typing import NamedTuple

import polars as pl

from pisalens.analyses.predictors.reading.memory import once_per_study
from pisalens.analyses.predictors.reading.plain_labels import in_plain_words
from pisalens.analyses.predictors.reading.scales import scale_of
from pisalens.analyses.predictors.study import PredictorsStudy

RAREST = 0.01
"""Among equal classes, values that fewer students have are left out. Other curves lack them."""


class Pattern(StrEnum):
    RISES = "rises"
    FALLS = "falls"
    PEAKS = "rises, then falls"
    DIPS = "falls, then rises"
    DIFFERS = "differs by answer"
    """Of two answers, or of answers that have no order."""
    UNCLEAR = "no clear direction"


class Point(NamedTuple):
    answer: str
    is_number: bool
    is_on_scale: bool
    estimate: float
    """The percentage who reach the threshold, or the score's distance from the average."""
    ci_low: float | None
    ci_high: float | None

    def is_below(self, other: "Point") -> bool:
        """Two points differ if their intervals do not meet, as a reader would judge them."""
        return self.ci_high is not None and other.ci_low is not None and self.ci_high < other.ci_low


class Direction(NamedTuple):
    pattern: Pattern
    points: tuple[Point, ...] = ()
    """Those that show it, from less to more; under `DIFFERS`, the lower and then the higher."""


@once_per_study
def curves(study: PredictorsStudy) -> pl.DataFrame | None:
    """Give the curves of each country's best model, with the columns of a `Point`.

    `place` orders a variable's answers alike in all countries. For a number it is the value.
    """
    if study.curves is None:
        return None
    points = study.curves.join(study.best_models, ["country", "model"], "semi")
    points = points.rename({"percent_above": "estimate"}, strict=False)
    if "ci_low" not in points.columns:
        is_usual = pl.col("students") >= RAREST * pl.sum("students").over("country", "variable")
        unknown = pl.lit(None, pl.Float64)
        points = points.filter(is_usual).with_columns(ci_low=unknown, ci_high=unknown)
    points = points.filter(pl.len().over("country", "variable") > 1).join(
        study.missingness.select("country", "variable", "label"), ["country", "variable"]
    )
    value = pl.col("value").cast(pl.Float64)
    is_own_label = (pl.col("value_label").cast(pl.Float64, strict=False) - value).abs() <= (
        1e-3 * value.abs()
    )
    points = in_plain_words(points, study).with_columns(
        value, answer="value_label", is_number=is_own_label.fill_null(False).all().over("variable")
    )
    places = _places(points.filter(~pl.col("is_number")))
    return (
        points.join(places, ["variable", "answer"], "left")
        .with_columns(
            pl.col("place").fill_null(value),
            pl.col("is_on_scale").fill_null(True),
            answer=pl.when("is_number").then(_in_round_figures(value)).otherwise("answer"),
        )
        .sort("country", "variable", "place", "value")
        .select("country", "variable", "label", "place", *Point._fields)
    )


def _in_round_figures(value: pl.Expr) -> pl.Expr:
    """A number that is not whole is mostly the mean of a range. No two may read alike."""
    rounded = value.round_sig_figs(3)
    short = rounded.cast(pl.String).str.strip_suffix(".0")
    about = pl.when(rounded.is_unique().all().over("country", "variable")).then(short)
    whole = pl.when(value % 1 == 0).then(value.cast(pl.String).str.strip_suffix(".0"))
    return whole.otherwise("about " + about.otherwise("value_label"))


def _places(points: pl.DataFrame) -> pl.DataFrame:
    rows = []
    for own in points.sort("value", "answer").partition_by("variable"):
        answers = own["answer"].unique(maintain_order=True).to_list()
        steps, others = scale_of(answers, are_coded=not own["value"].has_nulls())
        rows += [
            (own["variable"][0], answer, place, answer in steps)
            for place, answer in enumerate(steps + others)
        ]
    schema = {"variable": str, "answer": str, "place": float, "is_on_scale": bool}
    return pl.DataFrame(rows, schema, orient="row")


@once_per_study
def _points(study: PredictorsStudy) -> dict[tuple[str, str], list[Point]]:
    found: dict[tuple[str, str], list[Point]] = {}
    if (frame := curves(study)) is not None:
        for country, variable, *point in frame.drop("label", "place").iter_rows():
            found.setdefault((country, variable), []).append(Point(*point))
    return found


def curve_of(study: PredictorsStudy, country: str, variable: str) -> list[Point]:
    """Give a curve's points, from less to more. It has none if too few gave a second answer."""
    return _points(study).get((country, variable), [])


def direction_of(curve: Sequence[Point]) -> Direction:
    """Find the way that a curve clearly runs, and the points that show it."""
    steps = [point for point in curve if point.is_on_scale]
    if len(steps) > 2 and (along := _turning(steps) or _one_way(steps)):
        return along
    pairs = [(low, high) for low in curve for high in curve if low.is_below(high)]
    if not pairs:
        return Direction(Pattern.UNCLEAR)
    # An answer such as "Do not know" says little, so it is named only if no others differ.
    telling = [pair for pair in pairs if all(point.is_on_scale for point in pair)] or pairs
    return Direction(Pattern.DIFFERS, max(telling, key=_swing))


def _turning(steps: Sequence[Point]) -> Direction | None:
    """A curve that clearly rises in one place and falls in another always has such a turn."""
    turns = []
    for first, turn, last in combinations(steps, 3):
        if first.is_below(turn) and last.is_below(turn):
            turns.append(Direction(Pattern.PEAKS, (first, turn, last)))
        elif turn.is_below(first) and turn.is_below(last):
            turns.append(Direction(Pattern.DIPS, (first, turn, last)))
    return max(turns, key=lambda each: _swing(each.points), default=None)


def _one_way(steps: Sequence[Point]) -> Direction | None:
    """Take the two points that clearly differ and lie furthest apart on the scale."""
    for reach in range(len(steps) - 1, 0, -1):
        for less, more in zip(steps, steps[reach:], strict=False):
            if less.is_below(more):
                return Direction(Pattern.RISES, (less, more))
            if more.is_below(less):
                return Direction(Pattern.FALLS, (less, more))
    return None


def _swing(points: Sequence[Point]) -> float:
    return sum(abs(one.estimate - other.estimate) for one, other in pairwise(points))
