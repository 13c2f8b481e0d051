"""What changed: in the mean, among low and top performers, and for the weakest and strongest."""

from collections.abc import Iterator

import polars as pl

from pisalens.analyses.note.answers import (
    LOW,
    MEAN,
    MIDDLE,
    SPREAD,
    STRONGEST,
    TOP,
    WEAKEST,
    Followed,
)
from pisalens.analyses.note.views.cells import Cell, Track, explained, tracks_table
from pisalens.analyses.note.views.lines import INTERVALS, draw_tracks
from pisalens.analyses.note.views.phrases import (
    BEFORE_ROUNDING,
    change_words,
    changes_sentence,
    doubt_sentence,
    joined,
    values_sentence,
)
from pisalens.present.atlas import Atlas
from pisalens.present.figures.base import Chart, Figure
from pisalens.present.views import TitledTable

LARGE_SHIFT = 0.1
"""From this change in the number of students represented, a trend is of another population."""
PERCENTILES = {
    STRONGEST: "Strongest (90th percentile)",
    MIDDLE: "Middle (50th percentile)",
    WEAKEST: "Weakest (10th percentile)",
}


def mean_findings(part: Followed, atlas: Atlas) -> Iterator[str]:
    track = Track.of(part, MEAN)
    subject = f"The mean score in {part.domain_in_a_sentence}"
    if not track.changes:
        yield (
            f"These data cannot show whether {subject.lower()} has changed: they hold no earlier "
            f"result of {atlas.in_a_sentence(part.country)} that compares with {part.year}."
        )
        return
    changed, covered = changes_sentence(subject, track), _population_sentence(part)
    # Whoever quotes a clear change must know if it may be of other students.
    said = [values_sentence(track), doubt_sentence(track)]
    first = [joined(changed, covered), *said]
    yield from filter(None, first if track.has_clear_change else [changed, *said, covered])


def _population_sentence(part: Followed) -> str:
    assert part.population is not None
    counts = dict(part.population.drop_nulls().select("year", "represented").rows())
    if (now := counts.get(part.year)) is None:
        return ""
    since = max(counts, key=lambda year: abs(now / counts[year] - 1))
    if abs(now / counts[since] - 1) < LARGE_SHIFT:
        return ""
    return (
        f"The survey represents {now:,} students in {part.year}, against {counts[since]:,} in "
        f"{since}. Unless the age group itself {'grew' if now > counts[since] else 'shrank'} as "
        "much, it now covers another share of young people, which alone can move the score."
    )


def draw_mean(part: Followed, atlas: Atlas) -> Chart | None:
    track = Track.of(part, MEAN)
    return draw_tracks(part, atlas, {"Mean": track}, "Mean score") if track.changes else None


def mean_tables(part: Followed, atlas: Atlas) -> Iterator[TitledTable]:
    assert part.population is not None
    table = tracks_table({"Mean score": Track.of(part, MEAN)})
    blanks = [None] * (table.height - part.population.height)
    more = {
        "Link error": [error and f"{error:g}" for error in part.trends["link_error"]],
        **{
            f"Students {name}": [count and f"{count:,}" for count in part.population[name]] + blanks
            for name in ("tested", "represented")
        },
    }
    columns = (pl.Series(name, cells, pl.String, strict=False) for name, cells in more.items())
    table = table.with_columns(column for column in columns if column.count())
    yield explained("The mean score in each cycle", table)


def _levels(part: Followed) -> dict[str, Track]:
    return {
        f"{measure.capitalize()} ({words.replace('Below', 'below')})": Track.of(part, measure)
        for measure, words in part.words.items()
    }


def level_findings(part: Followed, atlas: Atlas) -> Iterator[str]:
    for measure, words in part.words.items():
        track = Track.of(part, measure)
        if share := track.known.get(part.year):
            level = words.removeprefix("Below ")
            level = f"the {level.removesuffix(' or above')}" if "benchmark" in level else level
            what = {LOW: f"did not reach {level}, the baseline", TOP: f"reached {level}"}[measure]
            yield joined(
                f"In {part.year}, {share.text}% of students were {measure}, who {what}.",
                changes_sentence("That share", track),
            )


def draw_levels(part: Followed, atlas: Atlas) -> Chart | None:
    return draw_tracks(part, atlas, _levels(part), "Percent of students", zero=True)


def level_tables(part: Followed, atlas: Atlas) -> Iterator[TitledTable]:
    if tracks := _levels(part):
        title = "Low and top performers, in percent of students"
        yield explained(title, tracks_table(tracks))


def _widened(change: Cell, since: int) -> str:
    return f"{'widened' if change.sign > 0 else 'narrowed'} by {change.size}"


def spread_findings(part: Followed, atlas: Atlas) -> Iterator[str]:
    weakest, strongest, spread = (Track.of(part, name) for name in (WEAKEST, STRONGEST, SPREAD))
    if not (apart := spread.known.get(part.year)):
        return
    low, high = (track.known[part.year].text for track in (weakest, strongest))
    yield joined(
        f"In {part.year}, the weakest tenth of students scored below {low} and the strongest tenth "
        f"above {high}, a distance of {apart.size}"
        f"{'' if apart.follows_from(high, low) else BEFORE_ROUNDING}.",
        changes_sentence("That distance", spread, _widened),
    )
    for since in spread.told_since:
        if isinstance(change := spread.changes[since], Cell):
            verdict = {
                1: "The strongest have clearly fared better than the weakest.",
                -1: "The weakest have clearly fared better than the strongest.",
                0: "The data cannot tell that they moved differently.",
            }[change.sign]
            words = [change_words(track, since) for track in (weakest, strongest)]
            moves = f"the score of the weakest {words[0]}, and that of the strongest {words[1]}"
            if words[0] == words[1]:
                moves = f"the score of the weakest, like that of the strongest, {words[0]}"
            yield f"Since {since}, {moves}. {verdict}"


def _percentiles(part: Followed) -> dict[str, Track]:
    return {heading: Track.of(part, name) for name, heading in PERCENTILES.items()}


def draw_spread(part: Followed, atlas: Atlas) -> Chart | None:
    return draw_tracks(part, atlas, _percentiles(part), "Score")


def spread_tables(part: Followed, atlas: Atlas) -> Iterator[TitledTable]:
    tracks = dict(reversed(_percentiles(part).items()))
    table = tracks_table(tracks | {"Strongest minus weakest": Track.of(part, SPREAD)})
    yield explained("The scores of the weakest and the strongest", table)


MEAN_FIGURE = Figure(
    "Mean score over time",
    f"Each point is one cycle's mean score. {INTERVALS} Whether a change is clear also depends on "
    "the link error, so go by the table.",
    draw_mean,
    findings=mean_findings,
    leads=True,
)
LEVELS_FIGURE = Figure(
    "Low and top performers",
    f"Each point is the percentage of students who are low or top performers. {INTERVALS}",
    draw_levels,
    findings=level_findings,
    leads=True,
)
SPREAD_FIGURE = Figure(
    "The weakest, the middle and the strongest students",
    "A tenth of students score below the weakest's point, half below the middle one, and a tenth "
    f"above the strongest's. {INTERVALS}",
    draw_spread,
    findings=spread_findings,
    leads=True,
)
