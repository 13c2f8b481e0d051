"""The gaps between groups of students in each cycle, before and after accounting for background."""

from collections.abc import Mapping

from pisalens.analyses.note.answers import (
    AFTER,
    AFTER_SCHOOLS,
    BACKGROUND,
    BEFORE,
    GAP,
    IMMIGRANT,
    PERCENT,
    SECTOR,
    UNKNOWN,
    Grouping,
)
from pisalens.analyses.note.following import Asked, Follower, Found, Term
from pisalens.analyses.note.reasons import ABSENT, NO_BACKGROUND, NOT_COMPARABLE
from pisalens.analyses.note.sources import gives
from pisalens.analyses.sectors.compared import LIKE_SCHOOLS, LIKE_STUDENTS, PRIVATE_SHARE, RAW
from pisalens.analyses.sectors.request import Sectors
from pisalens.analyses.study import TableRow
from pisalens.engine.estimates import SMALL_CELL
from pisalens.errors import InputError

SECTOR_MEASURES = {
    PRIVATE_SHARE: PERCENT,
    RAW: GAP,
    LIKE_STUDENTS: AFTER,
    LIKE_SCHOOLS: AFTER_SCHOOLS,
}


def follow_gap(follower: Follower, score: str, grouping: Grouping) -> Found:
    """Follow both groups' means and their gap, and then that gap among students of like background.

    The first is of all students, as the publishers give it. The second can only be of those whose
    background is known, so their gap before accounting for it is followed too.
    """
    by, (one, other) = grouping.variable, grouping.sides
    lacking = _without(follower, grouping, ABSENT)
    means = {side: Term("mean", (side,)) for side in grouping.sides}
    found = follower.follow(Asked(score, means, {"by": by}), lacking)
    index = _background_name(follower)
    unknown = f"CASE WHEN {index if grouping is BACKGROUND else by} IS NULL THEN 100 ELSE 0 END"
    found += follower.follow(Asked(unknown, {UNKNOWN: Term("mean")}), lacking)
    if grouping is IMMIGRANT:
        found += follower.follow(Asked(by, {PERCENT: Term(one)}, {"statistic": "shares"}), lacking)

    lacking = _too_few(follower, found, [*means]) | lacking
    term, options = (
        Term(f"{one} - {other}"),
        {"statistic": "gap", "by": by, "between": (one, other)},
    )
    found += follower.follow(Asked(score, {GAP: term}, options), lacking)
    if grouping is BACKGROUND:
        return found

    lacking = _without(follower, BACKGROUND, NO_BACKGROUND) | lacking
    before = follower.follow(Asked(score, {BEFORE: term}, options, f"{index} IS NOT NULL"), lacking)
    formula = f"{score} ~ C({by}, ref='{other}') + {index}"
    after = Asked(formula, {AFTER: Term(f"{by}[{one}]")}, {"statistic": "regress"})
    return found + before + follower.follow(after, _too_few(follower, before, [BEFORE]) | lacking)


def follow_sectors(follower: Follower, score: str, settings: Mapping[str, object]) -> Found:
    """Take the gaps from `sectors`, with its refusals. All are of students with a background."""
    lacking = _without(follower, BACKGROUND, NO_BACKGROUND)
    lacking |= _without(follower, SECTOR, ABSENT)
    found = Found()
    for years in follower.together([year for year in follower.cycles if year not in lacking]):
        given = {"domain": score, "where": follower.where, **follower.joining(years), **settings}
        data = [follower.cycles[year] for year in years]
        try:
            study = Sectors.from_settings(given).run(data, follower.running)
        except InputError as error:
            found.refusals |= dict.fromkeys(years, str(error))
            continue
        for table in (study.segregation, study.segregation_changes):
            rows = [] if table is None else table.to_dicts()
            found.rows += [_renamed(row) for row in rows if row["term"] in SECTOR_MEASURES]
    lacking |= dict.fromkeys(found.refusals, NOT_COMPARABLE)
    found.rows = follower.completed(found.rows, SECTOR_MEASURES.values(), lacking)
    return found


def _renamed(row: TableRow) -> TableRow:
    measure = SECTOR_MEASURES[str(row["term"])]
    return {"since": None, **row, "measure": measure, "schools": row["school_count"]}


def _without(follower: Follower, grouping: Grouping, flag: str) -> dict[int, str]:
    return {year: flag for year, data in follower.cycles.items() if not gives(data, grouping)}


def _too_few(follower: Follower, found: Found, measures: list[str]) -> dict[int, str]:
    """Flag the cycles that lack one of some measures."""
    sound = found.years_with(measures)
    return {
        year: NOT_COMPARABLE if year in found.refusals else SMALL_CELL
        for year in follower.cycles
        if year not in sound
    }


def _background_name(follower: Follower) -> str:
    names = (data.layout.background for data in reversed([*follower.cycles.values()]))
    return next(filter(None, names), "")
