"""How `gap` is shown: each difference against zero, and its direction in words."""

from collections.abc import Iterator
from dataclasses import replace

from pisalens.analyses.gap_words import Comparison
from pisalens.analyses.statistic_axes import wrapped_statistic
from pisalens.engine.estimates import Row
from pisalens.present.atlas import Atlas
from pisalens.present.default_views import plain_table
from pisalens.present.estimate_findings import (
    MOST_SENTENCES,
    among_group,
    cells_of,
    many_differences,
)
from pisalens.present.figures.base import Chart, Figure
from pisalens.present.figures.estimates import draw_estimates, estimates_caption
from pisalens.present.results import Result
from pisalens.present.sentences import (
    Tally,
    capitalised,
    clear_sign,
    digits_for,
    in_place,
    not_shown,
    size,
    unclear,
)
from pisalens.present.terms import Topic, Wording
from pisalens.present.views import TitledTable, Views


def _compared(result: Result, atlas: Atlas) -> tuple[Comparison, Result]:
    comparison = Comparison.of(wrapped_statistic(result), result, atlas)
    return comparison, replace(result, rows=tuple(comparison.alike(result.rows)))


def draw(result: Result, atlas: Atlas) -> Chart | None:
    comparison, alike = _compared(result, atlas)
    return draw_estimates(comparison.axes, alike, atlas)


def caption(result: Result) -> str:
    comparison, alike = _compared(result, Atlas(result.country_names))
    reading = estimates_caption(comparison.axes, alike)
    return f"Right of zero, the side that is named first is higher. {reading}"


def tables(result: Result, atlas: Atlas) -> Iterator[TitledTable]:
    comparison, alike = _compared(result, atlas)
    return plain_table(comparison.axes, alike, atlas)


def findings(result: Result, atlas: Atlas) -> Iterator[str]:
    comparison, alike = _compared(result, atlas)
    terms = [*dict.fromkeys(row.term for row in alike.rows)]
    wordings = comparison.inner_wordings(terms, Topic.of(result))
    own = {term: wordings.get(comparison.split(term).term) for term in terms}
    keys = {term: wording for term, wording in own.items() if wording and wording.is_key}
    code = atlas.sole_country
    if len({row.country for row in result.rows}) == 1 and code != result.rows[0].country:
        # One country is set against another or an average, whichever the reader picks.
        code = (
            result.rows[0].country
            if comparison.is_of_places(comparison.split(terms[0]).sides)
            else code
        )
    cells = cells_of(row for row in alike.rows if row.term in keys)
    if code and not any(row.country == code and row.is_sound for row in alike.rows):
        yield not_shown(code, result.rows, result, atlas)
    elif len(cells) > MOST_SENTENCES + 1:
        yield from many_differences(cells.values(), code, atlas, "gaps")
    else:
        for (group, term), rows in cells.items():
            subject, versus = comparison.claim(comparison.split(term).sides, keys[term].phrase)
            yield from _of_cell(rows, code, subject + among_group(group), versus, keys[term], atlas)


def _of_cell(
    rows: list[Row], code: str | None, subject: str, versus: str, wording: Wording, atlas: Atlas
) -> Iterator[str]:
    digits = digits_for(rows)
    countries = [row for row in rows if row.country in atlas.names]
    if code or len(countries) < 2:
        rows = [row for row in rows if row.country == code] if code else countries or rows
    else:
        codes, claim = [row.country for row in countries], f"is clearly {{}} {versus}"
        yield capitalised(
            f"{subject} {Tally.of(countries).words('higher', 'lower', codes, claim)}."
        )
        rows = [row for row in rows if row.country not in atlas.names]
    for row in rows:
        if sign := clear_sign(row):
            side = "higher" if sign > 0 else "lower"
            claim = size(row, digits, wording.unit.of_difference, f"{side} {versus}")
        else:
            claim = f"not clearly higher or lower {versus} {unclear(row, digits)}"
        yield f"{in_place(row.country, atlas)}, {subject} is {claim}."


VIEWS = Views(
    figures={
        "estimates": Figure("How large is the gap?", caption, draw, findings=findings, leads=True)
    },
    tables=tables,
)
