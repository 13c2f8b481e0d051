"""The average of countries, with the members that the publisher would count."""

from collections.abc import Container, Iterable, Sequence
from dataclasses import replace
from typing import Literal

from pisalens.data.dataset import Dataset
from pisalens.design.estimate import average
from pisalens.engine.estimates import AVERAGE, OECD_AVERAGE, Estimates, Row
from pisalens.engine.notes import AverageNote
from pisalens.errors import InputError, listing, split_names

Average = Literal["auto", "oecd", "selected", "none"]


def is_just_oecd(countries: str | Iterable[object] | None) -> bool:
    """Whether the option `countries` is the OECD alone, as text or in a list."""
    names = [countries] if isinstance(countries, str) else [*map(str, countries or ())]
    return {name.lower() for name in split_names(names)} == {"oecd"}


def with_average(
    estimates: Estimates,
    data: Dataset,
    kind: Average,
    among: Container[str] | None = None,
    rows: Iterable[Row] | None = None,
) -> Estimates:
    """The estimates with their average. `among` narrows its countries, and `rows` its rows."""
    if kind == "none":
        return estimates
    name, members, reason = AVERAGE, [*data.pool], ""
    omitted = {code for code, entry in estimates.withheld.items() if not entry.in_average}
    if kind == "oecd" or (kind == "auto" and _calls_for_oecd(data, omitted)):
        held = [code for code in members if code in data.oecd]
        name, members = OECD_AVERAGE, [code for code in held if code not in omitted]
        if kind == "oecd" and len(members) < 2:
            raise InputError(f"{data.title} holds too few OECD members for their average.")
        if left_out := sorted(omitted.intersection(held)):
            reason = f"As when it was first published, it leaves out {listing(left_out)}."
    elif kind == "auto" and not data.options.countries:
        outside = [code for code in members if code in data.cycle.outside_average]
        if outside and len(members) - len(outside) > 1:
            members = [code for code in members if code not in outside]
            reason = f"Like the published average, it leaves out {listing(outside)}."
    members = [code for code in members if among is None or code in among]
    if len(members) < 2:
        return estimates
    note = AverageNote.of(name, members, reason)
    averages = average_rows(estimates.rows if rows is None else rows, members, name)
    return replace(estimates, rows=(*estimates.rows, *averages), notes=(*estimates.notes, note))


def _calls_for_oecd(data: Dataset, omitted: set[str]) -> bool:
    if data.options.countries:
        return is_just_oecd(data.options.countries)
    return bool(data.oecd) and set(data.oecd) - omitted <= set(data.pool)


def average_rows(rows: Iterable[Row], members: Sequence[str], name: str) -> list[Row]:
    """The unweighted average over the members that have a sound estimate, per group and term."""
    alike: dict[tuple[tuple[str, ...], str], list[Row]] = {}
    counted = set(members)
    for row in rows:
        if row.country in counted and row.is_sound:
            alike.setdefault((row.group, row.term), []).append(row)
    averages = []
    for (group, term), found in alike.items():
        flags = [*dict.fromkeys(flag for row in found for flag in row.flags)]
        if absent := sorted(counted - {row.country for row in found}):
            flags.append(f"without {listing(absent)}")
        estimate = average([row.estimate for row in found if row.estimate])
        students, schools = (
            sum(row.students for row in found),
            sum(row.schools or 0 for row in found),
        )
        averages.append(Row(name, group, term, estimate, students, schools or None, tuple(flags)))
    return averages
