"""One or several results as one finished table."""

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from math import inf

from pisalens.analyses.regression.request import ALL_MODELS
from pisalens.analyses.tabulation.footing import note_on
from pisalens.analyses.tabulation.reading import Reading
from pisalens.analyses.tabulation.statistics import PERCENT
from pisalens.errors import choose, listing
from pisalens.present.manuscript.entries import (
    ALL,
    COMPARISON,
    COUNTRY,
    MEASURE,
    MODEL,
    Contents,
    Entry,
    Facet,
    Role,
)
from pisalens.present.manuscript.layout import laid_out
from pisalens.present.manuscript.numbers import Cells
from pisalens.present.manuscript.table import Table
from pisalens.present.results import Result


def table_of(
    results: Sequence[Result],
    *,
    title: str | None = None,
    digits: int | None = None,
    labels: Mapping[str, str] | None = None,
) -> Table:
    """Set some results side by side, with a title and a note on their method."""
    known = {name for result in results for name in result.legend.labels}
    for name in labels or ():
        choose("variable in `labels` named", name, known)
    readings = [Reading(result, {**(labels or {})}, len(results) == 1) for result in results]
    parts = [_beside_others(reading, readings) for reading in readings]
    numbers = _numbers(readings) if _need_numbers(readings, parts) else [{} for _ in readings]
    entries = tuple(
        replace(entry, levels={**entry.levels, MODEL: own[entry.levels.get(MODEL, "")]})
        if own
        else entry
        for part, own in zip(parts, numbers, strict=True)
        for entry in part
    )
    contents = Contents(
        entries,
        _levels(readings, entries),
        heading=readings[0].wording.heading if _have_one_heading(readings) else Contents.heading,
        is_model=any(reading.wording.is_model for reading in readings),
        is_ranked=len(readings) == 1 and readings[0].is_ranked,
    )
    cells = Cells(entries, digits)
    table = laid_out(contents, cells.cell)
    columns = [
        [*dict.fromkeys(h.split()[0] for name, h in headings.items() if name != ALL_MODELS)]
        for headings in numbers
    ]
    return replace(
        table,
        title=_title(readings, contents) if title is None else title,
        notes=(note_on(readings, columns, cells.shared_flags), *cells.explanations()),
    )


def _beside_others(reading: Reading, readings: Sequence[Reading]) -> list[Entry]:
    """Give a result's entries, as they must read among those of the other results."""
    entries = [*reading.entries()]
    if reading.wording.heading == PERCENT and not _have_one_heading(readings):
        entries = [replace(e, term=replace(e.term, label=f"{e.term.label}, %")) for e in entries]
    if not (groups := _compared_groups(reading, readings)):
        return entries
    # A gap follows the groups that it is between, which have the counts.
    return [
        replace(
            entry,
            levels={groups if f == COMPARISON else f: own for f, own in entry.levels.items()},
            counts={},
        )
        for entry in entries
    ]


def _have_one_heading(readings: Sequence[Reading]) -> bool:
    return len({reading.wording.heading for reading in readings}) == 1


def _have_one_sample(readings: Sequence[Reading]) -> bool:
    return len({(reading.result.source, reading.result.where) for reading in readings}) == 1


def _compared_groups(reading: Reading, readings: Sequence[Reading]) -> Facet | None:
    """If it is a gap between groups that another result shows, give their facet."""
    is_gap = reading.is_gap and reading.result.legend.compared and not reading.wording.is_model
    if not (is_gap and _have_one_sample(readings)):
        return None
    alike = (other for other in readings if other.outcomes() == reading.outcomes())
    facets = (facet for other in alike for facet in other.levels() if facet.role is Role.GROUP)
    return next((facet for facet in facets if facet.title == reading.splits[0]), None)


def _need_numbers(readings: Sequence[Reading], parts: Sequence[list[Entry]]) -> bool:
    """Tell whether the columns need numbers, as nothing else would keep the results apart."""
    if len(readings) == 1:
        return any(MODEL in entry.levels for entry in parts[0])
    places = [(frozenset(e.levels.items()), e.term) for part in parts for e in part]
    counted = [entry for part in parts for entry in part if entry.term.is_counted]
    samples = {(frozenset(entry.levels.items()), *entry.counts.values()) for entry in counted}
    return (
        any(reading.wording.is_model for reading in readings)
        or not _have_one_sample(readings)
        or len({*places}) < len(places)
        or len(samples) > len({sample[0] for sample in samples})
    )


def _numbers(readings: Sequence[Reading]) -> list[dict[str, str]]:
    """For each result, give its models' headings by what the result itself calls them."""
    outcomes = [reading.outcomes() for reading in readings]
    are_alike = len({outcome for own in outcomes for outcome in own}) == 1
    found, count = [], 0
    for own in outcomes:
        numbers = [f"({count + place})" for place in range(1, len(own) + 1)]
        count += len(own)
        headings = numbers if are_alike else [f"{n} {y}" for n, y in zip(numbers, own, strict=True)]
        named = {f"Model {place}": heading for place, heading in enumerate(headings, 1)}
        together = ALL_MODELS if len(readings) == 1 else ", ".join(numbers)
        found.append({"": headings[0], **named, ALL_MODELS: together})
    return found


def _levels(readings: Sequence[Reading], entries: Iterable[Entry]) -> dict[Facet, list[str]]:
    """Order each facet's levels as the results do, and else as they come."""
    found: dict[Facet, dict[str, None]] = {}
    for reading in readings:
        for facet, levels in reading.levels().items():
            found.setdefault(facet, {}).update(dict.fromkeys(levels))
    for entry in entries:
        for facet, level in entry.levels.items():
            found.setdefault(facet, {})[level] = None
    ordered = {facet: [*levels] for facet, levels in found.items()}
    if MODEL in ordered:
        ordered[MODEL].sort(key=_model_place)
    if MEASURE in ordered:
        ordered[MEASURE].sort(key=lambda level: (level.startswith("Missing"), level == "%"))
    return dict(sorted(ordered.items(), key=lambda item: item[0].role))


def _model_place(heading: str) -> float:
    """Give a model's number. What is of several models comes after them all."""
    numbered = re.match(r"\((\d+)\)(?!,)", heading)
    return int(numbered[1]) if numbered else inf


def _title(readings: Sequence[Reading], contents: Contents) -> str:
    title = "; ".join(dict.fromkeys(reading.title() for reading in readings))
    gaps = [reading.is_gap for reading in readings]
    title += ", differences" if all(gaps) else ""
    if splits := dict.fromkeys(label for reading in readings for label in reading.splits):
        title += f" by {listing(splits)}"
    title += ", with differences" if any(gaps) and not all(gaps) else ""
    countries = contents.levels[COUNTRY]
    # Data with no column of countries have one that is called All.
    sole = countries if len(countries) == 1 and countries != [ALL] else []
    sources = dict.fromkeys(reading.result.source for reading in readings)
    return f"{title} ({'; '.join([*sole, *sources])})"
