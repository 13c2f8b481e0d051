"""A trend in words: what rose, what fell, and what shows no clear change."""

from collections.abc import Iterator, Sequence

from pisalens.analyses.trend.views.course import Course, year_of
from pisalens.engine.estimates import Row
from pisalens.errors import listing
from pisalens.present.atlas import Atlas
from pisalens.present.estimate_findings import (
    MOST_SENTENCES,
    among_group,
    cells_of,
    leading_rows,
    many_differences,
)
from pisalens.present.results import Result
from pisalens.present.sentences import (
    Tally,
    capitalised,
    clear_sign,
    digits_for,
    in_place,
    size,
    unclear,
)
from pisalens.present.terms import Wording


def change_words(change: Row, digits: int, unit: str = "") -> str:
    """Write a change as a sentence's verb, as in `has risen by 33 points (95% interval …)`."""
    if sign := clear_sign(change):
        return f"has {'risen' if sign > 0 else 'fallen'} by {size(change, digits, unit)}"
    return f"has not clearly changed {unclear(change, digits)}"


def of_lines(result: Result, atlas: Atlas) -> Iterator[str]:
    """Tell the course of the picked country, or else of the average."""
    course = Course.of(result, atlas)
    keys, code = course.keys, atlas.sole_country
    changes = leading_rows([row for row in course.changes if row.is_sound], atlas)
    if not changes:
        if code:
            yield capitalised(
                f"{atlas.in_a_sentence(code)} has no change to show: that takes a usable result "
                f"in {course.latest} and in an earlier year."
            )
        return
    lines: dict[tuple[tuple[str, ...], str], list[Row]] = {}
    for row in changes:
        if row.term in keys:
            lines.setdefault((row.group[:-1], row.term), []).append(row)
    if len(lines) > MOST_SENTENCES + 1:
        yield from many_differences(lines.values(), code, atlas, "changes")
        return
    for (group, term), own in lines.items():
        alike = [row for row in course.levels if row.term == term and row.is_sound]
        levels = [r for r in alike if (r.country, r.group[:-1]) == (own[0].country, group)]
        subject = f"{in_place(own[0].country, atlas)}, {keys[term].phrase}{among_group(group)}"
        yield _of_line(subject, levels, own, keys[term], digits_for(alike))
    if cautions := _cautions([row for own in lines.values() for row in own]):
        yield f"Read the changes with care: {'; '.join(cautions)}."


def _of_line(
    subject: str, levels: list[Row], changes: list[Row], wording: Wording, digits: int
) -> str:
    """Give every estimate, and then the changes since the last year but one and since the first."""
    values = [
        f"{row.pooled[0]:z.{digits}f}{wording.unit.of_level} in {year_of(row)}"
        for row in sorted(levels, key=year_of)
    ]
    ends = {year_of(row): row for row in (max(changes, key=year_of), min(changes, key=year_of))}
    told = [
        f"Since {year} it {change_words(row, digits, wording.unit.of_difference)}."
        for year, row in ends.items()
    ]
    return " ".join([f"{subject} was {listing(values, len(values))}.", *told])


def _cautions(changes: Sequence[Row]) -> list[str]:
    """Collect the changes' flags, but for those that only name the members of an average."""
    flags = (flag for row in changes for flag in row.flags if not flag.startswith("without "))
    return [*dict.fromkeys(flags)]


def of_changes(result: Result, atlas: Atlas) -> Iterator[str]:
    """Count the countries that rose and fell since the first year."""
    course = Course.of(result, atlas)
    keys = course.keys
    rows = [row for row in course.changes if row.country in atlas.names and row.term in keys]
    first = min((year_of(row) for row in rows if row.is_sound), default=None)
    cells = cells_of(row for row in rows if year_of(row) == first)
    for (group, term), own in cells.items() if len(cells) <= MOST_SENTENCES + 1 else ():
        if len(codes := [row.country for row in own]) > 1:
            claim = Tally.of(own).words("rose", "fell", codes, "clearly {}", "changed")
            subject = course.keys[term].phrase + among_group(group[:-1])
            yield f"From {first} to {course.latest}, {subject} {claim}."
    code, shown = atlas.sole_country, {row.country for row in rows if row.is_sound}
    if code and code not in shown and len(shown) > 1:
        yield capitalised(f"{atlas.in_a_sentence(code)} is not shown, as it has no change.")
