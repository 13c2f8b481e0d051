"""The findings of any table of estimates: a country's own, or the range across countries."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace

from pisalens.engine.estimates import Row
from pisalens.present.atlas import Atlas
from pisalens.present.cells import digits_by_term
from pisalens.present.results import Result
from pisalens.present.sentences import (
    Tally,
    amount,
    any_differ,
    average_among,
    beside_average,
    capitalised,
    digits_for,
    extremes,
    in_place,
    name_in_a_sentence,
    not_shown,
)
from pisalens.present.terms import Axes, Wording

MOST_SENTENCES = 3
CHANCE = " Chance alone could give such differences."


def estimate_findings(axes: Axes, result: Result, atlas: Atlas) -> Iterator[str]:
    """Write a sentence on each of the key terms, if they are few."""
    sound, code = [row for row in result.rows if row.is_sound], atlas.sole_country
    if code and not any(row.country == code for row in sound):
        yield not_shown(code, result.rows, result, atlas)
        return
    keys = {term: own for term, own in axes.wordings(result).items() if own.is_key}
    if len(keys) > MOST_SENTENCES and not (axes.has_own_scales or result.by):
        yield from _across_terms([row for row in sound if row.term in keys], keys, atlas)
        return
    for term, wording in [*keys.items()][:MOST_SENTENCES]:
        rows = [row for row in sound if row.term == term]
        yield from (across_groups if result.by else of_term)(rows, wording, atlas)


def of_term(rows: Sequence[Row], wording: Wording, atlas: Atlas) -> Iterator[str]:
    """Write about one term, from a sound row for each country."""
    digits, unit, average = digits_for(rows), wording.unit.of_level, average_among(rows, atlas)
    if code := atlas.sole_country:
        rows = [row for row in rows if row.country == code]
    if len(countries := [row for row in rows if row is not average]) == 1:
        (own,) = countries
        yield (
            f"{in_place(own.country, atlas)}, {wording.phrase} is {amount(own, digits, unit)}"
            f"{beside_average(own, average, atlas, digits, unit)}."
        )
    elif len(values := {f"{row.pooled[0]:z.{digits}f}" for row in countries}) == 1:
        yield capitalised(f"{wording.phrase} is {values.pop()}{unit} everywhere.")
    elif countries:
        text = f"{wording.phrase} runs {extremes(countries, atlas, digits, unit)}"
        if average:
            name = name_in_a_sentence(average.country, atlas)
            text += f", and {name} is {average.pooled[0]:z.{digits}f}{unit}"
        yield f"{capitalised(text)}.{'' if any_differ(countries) else CHANCE}"


def leading_rows(rows: Sequence[Row], atlas: Atlas) -> list[Row]:
    """Take the rows of the country that the findings are about, or else those of the average."""
    if code := atlas.sole_country or atlas.sole_among([row.country for row in rows]):
        return [row for row in rows if row.country == code]
    return [row for row in rows if row.country not in atlas.names]


def across_groups(rows: Sequence[Row], wording: Wording, atlas: Atlas) -> Iterator[str]:
    """Write about one term's lowest and highest group."""
    digits, unit = digits_for(rows), wording.unit.of_level
    if not (own := sorted(leading_rows(rows, atlas), key=lambda row: row.pooled[0])):
        return
    opening = f"{in_place(own[0].country, atlas)}, {wording.phrase}"
    low, high = (
        f"{row.pooled[0]:z.{digits}f}{unit} for “{', '.join(row.group)}”"
        for row in (own[0], own[-1])
    )
    if len(own) == 1:
        yield f"{opening} is {low}."
        return
    claim = f"is {high} and {low}" if len(own) == 2 else f"runs from {low} to {high}"
    yield f"{opening} {claim}.{'' if any_differ(own) else CHANCE}"


def _across_terms(rows: Sequence[Row], keys: dict[str, Wording], atlas: Atlas) -> Iterator[str]:
    """Write about the lowest and the highest of many terms on one scale."""
    if len(own := sorted(leading_rows(rows, atlas), key=lambda row: row.pooled[0])) < 2:
        return
    digits = digits_by_term(rows)
    low, high = (
        f"{row.pooled[0]:z.{digits[row.term]}f}{keys[row.term].unit.of_level} for "
        f"“{keys[row.term].label}”"
        for row in (own[0], own[-1])
    )
    yield f"{in_place(own[0].country, atlas)}, the estimates run from {low} to {high}."


Cells = dict[tuple[tuple[str, ...], str], list[Row]]
"""The countries' rows for each group and term."""


def cells_of(rows: Iterable[Row]) -> Cells:
    """Gather the sound ones among some rows."""
    cells: Cells = {}
    for row in rows:
        if row.is_sound:
            cells.setdefault((row.group, row.term), []).append(row)
    return cells


def among_group(group: Sequence[str]) -> str:
    """Name a row's group after the subject of a sentence, if it has one."""
    return f" among “{', '.join(group)}”" if group else ""


def many_differences(
    cells: Iterable[list[Row]], code: str | None, atlas: Atlas, what: str
) -> Iterator[str]:
    """Count the clear ones among more differences than can each have a sentence."""
    rows = leading_rows([row for own in cells for row in own], replace(atlas, focus=code))
    if rows:
        above, below, caveat = Tally.of(rows)
        yield (
            f"{in_place(rows[0].country, atlas)}, of the {len(rows)} main {what}, "
            f"{above or 'none'} {'is' if above < 2 else 'are'} clearly above zero and "
            f"{below or 'none'} clearly below{caveat}."
        )
