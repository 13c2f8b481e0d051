"""What the page says of segregation, and of its changes between cycles."""

from collections.abc import Iterator
from typing import NamedTuple

import polars as pl

from pisalens.analyses.sectors.breaks import OTHER_COVER, OTHER_SOURCE
from pisalens.analyses.sectors.changes import MEAN, WHOLE_INDICES
from pisalens.analyses.sectors.compared import LIKE_SCHOOLS, LIKE_STUDENTS, PRIVATE_SHARE, RAW
from pisalens.analyses.sectors.segregation import isolation_term
from pisalens.analyses.sectors.study import SectorsStudy
from pisalens.analyses.sectors.views.phrases import (
    Finding,
    cautious_p_values,
    count_clear,
    quarter_names,
)
from pisalens.design.multiplicity import discoveries
from pisalens.engine.estimates import SMALL_CELL
from pisalens.errors import listing
from pisalens.present.atlas import Atlas
from pisalens.present.sentences import Tally, capitalised


class Subject(NamedTuple):
    """How a sentence speaks of a term."""

    words: str
    unit: str = ""
    digits: int | None = None
    """None for a score, whose decimals depend on its scale."""


Subjects = dict[str, Subject]
GAP_SUBJECTS = {
    RAW: Subject("the gap of private minus public", " points"),
    LIKE_STUDENTS: Subject("that among students of similar background", " points"),
    LIKE_SCHOOLS: Subject("that among similar students in similar schools", " points"),
}


def _subjects(study: SectorsStudy) -> Subjects:
    return {
        PRIVATE_SHARE: Subject("the share of students in private schools", " percentage points", 1),
        **{
            isolation_term(quarter): Subject(f"the isolation of the {name}", digits=3)
            for quarter, name in quarter_names(study).items()
        },
        MEAN: Subject("the mean score", " points"),
    }


def of_course(study: SectorsStudy, atlas: Atlas) -> Iterator[str]:
    """Tell what changed in the picked country, or in the only one."""
    if (changes := study.segregation_changes) is None:
        return
    for (since,), own in changes.group_by("since", maintain_order=True):
        if code := atlas.sole_country or atlas.sole_among(own["country"].to_list()):
            opening = f"From {since} to {study.years[-1]} in {atlas.in_a_sentence(code)}"
            yield from _of_country(own.filter(country=code), _subjects(study), opening)
    if study.scale_flags and (atlas.sole_country or changes["country"].n_unique() == 1):
        yield from _caution(changes, study.scale_flags)


def of_changes(study: SectorsStudy, atlas: Atlas) -> Iterator[str]:
    """Count the countries in which each thing rose and fell."""
    if (changes := study.segregation_changes) is None or changes["country"].n_unique() < 2:
        return
    subjects = _subjects(study)
    if atlas.sole_country:  # Its own course tells the rest.
        subjects = {term: own for term, own in subjects.items() if term in WHOLE_INDICES}
    for (since,), own in changes.group_by("since", maintain_order=True):
        if own["country"].n_unique() > 1:
            yield from _of_countries(own, subjects, f"From {since} to {study.years[-1]}", atlas)
    if study.scale_flags and not atlas.sole_country:
        yield from _caution(changes, study.scale_flags)


def beside_results(study: SectorsStudy, atlas: Atlas) -> Iterator[str]:
    if study.change_correlations is not None:
        for (since,), own in study.change_correlations.group_by("since", maintain_order=True):
            yield from _beside_results(own, _subjects(study), f"From {since} to {study.years[-1]}")


def _caution(changes: pl.DataFrame, flags: tuple[str, ...]) -> Iterator[str]:
    """Warn of the changes that rest on a scale which differs between the cycles."""
    terms = set(changes.filter(pl.col("flag").str.contains_any([*flags]))["term"])
    which, what = " in isolation and in the gaps among similar students", "background was"
    if terms & {MEAN, RAW, PRIVATE_SHARE}:
        which, what = "", "that was" if len(flags) == 1 else "those were"
    if terms:
        yield (
            f"Read the changes{which} with care: {listing(flags)}, so part of a change may come "
            f"from how {what} measured."
        )


def _of_country(changes: pl.DataFrame, subjects: Subjects, opening: str) -> Iterator[str]:
    if changes.is_empty():
        yield f"{opening}, no change can be given: one of the two cycles lacks it."
        return
    sound = changes.drop_nulls("se")
    sound = sound.with_columns(p_value=cautious_p_values(sound))
    rows = {row["term"]: row for row in sound.iter_rows(named=True)}
    for family in (subjects, GAP_SUBJECTS):
        terms = [term for term in family if term in rows]
        clear = discoveries([rows[term]["p_value"] for term in terms])
        clauses = [
            _clause(family[term], Finding.of(rows[term]), is_clear)
            for term, is_clear in zip(terms, clear.tolist(), strict=True)
        ]
        if clauses:
            yield ". ".join([f"{opening}, {clauses[0]}", *map(capitalised, clauses[1:])]) + "."
    flags = " ".join(
        changes.filter(pl.col("term").is_in([PRIVATE_SHARE, RAW]))["flag"].drop_nulls()
    )
    if broken := [reason for reason in (OTHER_SOURCE, OTHER_COVER) if reason in flags]:
        yield f"{opening}, the sectors are not compared: {broken[0]}."
    elif SMALL_CELL in flags:
        yield f"{opening}, the gaps are not compared: a cycle has too few schools of one sector."


def _clause(subject: Subject, change: Finding, is_clear: bool) -> str:
    digits = change.score_digits if subject.digits is None else subject.digits
    if is_clear:
        verb = "rose" if change.estimate > 0 else "fell"
        return f"{subject.words} {verb} by {change.size(digits, subject.unit)}"
    verb = "shows no clear change"
    if change.is_clear:  # By itself, but not beside the others.
        verb = f"may have {'risen' if change.estimate > 0 else 'fallen'}"
    return f"{subject.words} {verb} {change.in_brackets(digits)}"


def _of_countries(
    changes: pl.DataFrame, subjects: Subjects, period: str, atlas: Atlas
) -> Iterator[str]:
    for term, subject in subjects.items():
        if (own := changes.filter(term=term).drop_nulls("se")).is_empty():
            continue
        if own.height == 1:
            row = own.row(0, named=True)
            clause = _clause(subject, Finding.of(row), cautious_p_values(own)[0] <= 0.05)
            yield f"{period} in {atlas.in_a_sentence(row['country'])}, {clause}."
            continue
        tally, codes = Tally(*count_clear(own), caveat=""), own["country"].to_list()
        claim = tally.words("rose", "fell", codes, "clearly {}", "changed")
        yield f"{period}, {subject.words} {claim}."


def _beside_results(correlations: pl.DataFrame, subjects: Subjects, period: str) -> Iterator[str]:
    known = correlations.drop_nulls("p_value")
    clear = discoveries(known["p_value"].cast(pl.Float64))
    for row, is_clear in zip(known.iter_rows(named=True), clear.tolist(), strict=True):
        rank, words = Finding.of(row), subjects[row["term"]].words
        numbers = f"correlation {rank.estimate:z.2f}; {rank.interval(2)}"
        across = f"{period}, across {row['countries']} countries"
        if is_clear:
            fared = "better" if rank.estimate > 0 else "worse"
            yield (
                f"{across}, the more {words} rose, the {fared} the mean score fared ({numbers}). "
                "That does not show that one caused the other."
            )
        else:
            yield (
                f"{across}, the change in {words} has no clear tie with that in the mean score "
                f"({numbers})."
            )
