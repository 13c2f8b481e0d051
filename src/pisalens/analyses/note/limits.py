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
from pisalens.engine.query import ONE_PV
from pisalens.errors import listing
from pisalens.present.report import Document

ALWAYS = (
    "Causes: each cycle tests other students, and nothing here shows why a result changed or why "
    "groups differ.",
    "Coverage: the survey reaches only young people who are in school, and these files do not say "
    "what share of the age group that is. If the share changes, results can move without any "
    "change in the schools.",
)
LACKS = {
    ONE_PV: "hold only one plausible value for each student. Their scores can differ a little from "
    "the published ones, and their intervals are somewhat too narrow.",
    "replicates built from": "lack the survey's replicate weights, so their intervals are only "
    "approximate.",
    "unweighted": "have no weights, so their results need not hold for the whole country.",
}
"""What a cycle's files lack, by how its estimates' flag starts."""


def limits(note: Document, cycles: Datasets) -> Iterator[str]:
    assert note.focus
    name, latest = note.atlas.in_a_sentence(note.focus), cycles[max(cycles)]
    parts = [part for part in note.parts if isinstance(part, Answer)]
    standing = next(part for part in parts if isinstance(part, Standing))
    if not (standing.standing["rank"].count() or standing.is_among_chosen):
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
    yield from _cautions(note.trends)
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


def _cautions(trends: pl.DataFrame) -> Iterator[str]:
    """Repeat the flags of the estimates, which the note's own tables have no room for."""
    years: dict[str, set[int]] = {}
    flagged = trends.drop_nulls(["estimate", "flag"]).sort("since", maintain_order=True)
    of_a_cycle = set[str]()
    for year, since, flags in flagged.select("year", "since", "flag").rows():
        for flag in flags.split("; "):
            if not since:
                of_a_cycle.add(flag)
            # A change repeats the flags of both its cycles.
            if flag != NOT_RESCALED and not (since and flag in of_a_cycle):
                years.setdefault(flag, set()).update(filter(None, (year, since)))
    for flag, own in years.items():
        when = listing(sorted(own))
        plain = next((words for start, words in LACKS.items() if flag.startswith(start)), None)
        yield (
            f"Precision: the data of {when} {plain}"
            if plain
            else f"Caution: some results of {when} are flagged “{flag}”."
        )
