"""What a note's data cannot show, in plain sentences that name the cycle."""

from collections.abc import Iterator

import polars as pl

from pisalens.analyses.note.answers import (
    AFTER,
    BACKGROUND,
    GAP,
    Answer,
    Followed,
    Sources,
    Standing,
)
from pisalens.analyses.note.reasons import reason_for
from pisalens.analyses.note.sources import GROUPINGS
from pisalens.analyses.trend.comparable import NOT_RESCALED, Datasets
from pisalens.errors import listing
from pisalens.present.report import Document

ALWAYS = (
    "Causes: each cycle tests other students, and nothing here shows why a result changed or why "
    "groups differ.",
    "Coverage: the survey reaches only young people who are in school, and these files do not say "
    "what share of the age group that is. If the share changes, results can move without any "
    "change in the schools.",
)


def limits(note: Document, cycles: Datasets) -> Iterator[str]:
    assert note.focus
    name, latest = note.atlas.in_a_sentence(note.focus), cycles[max(cycles)]
    parts = [part for part in note.parts if isinstance(part, Answer)]
    if any(isinstance(part, Standing) and not part.standing["rank"].count() for part in parts):
        yield (
            f"Rank and likeness: the data of {max(cycles)} hold results for {name} alone. Its "
            "rank, its peers and the countries most like it take the other countries' data too."
        )
    if absent := [year for year, data in cycles.items() if note.focus not in data.countries]:
        yield f"Change: the data of {listing(absent)} hold no students of {name}."
    for part in parts:
        yield from part.limits
        if isinstance(part, Sources):
            yield from _absent_questions(part, name, latest.cycle.study)
    for part in (part for part in parts if isinstance(part, Followed)):
        yield from _unmeasured_gaps(part)
    yield from _rescaled(parts)
    yield from ALWAYS


def _absent_questions(part: Sources, name: str, study: str) -> Iterator[str]:
    for grouping in GROUPINGS:
        absent = part.sources.filter(pl.col("column").is_null(), question=grouping.question)
        if absent.height:
            yield (
                f"{grouping.subject.capitalize()}: the data of {study} {listing(absent['year'])} "
                f"do not give it for {name}, so no result there rests on it."
            )


def _unmeasured_gaps(part: Followed) -> Iterator[str]:
    """Name the cycles that hold a question, but cannot support its gap."""
    for grouping in GROUPINGS:
        own = part.trends.filter(
            pl.col("estimate").is_null(), pl.col("since").is_null(), question=grouping.question
        )
        said: set[int] = set()
        for measure, gap in ((GAP, "gap"), (AFTER, "gap after accounting for background")):
            years: dict[str, list[int]] = {}
            for year, flag in own.filter(measure=measure).select("year", "flag").rows():
                if year not in said and (reason := reason_for(flag)).is_of_sample:
                    years.setdefault(reason.words, []).append(year)
                said.add(year)
            for words, alike in years.items():
                subject = grouping.subject.capitalize()
                yield f"{subject}: the {gap} cannot be measured for {listing(alike)}, as {words}."


def _rescaled(parts: list[Answer]) -> Iterator[str]:
    for part in (part for part in parts if isinstance(part, Followed)):
        flagged = part.trends.filter(pl.col("flag").str.contains(NOT_RESCALED, literal=True))
        if flagged.height and part.trends["question"][0] == BACKGROUND.question:
            yield (
                f"Background: its index, ESCS, has a scale of its own in each of "
                f"{listing(flagged['year'].unique().sort())}. Students are compared within each "
                "cycle, so a shift of the scale changes nothing, but a change in what the index is "
                "made of could move the gaps."
            )
