"""What the page says of segregation, and of its changes between cycles."""

from collections.abc import Iterator
from typing import NamedTuple

import polars as pl

from pisalens.analyses.sectors.breaks import OTHER_COVER, OTHER_SOURCE
from pisalens.analyses.sectors.changes import MEAN
from pisalens.analyses.sectors.compared import LIKE_SCHOOLS, LIKE_STUDENTS, PRIVATE_SHARE, RAW
from pisalens.analyses.sectors.segregation import PERCENT, QUARTERS, isolation_term
from pisalens.analyses.sectors.study import SectorsStudy
from pisalens.analyses.sectors.views.phrases import Finding, cautious_p_values, count_clear
from pisalens.design.multiplicity import discoveries
from pisalens.engine.estimates import SMALL_CELL
from pisalens.errors import listing
from pisalens.present.atlas import Atlas
from pisalens.present.sentences import some_of


class Subject(NamedTuple):
    """How a sentence speaks of a term."""

    words: str
    unit: str = ""
    digits: int | None = None
    """None for a score, whose decimals depend on its scale."""


Subjects = dict[str, Subject]
GAP_SUBJECTS = {
    RAW: Subject("the gap of private minus public", " points"),
    LIKE_STUDENTS: Subject("that among like students", " points"),
    LIKE_SCHOOLS: Subject("that among like students in like schools", " points"),
}


def quarter_names(study: SectorsStudy) -> dict[str, str]:
    """Name the two quarters. On a variable of the user's own, low need not mean disadvantaged."""
    if variable := study.settings.background:
        return {quarter: f"{quarter} quarter of {variable}" for quarter in QUARTERS}
    return {"bottom": "least advantaged quarter", "top": "most advantaged quarter"}


def _subjects(study: SectorsStudy) -> Subjects:
    return {
        PRIVATE_SHARE: Subject("the share of students in private schools", " percentage points", 1),
        **{
            isolation_term(quarter): Subject(f"the isolation of the {name}", digits=3)
            for quarter, name in quarter_names(study).items()
        },
        MEAN: Subject("the mean score", " points"),
    }


def findings(study: SectorsStudy, atlas: Atlas) -> Iterator[str]:
    code, subjects = atlas.sole_country, _subjects(study)
    if code and (now := study.latest.segregation) is not None:
        when = f" in {study.years[-1]}" if len(study.cycles) > 1 else ""
        opening = f"In {atlas.name(code)}{when}"
        yield from _isolation(now.filter(country=code), quarter_names(study), opening)
    if study.segregation_changes is None:
        return
    for (since,), own in study.segregation_changes.group_by("since", maintain_order=True):
        period = f"From {since} to {study.years[-1]}"
        if sole := code or atlas.sole_among(own["country"].to_list()):
            opening = f"{period} in {atlas.name(sole)}"
            yield from _of_country(own.filter(country=sole), subjects, opening)
        else:
            yield from _of_countries(own, subjects, period, atlas)
        if study.change_correlations is not None:
            correlations = study.change_correlations.filter(since=since)
            yield from _beside_results(correlations, subjects, period)
    if study.scale_flags:
        yield from _caution(study.segregation_changes, study.scale_flags)


def _caution(changes: pl.DataFrame, flags: tuple[str, ...]) -> Iterator[str]:
    """Warn of the changes that rest on a scale which differs between the cycles."""
    terms = set(changes.filter(pl.col("flag").str.contains_any([*flags]))["term"])
    which, what = " in isolation and in adjusted gaps", "background was"
    if terms & {MEAN, RAW, PRIVATE_SHARE}:
        which, what = "", "that was" if len(flags) == 1 else "those were"
    if terms:
        yield (
            f"Read the changes{which} with care: {listing(flags)}, so part of a change may come "
            f"from how {what} measured."
        )


def _isolation(rows: pl.DataFrame, names: dict[str, str], opening: str) -> Iterator[str]:
    found = {row["term"]: Finding.of(row) for row in rows.drop_nulls("se").iter_rows(named=True)}
    levels, parts = [], []
    for quarter, name in names.items():
        if whole := found.get(isolation_term(quarter)):
            levels.append(f"{whole.estimate:z.2f} for the {name} ({whole.interval(2)})")
        if part := found.get(isolation_term(quarter, PERCENT)):
            # A share cannot leave this range, though its estimate can.
            part = Finding(*(min(max(value, 0), 100) for value in part))
            parts.append(f"{part.estimate:.0f}% for the {name} ({part.interval(0)})")
    if levels:
        between = f" The part of it that lies between the sectors is {listing(parts)}."
        yield (
            f"{opening}, on a scale from 0 (evenly mixed) to 1 (in schools of their own), "
            f"students' isolation is {listing(levels)}.{between if parts else ''}"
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
            yield f"{opening}, {'; '.join(clauses)}."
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
        size = f"{abs(change.estimate):.{digits}f}{subject.unit}"
        return f"{subject.words} {verb} by {size} ({change.interval(digits)})"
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
            yield f"{period} in {atlas.name(row['country'])}, {clause}."
            continue
        rose, fell = count_clear(own)
        claim = f"changed clearly in {some_of(0, own.height)}"
        if rose or fell:
            claim = f"clearly rose in {some_of(rose, own.height)}, and fell in {fell or 'none'}"
        yield f"{period}, {subject.words} {claim}."


def _beside_results(correlations: pl.DataFrame, subjects: Subjects, period: str) -> Iterator[str]:
    known = correlations.drop_nulls("p_value")
    clear = discoveries(known["p_value"].cast(pl.Float64))
    for row, is_clear in zip(known.iter_rows(named=True), clear.tolist(), strict=True):
        rank, words = Finding.of(row), subjects[row["term"]].words
        numbers = f"rank correlation {rank.estimate:z.2f}; {rank.interval(2)}"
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
