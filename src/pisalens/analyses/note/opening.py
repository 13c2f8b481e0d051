"""Tells the data of several cycles from the several files of one, and picks the note's country."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace

from pisalens.analyses.trend.comparable import Datasets
from pisalens.analyses.trend.opening import named_years, open_cycles
from pisalens.data.countries import select_countries
from pisalens.data.dataset import Dataset
from pisalens.data.loading import Data, open_data
from pisalens.data.options import Loading
from pisalens.errors import InputError, listing


def several_cycles(parts: Sequence[Data], loading: Loading) -> Datasets | None:
    """Open the cycles with all their countries, the earliest first; or None if there is one."""
    whole = replace(loading, countries=None)
    if len(named_years(loading)) > 1:
        return open_cycles(parts, whole)
    if len(parts) < 2 or loading.cycle:
        return None
    # Data that are loaded cannot be joined, so each of them stands for a cycle.
    if any(isinstance(part, Dataset) for part in parts):
        return open_cycles(parts, whole)
    by_cycle: dict[str, list[tuple[Data, Dataset]]] = {}
    undated: list[Data] = []
    for part in parts:
        opened = None
        with suppress(InputError):  # A control file, say, is nothing by itself.
            opened = open_data(part, whole)
        if opened is not None and opened.cycle.year:
            by_cycle.setdefault(opened.cycle.key, []).append((part, opened))
        else:
            undated.append(part)
    if len(by_cycle) < 2:
        return None
    cycles = [
        own[0][1] if len(own) == 1 else open_data([part for part, _ in own], whole)
        for own in by_cycle.values()
    ]
    # What shows no cycle is refused here, with its own reason.
    return open_cycles([*cycles, *(open_data(part, whole) for part in undated)], Loading())


def chosen_country(latest: Dataset, focus: str | None) -> str:
    """Find the code of the country that the note is about."""
    names = latest.country_names
    if not focus and len(names) > 1:
        raise InputError(
            f"A note on several cycles is about one country, and {latest.title} holds "
            f"{len(names)}. Name one with `focus`: {listing(names)}."
        )
    try:
        chosen = select_countries([focus], names) if focus else tuple(names)
    except InputError as error:
        raise InputError(
            f"The note's country must be in the latest cycle, {latest.title}. {error}"
        ) from error
    if len(chosen) > 1:
        raise InputError(f"`focus` takes one country, and {focus} names {listing(chosen)}.")
    return chosen[0]
