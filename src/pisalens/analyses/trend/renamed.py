"""Follows a question that an earlier cycle holds under another name."""

from collections.abc import Sequence
from dataclasses import replace

from pisalens.analyses.trend.comparable import Datasets
from pisalens.data.cycles.facts import KnownVariable
from pisalens.data.dataset import Dataset
from pisalens.data.wordings import codes_labelled
from pisalens.engine.notes import VerbatimNote
from pisalens.errors import InputError
from pisalens.language.variable import Variable


def under_latest_names(datasets: Datasets, used: Sequence[Variable]) -> tuple[Datasets, list[str]]:
    """Give each question its latest name in every cycle, with a note on each that was renamed.

    The cycles' facts give one question one label, whatever its name.
    """
    latest, followed, notes = datasets[max(datasets)], dict(datasets), list[str]()
    for variable in used:
        if not (known := latest.cycle.variables.get(variable.name)) or not known.label:
            continue
        names = {year: _name_of(known.label, data) for year, data in datasets.items()}
        if {*names.values()} <= {variable.name, None}:
            continue
        question = f"“{known.label}” is {variable.name} in {max(datasets)}"
        for year, name in names.items():
            if name is None:
                raise InputError(f"{question}, and the data of {year} lack it.")
            if name == variable.name:
                continue
            if datasets[year].cycle.variables[name].asks_about != known.asks_about:
                changed = known.asks_about or "something else"
                raise InputError(
                    f"{question} and {name} in {year}, but in {max(datasets)} it asks about "
                    f"{changed}, so the cycles do not compare. Analyse them one by one."
                )
            if not _has_same_answers(datasets[year], name, variable, known):
                raise InputError(
                    f"{question} and {name} in {year}, but its answers are not known to be the "
                    "same in both, so the cycles do not compare. Analyse them one by one."
                )
            followed[year] = replace(
                followed[year],
                relabelled={**followed[year].relabelled, variable.name: variable},
                stored_as={**followed[year].stored_as, variable.name: name},
            )
            notes.append(VerbatimNote(f"{question}, and is followed as {name} in {year}."))
    return followed, notes


def _name_of(label: str, data: Dataset) -> str | None:
    """Find the name under which these data hold a question."""
    names = [
        name
        for name, known in data.cycle.variables.items()
        if known.label == label and data.has(name) and known.fits(data.variable(name).label)
    ]
    return names[0] if len(names) == 1 else None


def _has_same_answers(data: Dataset, name: str, later: Variable, known: KnownVariable) -> bool:
    own = data.cycle.variables[name]
    if own.value_labels and known.value_labels:
        return own.value_labels == known.value_labels
    before, after = data.variable(name).categories, later.categories
    if not before or before.keys() != after.keys():
        return False
    return all(code in codes_labelled(text, after) for code, text in before.items())
